// Armv8.2 with SDOT, as in the Raspberry Pi 5: one instruction takes four columns of four rows.
#include "kernels/neon/vector.h"
// Quantizing builds on the vector types above.
#include "kernels/neon/quantize.h"
// The table needs both of the above.
#include "kernels/kernel_table.h"

namespace js {
namespace {

// The int8 dot product in SDOT. integer_matmul.h gives the contract.
struct Dot {
  static constexpr int kDepth = 4;

  template <int kIndex, int kFirst, int kCount>
  JS_INLINE static void compute(const uint8_t* planes, const ActivationBlock* x, size_t stride,
                                Ints (&dots)[kCount][2]) {
#pragma GCC unroll 4
    for (int t = 0; t < kCount; ++t) dots[t][0] = dots[t][1] = initial_sums<kIndex>(x[t * stride]);
#pragma GCC unroll 2
    for (int chunk = kFirst; chunk < kFirst + kLayouts[kIndex].span / 4; chunk += 4) {
      add<kIndex, 0>(planes, chunk, x, stride, dots);
      add<kIndex, 1>(planes, chunk, x, stride, dots);
      add<kIndex, 2>(planes, chunk, x, stride, dots);
      add<kIndex, 3>(planes, chunk, x, stride, dots);
    }
  }

  // One load brings 16 activations, and each SDOT picks four of them by its lane.
  template <int kIndex, int kLane, int kCount>
  JS_INLINE static void add(const uint8_t* planes, int first, const ActivationBlock* x,
                            size_t stride, Ints (&dots)[kCount][2]) {
#pragma GCC unroll 2
    for (int h = 0; h < 2; ++h) {
      const int8x16_t weights = as_signed(load_codes<kIndex>(planes, first + kLane, h));
#pragma GCC unroll 4
      for (int t = 0; t < kCount; ++t)
        dots[t][h] =
            vdotq_laneq_s32(dots[t][h], weights, vld1q_s8(x[t * stride].values + 4 * first), kLane);
    }
  }

  static Ints peak_multiply_add(Ints sums, Bytes a) {
    return vdotq_s32(sums, as_signed(a), as_signed(a));
  }
};

}  // namespace

constexpr Kernels kDotprod = make_kernel_table<Dot>("dotprod");

}  // namespace js
