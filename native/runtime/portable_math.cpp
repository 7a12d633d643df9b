#include "runtime/portable_math.h"

#include "kernels/bits.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace js {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kStandardControl = 0x1f80;
uint64_t read_fp_control() { return _mm_getcsr(); }
void write_fp_control(uint64_t bits) { _mm_setcsr(unsigned(bits)); }
#elif defined(__aarch64__)
constexpr uint64_t kStandardControl = 0;
uint64_t read_fp_control() {
  uint64_t bits;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void write_fp_control(uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#else
#error "Jumpseat's engine runs on x86-64 and AArch64"
#endif

}  // namespace

FloatEnvironmentGuard::FloatEnvironmentGuard() : saved_(read_fp_control()) {
  write_fp_control(kStandardControl);
}
FloatEnvironmentGuard::~FloatEnvironmentGuard() { write_fp_control(saved_); }

// Reduces the angle modulo 2 pi, and sums both Taylor series in double. At pi, the terms left out
// are below 1e-13.
SinCos sin_cos(float angle) {
  constexpr double kTwoPi = 6.283185307179586, kRoundingMagic64 = 0x1.8p52;
  const double x = angle - (angle / kTwoPi + kRoundingMagic64 - kRoundingMagic64) * kTwoPi;
  double cosine = 1, sine = 1;
#pragma GCC unroll 12
  for (int n = 24; n > 0; n -= 2) {
    cosine = 1 - cosine * x * x * (1.0 / (n * (n - 1)));
    sine = 1 - sine * x * x * (1.0 / (n * (n + 1)));
  }
  return {float(cosine), float(sine * x)};
}

// log(m 2^e) = 2 atanh((m - 1) / (m + 1)) + e log(2), with m from 1 to 2.
float logarithm(float x) {
  if (x != x) return x;
  const int exponent = int(to_bits(x) >> 23) - 127;
  const double m = from_bits((to_bits(x) & 0x7fffff) | to_bits(1.0f)), z = (m - 1) / (m + 1);
  double series = 0;
  for (int n = 21; n > 0; n -= 2) series = series * z * z + 1.0 / n;
  return float(2 * z * series + exponent * 0.6931471805599453);
}

}  // namespace js
