// Quantizes activations to int8 blocks with AVX2. The AVX-512 kernels use it too.
#pragma once

#include "kernels/activation_block.h"

namespace js {
namespace {

template <class Join>
inline int32_t reduce_lanes(__m256i x, Join join) {
  x = join(x, _mm256_permute2x128_si256(x, x, 1));
  x = join(x, _mm256_shuffle_epi32(x, 0b01001110));
  return _mm256_cvtsi256_si32(join(x, _mm256_shuffle_epi32(x, 0b10110001)));
}

void quantize(const float* x, int blocks, ActivationBlock* out) {
  const auto larger = [](__m256i a, __m256i b) { return _mm256_max_epi32(a, b); };
  const auto add = [](__m256i a, __m256i b) { return _mm256_add_epi32(a, b); };
  for (; blocks--; x += kBlock, ++out) {
    __m256i q[4];
    for (int v = 0; v < 4; ++v)
      q[v] = _mm256_and_si256(_mm256_castps_si256(_mm256_loadu_ps(x + 8 * v)),
                              _mm256_set1_epi32(INT32_MAX));
    const int32_t absmax = reduce_lanes(larger(larger(q[0], q[1]), larger(q[2], q[3])), larger);
    const __m256 inverse = _mm256_set1_ps(set_scale(*out, uint32_t(absmax)));
    for (int v = 0; v < 4; ++v)
      q[v] = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(x + 8 * v), inverse));
    set_sums(*out, int16_t(reduce_lanes(add(q[0], q[1]), add)),
             int16_t(reduce_lanes(add(q[2], q[3]), add)));
    // Packing works within each 128-bit half, so the groups of four come out shuffled.
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(q[0], q[1]), _mm256_packs_epi32(q[2], q[3]));
    _mm256_storeu_si256(
        reinterpret_cast<__m256i*>(out->values),
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
}

}  // namespace
}  // namespace js
