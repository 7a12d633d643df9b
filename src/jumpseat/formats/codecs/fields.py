"""The bit fields of a stored block. One description serves writing and reading.

A block has four parts, each an array with a row for each block: `scale` and `offset` as the two
bytes of a half, the `codes` of its weights, and the codes of its `factors`, then offset factors.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from jumpseat.formats.codecs.grid import Bytes


class BlockField(Protocol):
    """A run of bytes in a stored block, which holds some or all bits of one part's codes."""

    @property
    def part(self) -> str: ...

    def size(self, count: int) -> int:
        """Its size in bytes, if the part has `count` codes."""

    def write(self, codes: Bytes) -> Bytes: ...

    def read(self, data: Bytes) -> Bytes:
        """Returns the bits that it holds of each code, with the other bits zero."""


@dataclass(frozen=True)
class BitPlane:
    """A field that holds `bits` bits of each code, from bit `shift` up.

    Codes that share a byte are `stride` apart.
    """

    part: str
    bits: int = 8
    stride: int = 1
    shift: int = 0

    def size(self, count: int) -> int:
        return count * self.bits // 8

    def write(self, codes: Bytes) -> Bytes:
        cut = (codes >> self.shift & (1 << self.bits) - 1).reshape(-1, 8 // self.bits, self.stride)
        data = cut[:, 0]
        for place in range(1, 8 // self.bits):
            data = data | cut[:, place] << place * self.bits
        return data.reshape(len(codes), -1).astype(np.uint8, copy=False)

    def read(self, data: Bytes) -> Bytes:
        places = np.arange(0, 8, self.bits, dtype=np.uint8)[:, None]
        cut = data.reshape(-1, 1, self.stride) >> places & (1 << self.bits) - 1
        return (cut << self.shift).reshape(len(data), -1).astype(np.uint8, copy=False)


SCALE, OFFSET = BitPlane("scale"), BitPlane("offset")
NIBBLES = BitPlane("codes", 4, 16)
