// Reading memory, and conversions between floats, their bits and half precision, on any CPU.
// The namespace is anonymous so that no caller is linked to a copy built for another CPU.
#pragma once

#include <cstdint>

#define JS_INLINE __attribute__((always_inline)) inline

namespace js {
namespace {

template <class T>
inline T read(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

inline uint32_t to_bits(float x) { return read<uint32_t>(&x); }
inline float from_bits(uint32_t bits) { return read<float>(&bits); }

inline float half_to_float(uint16_t half) {
  const uint32_t sign = uint32_t(half & 0x8000) << 16, rest = half & 0x7fff;
  if (rest >= 0x7c00) return from_bits(sign | 0x7f800000 | rest << 13);
  if (rest < 0x400) return from_bits(sign | to_bits(float(rest) * 0x1p-24f));
  return from_bits(sign | ((rest << 13) + (112u << 23)));
}

// Rounds to the nearest, and ties to even, as the hardware conversions do.
inline uint16_t float_to_half(float x) {
  const uint32_t sign = to_bits(x) >> 16 & 0x8000, rest = to_bits(x) & 0x7fffffff;
  if (rest > 0x7f800000) return uint16_t(sign | 0x7e00);
  if (rest >= to_bits(65520.0f)) return uint16_t(sign | 0x7c00);
  // Floats just above 0.5 are 2^-24 apart, which is the step between subnormal halves.
  if (rest < to_bits(0x1p-14f))
    return uint16_t(sign | (to_bits(from_bits(rest) + 0.5f) - to_bits(0.5f)));
  return uint16_t(sign | (rest - (112u << 23) + 0xfff + (rest >> 13 & 1)) >> 13);
}

// Adding this rounds a small float to an integer, which lands in the sum's low bits.
constexpr float kRoundingMagic = 0x1.8p23f;

}  // namespace
}  // namespace js
