"""Random LoRA adapters, written with the gguf package."""

import copy

import gguf
import numpy as np

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.architectures.decoder import LAYER

MATRICES = [name for name in LAYER if name.endswith("_proj")]
ALPHA = 12.0


def adapted(model, targets=MATRICES, **settings):
    """A copy of a transformers model, with updates that are large enough to matter."""
    import peft
    import torch

    torch.manual_seed(1)
    config = peft.LoraConfig(
        **{"r": 8, "lora_alpha": ALPHA, "target_modules": targets} | settings,
        init_lora_weights=False,
    )
    return peft.get_peft_model(copy.deepcopy(model), config).eval()


def adapter_tensors(model, dtype=np.float32):
    tensors, config = {}, model.config
    for name, parameter in model.named_parameters():
        if ".lora_" not in name:
            continue
        layer, *module, part = name.split(".layers.")[1].split(".")[:-2]
        matrix, values = LAYER[".".join(module)], parameter.detach().numpy()
        if part == "lora_B" and matrix in ("attn_q", "attn_k") and config.model_type == "llama":
            halves = values.reshape(-1, 2, config.head_dim // 2, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        tensors[f"blk.{layer}.{matrix}.weight.{part.lower()}"] = values.astype(dtype)
    return tensors


def write_adapter(path, tensors, architecture="llama", alpha=ALPHA, texts=()):
    writer = gguf.GGUFWriter(path, architecture)
    for key, text in ({"general.type": "adapter", "adapter.type": "lora"} | dict(texts)).items():
        writer.add_string(key, text)
    if alpha is not None:
        writer.add_float32("adapter.lora.alpha", alpha)
    for name, values in tensors.items():
        writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def random_adapter(path, model, rank=5):
    """For every matrix of a Llama file's layers but the gates, without torch."""
    generator, tensors = np.random.default_rng(0), {}
    for name, tensor in GgufFile(model).tensors.items():
        if name.startswith("blk.") and len(tensor.shape) == 2 and "gate" not in name:
            for part, shape in ("a", (rank, tensor.shape[1])), ("b", (tensor.shape[0], rank)):
                tensors[f"{name}.lora_{part}"] = generator.normal(0, 0.05, shape).astype("f2")
    return write_adapter(path, tensors)
