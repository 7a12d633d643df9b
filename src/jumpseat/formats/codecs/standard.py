"""The codecs of GGUF's scalar-quantized types. Fields are listed in their stored order."""

import numpy as np

from jumpseat.formats import types
from jumpseat.formats.codecs.blocks import Codec
from jumpseat.formats.codecs.fields import NIBBLES, OFFSET, SCALE, BitPlane
from jumpseat.formats.codecs.grid import INT8, Bytes, Levels, signed, unsigned


class _SixBitFactors:
    """The field of Q4_K and Q5_K that holds eight factors and eight offset factors in 12 bytes.

    The first four of each kind have a byte each. The last four keep their top two bits above those,
    and their nibbles in the last four bytes.
    """

    part = "factors"

    def size(self, count: int) -> int:
        return 12

    def write(self, codes: Bytes) -> Bytes:
        first, last = codes.reshape(-1, 2, 2, 4).transpose(2, 1, 0, 3)  # each [kind, block, 4]
        return np.hstack([*(first | last >> 4 << 6), last[0] & 15 | last[1] << 4])

    def read(self, data: Bytes) -> Bytes:
        shared = data[:, :8].reshape(-1, 2, 4)
        nibbles = np.stack([data[:, 8:] & 15, data[:, 8:] >> 4], 1)
        codes = np.concatenate([shared & 63, nibbles | shared >> 6 << 4], 2, dtype=np.uint8)
        return codes.reshape(-1, 16)


_IQ4 = Levels((-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113))
_FIFTH_BITS = BitPlane("codes", 1, shift=4)


def _negative_levels(bits: int) -> Levels:
    return Levels(range(0, -(1 << bits), -1))


CODECS = (
    Codec(types.Q4_0, signed(4), (SCALE, NIBBLES)),
    Codec(types.Q4_1, unsigned(4), (SCALE, OFFSET, NIBBLES)),
    Codec(types.Q5_0, signed(5), (SCALE, _FIFTH_BITS, NIBBLES)),
    Codec(types.Q5_1, unsigned(5), (SCALE, OFFSET, _FIFTH_BITS, NIBBLES)),
    # Kernels move a weight's sign to its activation, which -128 would not survive.
    Codec(types.Q8_0, Levels(INT8.by_code, least=-127), (SCALE, BitPlane("codes"))),
    Codec(types.IQ4_NL, _IQ4, (SCALE, NIBBLES)),
    Codec(
        types.IQ4_XS,
        _IQ4,
        (SCALE, BitPlane("factors", 2, shift=4), BitPlane("factors", 4), NIBBLES),
        factors=signed(6),
    ),
    Codec(
        types.Q2_K,
        unsigned(2),
        (BitPlane("factors", 4, 16), BitPlane("codes", 2, 32), SCALE, OFFSET),
        span=16,
        factors=unsigned(4),
        offset_factors=_negative_levels(4),
    ),
    Codec(
        types.Q3_K,
        signed(3),
        (
            BitPlane("codes", 1, 32, shift=2),
            BitPlane("codes", 2, 32),
            BitPlane("factors", 4, 8),
            BitPlane("factors", 2, 4, shift=4),
            SCALE,
        ),
        span=16,
        factors=signed(6),
    ),
    Codec(
        types.Q4_K,
        unsigned(4),
        (SCALE, OFFSET, _SixBitFactors(), BitPlane("codes", 4, 32)),
        factors=unsigned(6),
        offset_factors=_negative_levels(6),
    ),
    Codec(
        types.Q5_K,
        unsigned(5),
        (
            SCALE,
            OFFSET,
            _SixBitFactors(),
            BitPlane("codes", 1, 32, shift=4),
            BitPlane("codes", 4, 32),
        ),
        factors=unsigned(6),
        offset_factors=_negative_levels(6),
    ),
    Codec(
        types.Q6_K,
        signed(6),
        (BitPlane("codes", 4, 64), BitPlane("codes", 2, 32, shift=4), BitPlane("factors"), SCALE),
        span=16,
        factors=INT8,
    ),
)
