// A "vector" of one float, for CPUs with no vector kernels and as the reference for the others.
#pragma once

#include "kernels/bits.h"

namespace js {
namespace {

using Vec = float;
using Ints = int32_t;
using Bytes = uint32_t;
constexpr int kLanes = 1, kAccumulators = 64;
constexpr int kPrefetchDistance = 1536, kPrefetchLevel = 1;
constexpr bool kShiftsBytes = false;

inline Bytes splat_byte(int byte) { return byte * 0x01010101u; }
inline Ints load_int8(const uint8_t* from) { return int8_t(*from); }
inline Vec to_floats(Ints x) { return float(x); }
inline Bytes table_lookup(const int8_t* table, Bytes x) {
  Bytes found = 0;
  for (int bit = 0; bit < 32; bit += 8) found |= Bytes(uint8_t(table[x >> bit & 15])) << bit;
  return found;
}
inline Bytes optimization_barrier(Bytes x) {
  asm volatile("" : "+r"(x));
  return x;
}

inline Vec splat(float x) { return x; }
inline Vec load(const float* from) { return *from; }
inline void store(float* to, Vec x) { *to = x; }
inline Vec load_half(const void* from) { return half_to_float(read<uint16_t>(from)); }
inline void store_half(uint16_t* to, Vec x) { *to = float_to_half(x); }
// Both keep a NaN in `b`.
inline Vec maximum(Vec a, Vec b) { return a > b ? a : b; }
inline Vec minimum(Vec a, Vec b) { return a < b ? a : b; }
inline Vec absolute(Vec x) { return __builtin_fabsf(x); }
inline Vec low_bits_as_exponent(Vec x) { return from_bits(to_bits(x) << 23); }

#ifdef __FP_FAST_FMAF
inline Vec fmadd(Vec a, Vec b, Vec c) { return __builtin_fmaf(a, b, c); }
#else
// Moves an inexact sum to its odd neighbour, after which rounding to float rounds the exact sum.
__attribute__((noinline)) float round_through_odd(double product, double c) {
  double sum = product + c;
  const double part = sum - product, error = (product - (sum - part)) + (c - part);
  uint64_t bits = read<uint64_t>(&sum);
  if ((error > 0 || error < 0) && !(bits & 1))
    bits = (error > 0) == (sum > 0) ? bits + 1 : bits - 1;
  return float(read<double>(&bits));
}

// a * b + c with one rounding. The product of two floats is exact as a double. Rounding the sum
// twice can only go wrong where it lands halfway between two floats, or among the denormals.
inline Vec fmadd(Vec a, Vec b, Vec c) {
  const double product = double(a) * b, sum = product + c;
  const bool halfway = (read<uint64_t>(&sum) & 0x1fffffff) == 0x10000000;
  if (halfway || __builtin_fabs(sum) < 0x1p-126) return round_through_odd(product, c);
  return float(sum);
}
#endif

}  // namespace
}  // namespace js
