// The vector types and primitives of NEON, on which the shared kernels are written.
#pragma once

#include <arm_neon.h>

#include "kernels/bits.h"

namespace js {
namespace {

using Vec = float32x4_t;
using Ints = int32x4_t;
using Bytes = uint8x16_t;
constexpr int kLanes = 4, kAccumulators = 24;
constexpr int kPrefetchDistance = 1536, kPrefetchLevel = 1;
constexpr bool kShiftsBytes = true;

inline Bytes splat_byte(int byte) { return vdupq_n_u8(uint8_t(byte)); }
inline int8x16_t as_signed(Bytes x) { return vreinterpretq_s8_u8(x); }
inline Ints load_int8(const uint8_t* from) {
  return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_u32(vdup_n_u32(read<uint32_t>(from))))));
}
inline Vec to_floats(Ints x) { return vcvtq_f32_s32(x); }
inline Bytes table_lookup(const int8_t* table, Bytes x) {
  return vqtbl1q_u8(read<Bytes>(table), x);
}
inline Bytes optimization_barrier(Bytes x) {
  asm volatile("" : "+w"(x));
  return x;
}

inline Vec splat(float x) { return vdupq_n_f32(x); }
inline Vec load(const float* from) { return vld1q_f32(from); }
inline void store(float* to, Vec x) { vst1q_f32(to, x); }
inline Vec load_half(const void* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(static_cast<const uint8_t*>(from))));
}
inline void store_half(uint16_t* to, Vec x) { vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x))); }
inline Vec fmadd(Vec a, Vec b, Vec c) { return vfmaq_f32(c, a, b); }
inline Vec maximum(Vec a, Vec b) { return vmaxq_f32(a, b); }
inline Vec minimum(Vec a, Vec b) { return vminq_f32(a, b); }
inline Vec absolute(Vec x) { return vabsq_f32(x); }
inline Vec low_bits_as_exponent(Vec x) {
  return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x), 23));
}

}  // namespace
}  // namespace js
