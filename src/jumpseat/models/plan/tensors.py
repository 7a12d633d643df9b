"""The tensors that a plan uses, and where the bytes of each come from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.formats import codec
from jumpseat.formats.gguf_file import GgufFile, TensorInfo
from jumpseat.formats.types import F32, PACKED, Q8_0, StoredType
from jumpseat.models.plan.ops import MAX_WIDTH, NONE


@dataclass(frozen=True)
class PlanTensor:
    """One tensor of a plan: its type, its shape, and a function that loads its bytes."""

    type: StoredType
    rows: int  # 0 for a vector
    columns: int
    data: Callable[[], NDArray[Any]]
    name: str = ""  # of its tensor in the file, where it has one

    @property
    def size(self) -> int:
        return max(self.rows, 1) * self.type.row_size(self.columns)


class TensorTable:
    """A plan's table of tensors. It tracks which of the file's tensors have been used."""

    def __init__(self, file: GgufFile) -> None:
        self.file = file
        self.table: list[PlanTensor] = []
        self.requantized: set[str] = set()  # stored types that have no kernel and run as Q8_0
        self._indices: dict[str, int] = {}
        self._unused = set(file.tensors)

    def matrix(self, name: str) -> int:
        if name not in self._indices:
            info = self._take(name, dimensions=2)
            rows, columns = info.shape
            if info.type in PACKED:
                weight = PlanTensor(info.type, rows, columns, lambda: self.file.read(info))
            else:
                self.requantized.add(info.type.name)
                weight = PlanTensor(
                    Q8_0, rows, columns, lambda: codec.encode(self._floats(info), Q8_0)
                )
            self._indices[name] = self.add(replace(weight, name=name))
        return self._indices[name]

    def vector(self, name: str, optional: bool = False) -> int:
        if optional and name not in self.file.tensors:
            return NONE
        return self.constant(self.values(name), name)

    def values(self, name: str) -> NDArray[np.float32]:
        return self._floats(self._take(name, dimensions=1))

    def constant(self, values: NDArray[np.float32], name: str = "") -> int:
        return self.add(PlanTensor(F32, 0, values.size, lambda: values, name))

    def check_all_used(self) -> None:
        """Refuses a file with a tensor that the plan ignores, since its output would be wrong."""
        if self._unused:
            raise JumpseatError(
                f"{self.file.path} holds tensor {min(self._unused)}, so it is a variant of its "
                "architecture that Jumpseat does not run."
            )

    def add(self, weight: PlanTensor) -> int:
        self.table.append(weight)
        return len(self.table) - 1

    def _take(self, name: str, dimensions: int) -> TensorInfo:
        info = self.file.tensors.get(name)
        if info is None:
            raise self.file.damage_error(f"it lacks tensor {name}")
        if len(info.shape) != dimensions or max(info.shape) > MAX_WIDTH:
            raise self.file.damage_error(f"tensor {name} has the shape {info.shape}")
        self._unused.discard(name)
        return info

    def _floats(self, info: TensorInfo) -> NDArray[np.float32]:
        return codec.decode(self.file.read(info), info.type)
