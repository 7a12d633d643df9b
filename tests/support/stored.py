"""A GGUF file again, with other metadata or other stored types."""

from jumpseat.formats import codec
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.writer import EncodedTensor, Tensor, write_gguf


def rewritten(source, target, metadata=(), types=None):
    """`types` gives the new type of each matrix from its name."""
    file = GgufFile(source)

    def entry(name, info):
        if types and len(info.shape) == 2:
            values = codec.decode(file.read(info), info.type)
            return Tensor(name, info.shape, lambda: values), types(name)
        return EncodedTensor(name, info.shape, lambda: file.read(info)), info.type

    tensors = [entry(*each) for each in file.tensors.items()]
    write_gguf(target, file.metadata | dict(metadata), tensors, lambda *_: None)
    return target
