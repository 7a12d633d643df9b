// The vector types and primitives of AVX2, on which the shared kernels are written.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace js {
namespace {

using Vec = __m256;
using Ints = int32_t __attribute__((vector_size(32)));
using Bytes = uint32_t __attribute__((vector_size(32)));
constexpr int kLanes = 8, kAccumulators = 12;
constexpr int kPrefetchDistance = 1536, kPrefetchLevel = 1;
constexpr bool kShiftsBytes = false;

inline Bytes splat_byte(int byte) { return Bytes(_mm256_set1_epi8(char(byte))); }
inline Ints load_int8(const void* from) {
  return Ints(_mm256_cvtepi8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(from))));
}
inline Vec to_floats(Ints x) { return _mm256_cvtepi32_ps(__m256i(x)); }
inline Bytes table_lookup(const void* table, Bytes x) {
  const __m128i sixteen = _mm_loadu_si128(static_cast<const __m128i*>(table));
  return Bytes(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(sixteen), __m256i(x)));
}
template <class T>
inline T optimization_barrier(T x) {
  asm volatile("" : "+x"(x));
  return x;
}

inline Vec splat(float x) { return _mm256_set1_ps(x); }
inline Vec load(const float* from) { return _mm256_loadu_ps(from); }
inline void store(float* to, Vec x) { _mm256_storeu_ps(to, x); }
inline Vec load_half(const void* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(from)));
}
inline void store_half(void* to, Vec x) {
  _mm_storeu_si128(static_cast<__m128i*>(to), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
inline Vec fmadd(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }
inline Vec maximum(Vec a, Vec b) { return _mm256_max_ps(a, b); }
inline Vec minimum(Vec a, Vec b) { return _mm256_min_ps(a, b); }
inline Vec absolute(Vec x) { return _mm256_andnot_ps(splat(-0.0f), x); }
inline Vec low_bits_as_exponent(Vec x) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(x), 23));
}

}  // namespace
}  // namespace js
