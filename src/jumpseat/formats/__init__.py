"""Model files: reading and writing GGUF, reading Hugging Face checkpoints, and quantized types.

`gguf_file` and `checkpoint` read a model, and `writer` writes a GGUF file. `types` lists the types
in which a tensor can be stored, `mixes` chooses one for each tensor, and `codec` converts between
floats and the bytes of a type.

    file = GgufFile(Path("smol.gguf"))
    info = file.tensors["blk.0.ffn_up.weight"]
    weights = codec.decode(file.read(info), info.type)
"""
