"""The array backend for activations: NumPy, or torch for a GPU or for gradients."""

from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.extras import require_extras

Array = Any  # NumPy's or torch's; code that takes one uses only what both can do
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class ArrayBackend:
    """An array library (NumPy or torch) and the device that it computes on."""

    xp: ModuleType = np
    device: str = "cpu"

    def to_device(self, values: Array) -> Array:
        is_numpy = isinstance(values, np.ndarray)
        return self.xp.asarray(values, device=self.device) if is_numpy else values


def to_numpy(values: Array) -> Floats:
    result: Floats = values if isinstance(values, np.ndarray) else values.detach().cpu().numpy()
    return result


def load_torch_backend() -> ArrayBackend:
    """Returns torch, on an accelerator if there is one. Use it where gradients are needed."""
    with require_extras("tune"):
        import torch
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return ArrayBackend(torch, accelerator.type if accelerator else "cpu")


def select_backend() -> ArrayBackend:
    """Returns torch if it has a GPU, and otherwise NumPy. A CPU-only torch is not even imported."""
    may_have_gpu = find_spec("torch") and not version("torch").endswith("+cpu")
    if may_have_gpu and (backend := load_torch_backend()).device != "cpu":
        return backend
    return ArrayBackend()
