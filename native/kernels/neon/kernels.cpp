// Armv8.0, as in the Raspberry Pi 4: widening multiplies, then pairwise sums.
#include "kernels/neon/vector.h"
// Quantizing builds on the vector types above.
#include "kernels/neon/quantize.h"
// The table needs both of the above.
#include "kernels/kernel_table.h"

namespace js {
namespace {

// The int8 dot product in Armv8.0 NEON. integer_matmul.h gives the contract.
struct Dot {
  static constexpr int kDepth = 4;

  // `front` has four 16-bit lanes for each of rows 0 and 1, and `back` for rows 2 and 3. A lane
  // holds two products of signed codes, four of 6 bits, and all eight of fewer. Up to 4 bits, two
  // lanes still fit one.
  template <int kIndex, int kFirst, int kCount>
  JS_INLINE static void compute(const uint8_t* planes, const ActivationBlock* x, size_t stride,
                                Ints (&dots)[kCount][2]) {
    constexpr Layout kLayout = kLayouts[kIndex];
    constexpr int kSteps = kLayout.span / 4, kRun = kLayout.codes == kUnsigned ? kSteps : 2;
    static_assert(kLayout.codes != kUnsigned || kRun << kLayout.bits <= 256);
#pragma GCC unroll 2
    for (int h = 0; h < 2; ++h) {
      int8x16_t weights[kSteps];
#pragma GCC unroll 8
      for (int step = 0; step < kSteps; ++step)
        weights[step] = as_signed(load_codes<kIndex>(planes, kFirst + step, h));
#pragma GCC unroll 4
      for (int t = 0; t < kCount; ++t) {
        int16x8_t front = {}, back = {};
        Ints wide_front = {}, wide_back = {};
#pragma GCC unroll 8
        for (int step = 0; step < kSteps; ++step) {
          const int8x16_t w = weights[step];
          const int8x16_t a = vreinterpretq_s8_s32(
              vdupq_n_s32(read<int32_t>(x[t * stride].values + 4 * (kFirst + step))));
          front = step % kRun ? vmlal_s8(front, vget_low_s8(w), vget_low_s8(a))
                              : vmull_s8(vget_low_s8(w), vget_low_s8(a));
          back = step % kRun ? vmlal_high_s8(back, w, a) : vmull_high_s8(w, a);
          if (step % kRun < kRun - 1) continue;
          wide_front = vpadalq_s16(wide_front, front);
          wide_back = vpadalq_s16(wide_back, back);
        }
        if constexpr (kLayout.codes == kUnsigned && kLayout.bits <= 4)
          dots[t][h] = vpadalq_s16(initial_sums<kIndex>(x[t * stride]), vpaddq_s16(front, back));
        else
          dots[t][h] = vpaddq_s32(wide_front, wide_back);
      }
    }
  }

  static Ints peak_multiply_add(Ints sums, Bytes bytes) {
    const int8x16_t a = as_signed(bytes);
    const int16x8_t low = vmlal_s8(vreinterpretq_s16_s32(sums), vget_low_s8(a), vget_low_s8(a));
    return vreinterpretq_s32_s16(vmlal_high_s8(low, a, a));
  }
};

}  // namespace

constexpr Kernels kNeon = make_kernel_table<Dot>("neon");

}  // namespace js
