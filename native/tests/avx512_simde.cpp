// The AVX-512 kernels, with SIMDe standing in for the instructions, so that any CPU can check their
// logic. It is built with AVX2, which does the few steps that SIMDe lacks, half a vector at a time.
#define JS_SIMDE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include "kernels/bits.h"

namespace {

// The two halves of a 512-bit or 256-bit vector.
template <class Half>
struct Halves {
  Half low, high;
};

template <class Whole, class Half>
Whole concatenate(Half low, Half high) {
  const Halves<Half> both = {low, high};
  return js::read<Whole>(&both);
}

}  // namespace

#undef _mm512_cvtph_ps
#undef _mm512_cvtps_ph
#undef _mm512_cvtepi8_epi32
#define _mm512_cvtph_ps(x)                                        \
  concatenate<__m512>(_mm256_cvtph_ps(_mm256_castsi256_si128(x)), \
                      _mm256_cvtph_ps(_mm256_extracti128_si256(x, 1)))
#define _mm512_cvtps_ph(x, mode)                   \
  concatenate<__m256i>(                            \
      _mm256_cvtps_ph(js::read<__m256>(&x), mode), \
      _mm256_cvtps_ph(js::read<__m256>(reinterpret_cast<const char*>(&x) + 32), mode))
#define _mm512_cvtepi8_epi32(x) \
  concatenate<__m512i>(_mm256_cvtepi8_epi32(x), _mm256_cvtepi8_epi32(_mm_srli_si128(x, 8)))
#define kAvx512 kAvx512ThroughSimde

#include "kernels/avx512/kernels.cpp"
