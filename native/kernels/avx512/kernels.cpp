// AVX-512 with VNNI. vpdpbusd multiplies four unsigned codes by activations into a 32-bit sum.
#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns of the deliberately undefined vectors inside its own intrinsics.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include "kernels/avx512/vector.h"
// Quantizing builds on the vector types above.
#include "kernels/avx2/quantize.h"
// The table needs both of the above.
#include "kernels/kernel_table.h"

namespace js {
namespace {

// The int8 dot product in AVX-512 VNNI. integer_matmul.h gives the contract.
struct Dot {
  static constexpr int kDepth = 4;

  static Ints add(Ints sums, Bytes weights, Bytes activations) {
    return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(weights), __m512i(activations)));
  }

  // A signed code becomes unsigned by adding 128, which 16 times the offset takes out again.
  template <int kIndex, int kFirst, int kCount>
  JS_INLINE static void compute(const uint8_t* planes, const ActivationBlock* x, size_t stride,
                                Ints (&dots)[kCount][2]) {
    constexpr Layout kLayout = kLayouts[kIndex];
    constexpr bool kSigns = kLayout.codes != kUnsigned;
    static_assert(!kSigns || kLayout.span == kBlock);
#pragma GCC unroll 4
    for (int t = 0; t < kCount; ++t)
      dots[t][0] = dots[t][1] =
          Ints{} + x[t * stride].offset * (kSigns ? 16 : kLayout.takes_offset());
#pragma GCC unroll 8
    for (int chunk = kFirst; chunk < kFirst + kLayout.span / 4; ++chunk) {
#pragma GCC unroll 2
      for (int h = 0; h < 2; ++h) {
        const Bytes weights = load_codes<kIndex>(planes, chunk, h) ^ splat_byte(kSigns ? 128 : 0);
#pragma GCC unroll 4
        for (int t = 0; t < kCount; ++t)
          dots[t][h] =
              add(dots[t][h], weights, Bytes{} + read<uint32_t>(x[t * stride].values + 4 * chunk));
      }
    }
  }

  static Ints peak_multiply_add(Ints sums, Bytes a) { return add(sums, a, a); }
};

}  // namespace

constexpr Kernels kAvx512 = make_kernel_table<Dot>("avx512");

}  // namespace js
