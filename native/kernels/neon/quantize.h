// Quantizes activations to int8 blocks with NEON, for all three Arm kernel sets.
#pragma once

#include "kernels/activation_block.h"

namespace js {
namespace {

void quantize(const float* x, int blocks, ActivationBlock* out) {
  for (; blocks--; x += kBlock, ++out) {
    uint32x4_t absmax = vdupq_n_u32(0);
    for (int i = 0; i < kBlock; i += kLanes)
      absmax = vmaxq_u32(absmax, vreinterpretq_u32_f32(absolute(load(x + i))));
    const Vec inverse = splat(set_scale(*out, vmaxvq_u32(absmax)));
    const auto four = [&](int i) { return vmovn_s32(vcvtnq_s32_f32(load(x + i) * inverse)); };
    const auto eight = [&](int i) { return vmovn_s16(vcombine_s16(four(i), four(i + 4))); };
    const int8x16_t low = vcombine_s8(eight(0), eight(8)), high = vcombine_s8(eight(16), eight(24));
    vst1q_s8(out->values, low);
    vst1q_s8(out->values + 16, high);
    set_sums(*out, vaddlvq_s8(low), vaddlvq_s8(high));
  }
}

template <int kIndex>
inline Ints initial_sums(const ActivationBlock& block) {
  return vdupq_n_s32(kLayouts[kIndex].takes_offset() ? block.offset : 0);
}

}  // namespace
}  // namespace js
