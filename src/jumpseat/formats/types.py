"""The types in which GGUF stores a tensor."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class StoredType:
    """A GGUF tensor type: its number, its name and the size of its blocks."""

    id: int
    name: str
    block: int  # values that are stored together
    block_bytes: int
    row_header_bytes: int = 0  # before the blocks of each row

    def row_size(self, columns: int) -> int:
        """The size of one row, in bytes."""
        return self.row_header_bytes + columns // self.block * self.block_bytes

    def tensor_bytes(self, shape: tuple[int, ...]) -> int:
        return math.prod(shape[:-1]) * self.row_size(shape[-1])


F32 = StoredType(0, "F32", 1, 4)
F16 = StoredType(1, "F16", 1, 2)
BF16 = StoredType(30, "BF16", 1, 2)
Q4_0 = StoredType(2, "Q4_0", 32, 18)
Q8_0 = StoredType(8, "Q8_0", 32, 34)
Q4_1 = StoredType(3, "Q4_1", 32, 20)
Q5_0 = StoredType(6, "Q5_0", 32, 22)
Q5_1 = StoredType(7, "Q5_1", 32, 24)
Q2_K = StoredType(10, "Q2_K", 256, 84)
Q3_K = StoredType(11, "Q3_K", 256, 110)
Q4_K = StoredType(12, "Q4_K", 256, 144)
Q5_K = StoredType(13, "Q5_K", 256, 176)
Q6_K = StoredType(14, "Q6_K", 256, 210)
IQ4_NL = StoredType(20, "IQ4_NL", 32, 18)
IQ4_XS = StoredType(23, "IQ4_XS", 256, 136)
IQ2_XXS = StoredType(16, "IQ2_XXS", 256, 66)
IQ3_XXS = StoredType(18, "IQ3_XXS", 256, 98)

# Our own. Their ids lie far beyond GGUF's, so that other programs refuse a file that uses one.
NF4 = StoredType(1001, "NF4", 64, 33, row_header_bytes=2)
FP6 = StoredType(1002, "FP6", 32, 24, row_header_bytes=2)
W4A8 = StoredType(1003, "W4A8", 64, 34, row_header_bytes=2)

# The engine has kernels for these.
PACKED = (
    F32,
    F16,
    BF16,
    Q4_0,
    Q8_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q2_K,
    Q3_K,
    Q4_K,
    Q5_K,
    Q6_K,
    IQ4_NL,
    IQ4_XS,
    IQ2_XXS,
    IQ3_XXS,
    NF4,
    FP6,
    W4A8,
)

# The gguf package decodes these.
_OTHERS = (
    StoredType(17, "IQ2_XS", 256, 74),
    StoredType(19, "IQ1_S", 256, 50),
    StoredType(21, "IQ3_S", 256, 110),
    StoredType(22, "IQ2_S", 256, 82),
    StoredType(29, "IQ1_M", 256, 56),
    StoredType(34, "TQ1_0", 256, 54),
    StoredType(35, "TQ2_0", 256, 66),
    StoredType(39, "MXFP4", 32, 17),
    StoredType(40, "NVFP4", 64, 36),
)

BY_ID = {stored.id: stored for stored in PACKED + _OTHERS}
