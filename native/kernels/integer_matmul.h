// The int8 matmul over quantized weights. It is written once, and each instruction set includes it
// after its vector.h. Each lane of a vector is one weight row, so no sum crosses lanes.
//
// The instruction set supplies a struct Dot, with:
// - kDepth: how many columns of a row lie side by side in its packing (see Interleave).
// - compute<layout, first>(planes, x, stride, dots): the integer dot products over the span that
//   starts at chunk `first`, plus the activations' offset if the layout takes it.
// - peak_multiply_add(sums, a): its cheapest int8 multiply-add, for measuring peak throughput.
#pragma once

#include "kernels/packed.h"

namespace js {
namespace {

// The register-blocked inner loop: one group of weight rows against kCount input rows.
template <class Dot, int kIndex, int kCount>
class MicroKernel {
 public:
  __attribute__((noinline)) static void run(const uint8_t* w, int blocks, const ActivationBlock* x,
                                            size_t x_stride, float* out, size_t out_stride) {
    Vec totals[kCount][2] = {};
    PackedBlock<kIndex>::for_each(
        w, blocks, [&](PackedBlock<kIndex> block) __attribute__((always_inline)) {
          add_span<0>(block, x, x_stride, totals);
          if constexpr (kSpans == 2) add_span<1>(block, x, x_stride, totals);
          ++x;
        });
#pragma GCC unroll 8
    for (int t = 0; t < kCount; ++t)
      for (int h = 0; h < 2; ++h) store(out + t * out_stride + h * kLanes, totals[t][h]);
  }

 private:
  static constexpr Layout kLayout = kLayouts[kIndex];
  static constexpr int kSpans = kBlock / kLayout.span;
  static constexpr bool kShifted = kLayout.mins || (kLayout.zero && !kLayout.takes_offset());

  template <int kSpan>
  JS_INLINE static void add_span(PackedBlock<kIndex> block, const ActivationBlock* x,
                                 size_t x_stride, Vec (&totals)[kCount][2]) {
    Ints dots[kCount][2];
    Dot::template compute<kIndex, 4 * kSpan>(block.planes, x, x_stride, dots);
#pragma GCC unroll 2
    for (int h = 0; h < 2; ++h) {
      const Vec scale = block.factor(0, kSpan, h);
      const Vec shift = kLayout.mins ? block.factor(1, kSpan, h) : scale * splat(-kLayout.zero);
#pragma GCC unroll 8
      for (int t = 0; t < kCount; ++t) {
        const ActivationBlock& a = x[t * x_stride];
        totals[t][h] = fmadd(to_floats(dots[t][h]), scale * splat(a.scale), totals[t][h]);
        const float sum = kSpans == 1 ? a.sum : kSpan == 0 ? a.low_sum : a.sum - a.low_sum;
        if constexpr (kShifted) totals[t][h] = fmadd(shift, splat(sum), totals[t][h]);
      }
    }
  }
};

// Takes as many input rows at a time as the registers hold, and then what is left.
template <class Dot, int kIndex, int kRows = 4>
inline void multiply_rows(const uint8_t* weights, int blocks, const ActivationBlock* x,
                          size_t x_stride, int count, float* out, size_t out_stride) {
  for (; count >= kRows; count -= kRows, x += kRows * x_stride, out += kRows * out_stride)
    MicroKernel<Dot, kIndex, kRows>::run(weights, blocks, x, x_stride, out, out_stride);
  if constexpr (kRows > 1)
    multiply_rows<Dot, kIndex, kRows / 2>(weights, blocks, x, x_stride, count, out, out_stride);
}

template <class Dot, int kIndex>
void integer_matmul(const MatmulArgs& p) {
  const int blocks = p.columns / kBlock;
  for (int row = 0; row < kBlock; row += kGroup)
    multiply_rows<Dot, kIndex>(PackedBlock<kIndex>::group(p.panel, row, blocks), blocks,
                               static_cast<const ActivationBlock*>(p.input), p.input_stride,
                               p.count, p.output + row, p.output_stride);
}

}  // namespace
}  // namespace js
