// Run-time CPU feature detection, which decides the kernel sets that may run.
#include "kernels/kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace js {
namespace {

#if defined(__x86_64__)
bool has_avx2() {
  unsigned a, b, c, d;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
}
#elif defined(__aarch64__)
bool has_i8mm() {
#if defined(__linux__)
  constexpr unsigned long kBit = 1 << 13;  // HWCAP2_I8MM, which older C libraries do not name
  return getauxval(AT_HWCAP2) & kBit;
#else
  return false;
#endif
}

bool has_dotprod() {
#if defined(__linux__)
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__ARM_FEATURE_DOTPROD)
  return true;
#else
  return false;
#endif
}
#endif

}  // namespace

const Kernels* supported_kernels(int index) {
  // Each kernel set of this architecture, and whether this CPU can run it.
  static const struct {
    const Kernels* kernels;
    bool runs;
  } sets[] = {
#if defined(__x86_64__)
    {&kAvx512, has_avx512()},
    {&kAvx2, has_avx2()},
#elif defined(__aarch64__)
    {&kI8mm, has_i8mm()},
    {&kDotprod, has_dotprod()},
    {&kNeon, true},
#endif
    {&kScalar, true},
  };
  for (const auto& set : sets)
    if (set.runs && index-- == 0) return set.kernels;
  return nullptr;
}

}  // namespace js
