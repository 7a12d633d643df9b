// The vector types and primitives of AVX-512, on which the shared kernels are written.
#pragma once

#ifndef JS_SIMDE  // the tests then supply these instructions in portable form
#include <immintrin.h>
#endif

#include "kernels/bits.h"

namespace js {
namespace {

using Vec = __m512;
using Ints = int32_t __attribute__((vector_size(64)));
using Bytes = uint32_t __attribute__((vector_size(64)));
constexpr int kLanes = 16, kAccumulators = 24;
// On Zen 4, prefetching into L2 decodes a fifth faster than into L1.
constexpr int kPrefetchDistance = 6144, kPrefetchLevel = 2;
constexpr bool kShiftsBytes = false;

inline Bytes splat_byte(int byte) { return Bytes(_mm512_set1_epi8(char(byte))); }
inline Ints load_int8(const void* from) { return Ints(_mm512_cvtepi8_epi32(read<__m128i>(from))); }
inline Vec to_floats(Ints x) { return __builtin_convertvector(x, Vec); }
inline Bytes table_lookup(const void* table, Bytes x) {
  return Bytes(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(read<__m128i>(table)), __m512i(x)));
}
inline Bytes optimization_barrier(Bytes x) {
#ifdef __AVX512F__
  asm volatile("" : "+v"(x));
#endif
  return x;
}

inline Vec splat(float x) { return _mm512_set1_ps(x); }
inline Vec load(const float* from) { return _mm512_loadu_ps(from); }
inline void store(float* to, Vec x) { _mm512_storeu_ps(to, x); }
inline Vec load_half(const void* from) { return _mm512_cvtph_ps(read<__m256i>(from)); }
inline void store_half(void* to, Vec x) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
inline Vec fmadd(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }
inline Vec maximum(Vec a, Vec b) { return _mm512_max_ps(a, b); }
inline Vec minimum(Vec a, Vec b) { return _mm512_min_ps(a, b); }
inline Vec absolute(Vec x) { return Vec(Bytes(x) & 0x7fffffff); }
inline Vec low_bits_as_exponent(Vec x) { return Vec(Bytes(x) << 23); }

}  // namespace
}  // namespace js
