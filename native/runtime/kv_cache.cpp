#include "runtime/kv_cache.h"

#include <cstring>

#include "kernels/bits.h"

namespace js {

void KvCache::reserve(const js_cache& shape, int context, DenseFormat stored) {
  static_cast<js_cache&>(*this) = shape;
  if (!capacity) capacity = context;
  dense = stored;
  const size_t bytes =
      heads * padded(head_size) * padded(capacity) / kBlock * kDenseColumnBytes[dense];
  keys_.reserve(bytes);
  values_.reserve(bytes);
  if (is_quantized()) scales_.reserve(2 * heads * padded(capacity) * sizeof(float));
}

void KvCache::store_key(const Kernels& kernels, int head, int position, float* x) const {
  uint8_t* panel = keys(head, position);
  const int lane = position % kBlock;
  if (is_quantized()) {
    key_scales(head)[position] = quantize_head(x);
    for (int i = 0; i < head_size; ++i)
      store_code(panel + i * kDenseColumnBytes[dense], lane, x[i]);
    return;
  }
  uint16_t halves[1024];
  kernels.to_half(x, head_size, halves);
  for (int i = 0; i < head_size; ++i) std::memcpy(panel + 2 * (i * kBlock + lane), halves + i, 2);
}

void KvCache::store_value(const Kernels& kernels, int head, int position, float* x) const {
  if (is_quantized()) {
    value_scales(head)[position] = quantize_head(x);
    for (int i = 0; i < head_size; ++i) store_code(values(head, i, position), i % kBlock, x[i]);
    return;
  }
  for (int i = 0; i < head_size; i += kBlock)
    kernels.to_half(x + i, kBlock, reinterpret_cast<uint16_t*>(values(head, i, position)));
}

void KvCache::hadamard(float* x) const {
  for (int half = 1; half < hadamard_gain(); half *= 2) {
    for (int start = 0; start < head_size; start += 2 * half) {
      for (int i = start; i < start + half; ++i) {
        const float a = x[i], b = x[i + half];
        x[i] = a + b;
        x[i + half] = a - b;
      }
    }
  }
}

// Quantizes one head in place, and returns its scale. The value of the largest magnitude maps to
// the lowest integer, so no level is lost. Each float left in x has its integer in its low bits.
float KvCache::quantize_head(float* x) const {
  hadamard(x);
  float extreme = 0;
  for (int i = 0; i < head_size; ++i)
    if (to_bits(x[i]) << 1 > to_bits(extreme) << 1) extreme = x[i];
  const float limit = dense == kBytes ? 128 : 8;
  const float inverse = __builtin_fabsf(extreme) > 1e-30f ? -limit / extreme : 0;
  for (int i = 0; i < head_size; ++i)
    x[i] = (x[i] * inverse < limit - 1 ? x[i] * inverse : limit - 1) + kRoundingMagic;
  return extreme / -limit;
}

void KvCache::store_code(uint8_t* to, int lane, float code) const {
  const int shift = lane / 16 * 4;
  if (dense == kBytes)
    to[lane] = uint8_t(to_bits(code));
  else
    to[lane % 16] = uint8_t((to[lane % 16] & 0xf0 >> shift) | (to_bits(code) & 15) << shift);
}

}  // namespace js
