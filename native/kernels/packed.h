// Reading the layouts of layout.h as vectors. An instruction set includes this after its vector.h.
// A vector of codes holds four columns of kLanes rows.
#pragma once

#include "kernels/bits.h"
#include "kernels/kernels.h"
#include "kernels/prefetch.h"

namespace js {
namespace {

constexpr int kGroup = 2 * kLanes;

// Loads one chunk of a plane of kBits, shifted to bit kTo of each byte.
template <int kBits, int kTo>
JS_INLINE Bytes load_plane(const uint8_t* vectors, int chunk) {
  const Bytes all = read<Bytes>(vectors + chunk % kBits * 4 * kGroup);
  const int from = chunk / kBits * kBits;
  const Bytes moved = from >= kTo ? all >> (from - kTo) : all << (kTo - from);
  if (kBits == 8 || (kShiftsBytes && kTo == 0 && from + kBits == 8)) return moved;
  return moved & splat_byte(((1 << kBits) - 1) << kTo);
}

// Layout::level of kE2M3, from the low four bits and the high two. Packing leaves no negative zero,
// so neither sum carries out of its byte.
JS_INLINE Bytes e2m3_levels(Bytes low, Bytes high) {
  static constexpr int8_t kRise[16] = {16, 17, 18, 19, 20, 21, 22, 23,
                                       24, 27, 30, 33, 36, 39, 42, 45};
  static constexpr int8_t kRises[16] = {0, -1, 0, -1}, kNegative[16] = {0, 0, -1, -1};
  const Bytes size = low + (table_lookup(kRise, low) & table_lookup(kRises, high));
  const Bytes negative = table_lookup(kNegative, high);
  return (size ^ negative) + (negative & splat_byte(1));
}

// Loads the codes of columns 4 * chunk to 4 * chunk + 3, for one half of a group's rows.
template <int kIndex>
JS_INLINE Bytes load_codes(const uint8_t* planes, int chunk, int half) {
  constexpr Layout kLayout = kLayouts[kIndex];
  constexpr int kLow = kLayout.low_bits(), kHigh = kLayout.high_bits();
  planes += half * 4 * kLanes;
  const uint8_t* high = planes + kLow * 4 * kGroup;
  Bytes found = load_plane<kLow, 0>(planes, chunk);
  if constexpr (kLayout.codes == kE2M3)
    return e2m3_levels(found, load_plane<kHigh, 0>(high, chunk));
  if constexpr (kHigh > 0) found |= load_plane<kHigh, kLow>(high, chunk);
  if constexpr (kLayout.codes == kTable) return table_lookup(kLayout.levels, found);
  return found;
}

// A view of one packed block: 32 columns of a group of weight rows.
template <int kIndex>
struct PackedBlock {
  static constexpr Layout kLayout = kLayouts[kIndex];
  static constexpr int kSpans = kBlock / kLayout.span;
  const uint8_t *halves, *factors, *planes;

  // The scales (0) or the mins (1) of a span, for one half of the rows.
  JS_INLINE Vec factor(int which, int span, int h) const {
    Vec half_scale = load_half(halves + 2 * (which * kGroup + h * kLanes));
    if constexpr (kLayout.gain != 1) half_scale *= splat(kLayout.gain);
    if constexpr (!kLayout.has_factors()) return half_scale;
    return half_scale *
           to_floats(load_int8(factors + (which * kSpans + span) * kGroup + h * kLanes));
  }

  // Where the group that begins with `row` lies.
  static const uint8_t* group(const uint8_t* panel, int row, int blocks) {
    return panel + row * kLayout.row_bytes(blocks / kLayout.blocks());
  }

  // Calls visit(block) for each block of the group at `w`.
  template <class Visit>
  JS_INLINE static void for_each(const uint8_t* w, int blocks, const Visit& visit) {
    constexpr bool kLong = kLayout.scales == kNested;
    const uint8_t* start = w;
    w += kGroup * kLayout.start_bytes();
    for (; blocks > 0; blocks -= kLayout.blocks()) {
      const uint8_t* header = w;
      prefetch(w, kGroup * (kLong ? kLayout.header_bytes() : kLayout.unit_bytes()));
      w += kGroup * kLayout.header_bytes();
      for (int b = 0; b < kLayout.blocks(); ++b, w += kGroup * kLayout.block_bytes()) {
        if constexpr (kLong) prefetch(w, kGroup * kLayout.block_bytes());
        visit(PackedBlock{kLayout.start_bytes() ? start : header, kLong ? w : header,
                          w + kGroup * kLayout.factor_bytes()});
      }
    }
  }
};

// Dequantizes a panel to kFloats, with the bits that Matrix::read_row gives.
template <class Dot, int kIndex>
void dequantize(const uint8_t* panel, int columns, float* out) {
  constexpr Layout kLayout = kLayouts[kIndex];
  const int blocks = columns / kBlock;
  for (int row = 0; row < kBlock; row += kLanes) {
    const int h = row / kLanes % 2;
    float* to = out + row;
    const uint8_t* group = PackedBlock<kIndex>::group(panel, row - h * kLanes, blocks);
    PackedBlock<kIndex>::for_each(group, blocks, [&](const PackedBlock<kIndex>& block) {
#pragma GCC unroll 1
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const int span = 4 * chunk / kLayout.span;
        const Vec scale = block.factor(0, span, h);
        const Vec min = kLayout.mins ? block.factor(1, span, h) : splat(0);
        Ints four;
        if constexpr (Dot::kDepth == 8)
          four = Dot::deinterleave(load_codes<kIndex>(block.planes, chunk & ~1, h),
                                   load_codes<kIndex>(block.planes, chunk | 1, h), chunk % 2);
        else
          four = Ints(load_codes<kIndex>(block.planes, chunk, h));
        for (int i = 0; i < 4; ++i, four >>= 8, to += kBlock)
          store(to, scale * to_floats(((four & 255) ^ 128) - (128 + kLayout.zero)) + min);
      }
    });
  }
}

}  // namespace
}  // namespace js
