// Reading the layouts of layout.h as vectors. An instruction set includes this after its vector.h.
// A vector of codes holds four columns of kLanes rows.
#pragma once

#include "kernels/bits.h"
#include "kernels/kernels.h"
#include "kernels/prefetch.h"

namespace js {
namespace {

constexpr int kGroup = 2 * kLanes;

// One chunk of a plane of kBits, moved to bit kTo of each byte.
template <int kBits, int kTo>
JS_INLINE Bytes plane(const uint8_t* vectors, int chunk) {
  const Bytes all = read<Bytes>(vectors + chunk % kBits * 4 * kGroup);
  const int from = chunk / kBits * kBits;
  const Bytes moved = from >= kTo ? all >> (from - kTo) : all << (kTo - from);
  if (kBits == 8 || (kShiftsBytes && kTo == 0 && from + kBits == 8)) return moved;
  return moved & bytes_of(((1 << kBits) - 1) << kTo);
}

// Layout::level of kE2M3, from the low four bits and the high two. Packing leaves no negative zero,
// so neither sum carries out of its byte.
JS_INLINE Bytes e2m3_levels(Bytes low, Bytes high) {
  static constexpr int8_t kRise[16] = {16, 17, 18, 19, 20, 21, 22, 23,
                                       24, 27, 30, 33, 36, 39, 42, 45};
  static constexpr int8_t kRises[16] = {0, -1, 0, -1}, kNegative[16] = {0, 0, -1, -1};
  const Bytes size = low + (look_up(kRise, low) & look_up(kRises, high));
  const Bytes negative = look_up(kNegative, high);
  return (size ^ negative) + (negative & bytes_of(1));
}

// Columns 4 * chunk and the next three, of one half of a group's rows.
template <int kIndex>
JS_INLINE Bytes codes(const uint8_t* planes, int chunk, int half) {
  constexpr Layout kLayout = kLayouts[kIndex];
  constexpr int kLow = kLayout.low_bits(), kHigh = kLayout.high_bits();
  planes += half * 4 * kLanes;
  const uint8_t* high = planes + kLow * 4 * kGroup;
  Bytes found = plane<kLow, 0>(planes, chunk);
  if constexpr (kLayout.codes == kE2M3) return e2m3_levels(found, plane<kHigh, 0>(high, chunk));
  if constexpr (kHigh > 0) found |= plane<kHigh, kLow>(high, chunk);
  if constexpr (kLayout.codes == kTable) return look_up(kLayout.levels, found);
  return found;
}

// One block of a group of rows.
template <int kIndex>
struct Packed {
  static constexpr Layout kLayout = kLayouts[kIndex];
  static constexpr int kSpans = kBlock / kLayout.span;
  const uint8_t *halves, *factors, *planes;

  // The scales (0) or the mins (1) of a span, for one half of the rows.
  JS_INLINE Vec factor(int which, int span, int h) const {
    Vec own = load_half(halves + 2 * (which * kGroup + h * kLanes));
    if constexpr (kLayout.gain != 1) own *= splat(kLayout.gain);
    if constexpr (!kLayout.has_factors()) return own;
    return own * to_floats(load_int8(factors + (which * kSpans + span) * kGroup + h * kLanes));
  }

  // Where the group that begins with `row` lies.
  static const uint8_t* group(const uint8_t* panel, int row, int blocks) {
    return panel + row * kLayout.row_bytes(blocks / kLayout.blocks());
  }

  // Calls visit(block) for each block of the group at `w`.
  template <class Visit>
  JS_INLINE static void each(const uint8_t* w, int blocks, const Visit& visit) {
    constexpr bool kLong = kLayout.scales == kNested;
    const uint8_t* start = w;
    w += kGroup * kLayout.start_bytes();
    for (; blocks > 0; blocks -= kLayout.blocks()) {
      const uint8_t* header = w;
      prefetch(w, kGroup * (kLong ? kLayout.header_bytes() : kLayout.unit_bytes()));
      w += kGroup * kLayout.header_bytes();
      for (int b = 0; b < kLayout.blocks(); ++b, w += kGroup * kLayout.block_bytes()) {
        if constexpr (kLong) prefetch(w, kGroup * kLayout.block_bytes());
        visit(Packed{kLayout.start_bytes() ? start : header, kLong ? w : header,
                     w + kGroup * kLayout.factor_bytes()});
      }
    }
  }
};

// A panel as kFloats, with the bits that Matrix::read_row gives.
template <class Dot, int kIndex>
void widen(const uint8_t* panel, int columns, float* out) {
  constexpr Layout kLayout = kLayouts[kIndex];
  const int blocks = columns / kBlock;
  for (int row = 0; row < kBlock; row += kLanes) {
    const int h = row / kLanes % 2;
    float* to = out + row;
    const uint8_t* group = Packed<kIndex>::group(panel, row - h * kLanes, blocks);
    Packed<kIndex>::each(group, blocks, [&](const Packed<kIndex>& block) {
#pragma GCC unroll 1
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const int span = 4 * chunk / kLayout.span;
        const Vec scale = block.factor(0, span, h);
        const Vec min = kLayout.mins ? block.factor(1, span, h) : splat(0);
        Ints four;
        if constexpr (Dot::kDepth == 8)
          four = Dot::unzipped(codes<kIndex>(block.planes, chunk & ~1, h),
                               codes<kIndex>(block.planes, chunk | 1, h), chunk % 2);
        else
          four = Ints(codes<kIndex>(block.planes, chunk, h));
        for (int i = 0; i < 4; ++i, four >>= 8, to += kBlock)
          store(to, scale * to_floats(((four & 255) ^ 128) - (128 + kLayout.zero)) + min);
      }
    });
  }
}

}  // namespace
}  // namespace js
