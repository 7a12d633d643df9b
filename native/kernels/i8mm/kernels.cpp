// Arm with i8mm: one SMMLA takes eight columns of two weight rows and of two input rows.
#include "kernels/neon/vector.h"
// Quantizing builds on the vector types above.
#include "kernels/neon/quantize.h"
// The table needs both of the above.
#include "kernels/kernel_table.h"

namespace js {
namespace {

// The int8 dot product in SMMLA. integer_matmul.h gives the contract.
struct Dot {
  static constexpr int kDepth = 8;

  template <int kIndex, int kFirst, int kCount>
  JS_INLINE static void compute(const uint8_t* planes, const ActivationBlock* x, size_t stride,
                                Ints (&dots)[kCount][2]) {
#pragma GCC unroll 2
    for (int t = 0; t < kCount; t += 2) {
      const int next = t + 1 < kCount ? t + 1 : t;  // a lone row is paired with itself
      const ActivationBlock &first = x[t * stride], &second = x[next * stride];
      const Ints start = low_halves(initial_sums<kIndex>(first), initial_sums<kIndex>(second));
#pragma GCC unroll 2
      for (int h = 0; h < 2; ++h) {
        // Each is [input row][weight row], for the first and the last two of four weight rows.
        Ints front = start, back = start;
#pragma GCC unroll 4
        for (int chunk = kFirst; chunk < kFirst + kLayouts[kIndex].span / 4; chunk += 2) {
          const int8x16_t a =
              vcombine_s8(vld1_s8(first.values + 4 * chunk), vld1_s8(second.values + 4 * chunk));
          front = vmmlaq_s32(front, a, as_signed(load_codes<kIndex>(planes, chunk, h)));
          back = vmmlaq_s32(back, a, as_signed(load_codes<kIndex>(planes, chunk + 1, h)));
        }
        dots[next][h] = vcombine_s32(vget_high_s32(front), vget_high_s32(back));
        dots[t][h] = low_halves(front, back);
      }
    }
  }

  // The first or the last four of the eight columns that two vectors hold, with a row in each lane.
  static Ints deinterleave(Bytes front, Bytes back, bool last) {
    return last ? vuzp2q_s32(Ints(front), Ints(back)) : vuzp1q_s32(Ints(front), Ints(back));
  }

  static Ints low_halves(Ints a, Ints b) { return vcombine_s32(vget_low_s32(a), vget_low_s32(b)); }
  static Ints peak_multiply_add(Ints sums, Bytes a) {
    return vmmlaq_s32(sums, as_signed(a), as_signed(a));
  }
};

}  // namespace

constexpr Kernels kI8mm = make_kernel_table<Dot>("i8mm");

}  // namespace js
