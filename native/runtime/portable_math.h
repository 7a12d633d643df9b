// Arithmetic that must not depend on the C library or on the caller's floating-point settings.
#pragma once

#include <cstdint>

namespace js {

// A scope guard that makes this thread round to the nearest and keep denormals. Flushing them would
// be no faster here, and x86 and Arm disagree on when a result is small enough to flush.
class FloatEnvironmentGuard {
 public:
  FloatEnvironmentGuard();
  FloatEnvironmentGuard(const FloatEnvironmentGuard&) = delete;
  FloatEnvironmentGuard& operator=(const FloatEnvironmentGuard&) = delete;
  ~FloatEnvironmentGuard();

 private:
  uint64_t saved_;
};

// The cosine and sine of one angle.
struct SinCos {
  float cosine, sine;
};

SinCos sin_cos(float angle);
float logarithm(float x);  // of a normal, positive x

}  // namespace js
