// Portable helpers that quantize floats into an ActivationBlock.
#pragma once

#include "kernels/bits.h"
#include "kernels/kernels.h"

namespace js {
namespace {

// Sets a block's scale from the bits of its largest magnitude, and returns the inverse. Comparing
// magnitudes as integers ranks NaN highest, so a NaN reaches the scale and then the result.
inline float set_scale(ActivationBlock& block, uint32_t absmax_bits) {
  const float absmax = from_bits(absmax_bits);
  block.scale = absmax / 127;
  return absmax > 1e-30f ? 127 / absmax : 0;
}

inline void set_sums(ActivationBlock& block, int low, int high) {
  block.offset = int16_t(-8 * (low + high));
  block.zero = 0;
  block.sum = block.scale * float(low + high);
  block.low_sum = block.scale * float(low);
}

inline uint32_t find_absmax_bits(const float* x, int n) {
  uint32_t absmax = 0;
  for (int i = 0; i < n; ++i)
    if ((to_bits(x[i]) & INT32_MAX) > absmax) absmax = to_bits(x[i]) & INT32_MAX;
  return absmax;
}

// Quantizes 32 floats to int8. No magnitude in x may exceed the absmax.
inline void quantize_block(const float* x, uint32_t absmax_bits, ActivationBlock& block) {
  const float inverse = set_scale(block, absmax_bits);
  int sums[2] = {};
  for (int i = 0; i < kBlock; ++i)
    sums[i / 16] += block.values[i] = int8_t(to_bits(x[i] * inverse + kRoundingMagic));
  set_sums(block, sums[0], sums[1]);
}

}  // namespace
}  // namespace js
