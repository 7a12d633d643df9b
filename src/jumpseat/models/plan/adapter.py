"""LoRA adapters, in llama.cpp's GGUF format. A matrix W runs as W + (alpha / rank) B A."""

import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.formats import codec
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import F16, F32, Q8_0
from jumpseat.models.plan.options import LAYER_INPUTS, METHOD_KEY
from jumpseat.models.plan.tensors import PlanTensor

BASE_KEY = "jumpseat.adapter.base"

_MATRICES = "|".join(name for names in LAYER_INPUTS for name in names)
_PART = re.compile(rf"(blk\.\d+\.(?:{_MATRICES}))\.weight\.lora_[ab]")


class LoraUpdate(NamedTuple):
    """The two low-rank factors that LoRA adds to one weight matrix."""

    a: NDArray[np.float32]  # [rank][columns], times alpha / rank
    b: NDArray[Any]  # [rows][rank], in halves or floats


def hash_base_model(model: GgufFile) -> str:
    """Returns a hash that ties an adapter to its base model, from its shapes and norm weights.

    It is the same for every quantization of a model, since norms are never quantized. Smoothing
    changes it, as it should: the matrices then have other inputs or outputs.
    """
    digest = hashlib.sha256(model.text("general.architecture").encode())
    if "smoothkeys" in model.text(METHOD_KEY, default="").split("+"):
        digest.update(b"smoothkeys")  # it rescales queries and keys, and may leave every norm alone
    for name, tensor in sorted(model.tensors.items()):
        if name.startswith("blk."):
            digest.update(f"{name}{tensor.shape}".encode())
        if name.endswith("norm.weight"):
            digest.update(_read_values(model, name).astype("<f4").tobytes())
    return digest.hexdigest()[:32]


def read_adapter(path: Path, model: GgufFile) -> dict[str, LoraUpdate]:
    """Reads and checks an adapter. Returns each update by its matrix's name, without `.weight`."""
    if path.is_dir() or path.suffix in (".safetensors", ".bin"):
        raise JumpseatError(
            f"{path} is not a GGUF file. Convert a peft adapter with llama.cpp's "
            "convert_lora_to_gguf.py."
        )
    file = GgufFile(path)
    kind = file.text("general.type", default=""), file.text("adapter.type", default="")
    if kind != ("adapter", "lora") or not file.tensors:
        raise JumpseatError(f"{path} is not a LoRA adapter. Name a GGUF file that holds one.")
    if "adapter.alora.invocation_tokens" in file.metadata:
        raise JumpseatError(f"{path} is an activated LoRA, which Jumpseat does not run.")
    if (architecture := file.text("general.architecture")) != model.text("general.architecture"):
        raise _mismatch_error(file, model, f"it is for the architecture {architecture!r}")

    names = set()
    for tensor in file.tensors:
        if not (part := _PART.fullmatch(tensor)):
            raise JumpseatError(
                f"{path} holds tensor {tensor}, and Jumpseat adapts only the attention and "
                "feed-forward matrices of layers. Merge the adapter into its model instead."
            )
        names.add(part[1])
    updates = {name: _read_update(file, model, name) for name in sorted(names)}
    if BASE_KEY in file.metadata and file.text(BASE_KEY) != hash_base_model(model):
        raise _mismatch_error(file, model, "it was trained over other weights of the same shape")
    return updates


def _read_update(file: GgufFile, model: GgufFile, name: str) -> LoraUpdate:
    a, b = (_read_values(file, f"{name}.weight.lora_{part}") for part in "ab")
    if a.ndim != 2 or b.ndim != 2 or len(a) != b.shape[1]:
        raise file.damage_error(f"the two parts for {name} differ in their rank")
    if not (matrix := model.tensors.get(f"{name}.weight")):
        raise _mismatch_error(file, model, f"the model has no {name}")
    if (shape := (len(b), a.shape[1])) != matrix.shape:
        raise _mismatch_error(
            file, model, f"its {name} is {shape}, and the model's is {matrix.shape}"
        )
    alpha = file.metadata.get("adapter.lora.alpha", 0)
    if not isinstance(alpha, int | np.number):
        raise file.damage_error("adapter.lora.alpha is no number")
    # As in llama.cpp, an alpha that is missing or 0 stands for the rank.
    a = a.astype(np.float32) * np.float32(float(alpha) / len(a) or 1)
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise file.damage_error(f"the update of {name} holds NaN or infinity")
    return LoraUpdate(a, b)


def _read_values(file: GgufFile, name: str) -> NDArray[Any]:
    if not (tensor := file.tensors.get(name)):
        raise file.damage_error(f"it lacks tensor {name}")
    data = file.read(tensor)
    return data.view(np.float16) if tensor.type == F16 else codec.decode(data, tensor.type)


def _mismatch_error(file: GgufFile, model: GgufFile, reason: str) -> JumpseatError:
    return JumpseatError(
        f"{file.path} is an adapter for another model than {model.path}: {reason}. "
        "Use the model that it was trained on, or tune this one."
    )


def as_float_tensor(values: NDArray[Any]) -> PlanTensor:
    rows, columns = values.shape
    return PlanTensor(F16 if values.dtype == np.float16 else F32, rows, columns, lambda: values)


def as_q8_0_tensor(values: NDArray[np.float32]) -> PlanTensor:
    """Quantizes LoRA's A to Q8_0, so that it reads the same int8 input as its matrix.

    This does not use `codec`, which needs the gguf package that a device lacks.
    """
    blocks = values.reshape(-1, Q8_0.block)
    scales = (np.abs(blocks).max(1, keepdims=True) / np.float32(127)).astype(np.float16)
    codes = np.rint(blocks / np.where(scales, scales, 1)).clip(-127, 127).astype(np.int8)
    data = np.hstack([scales.view(np.int8), codes])
    return PlanTensor(Q8_0, len(values), values.shape[1], lambda: data)
