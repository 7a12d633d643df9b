// AVX2 with FMA and F16C. vpmaddubsw multiplies unsigned codes by activations, and adds pairs.
#include "kernels/avx2/vector.h"
// Quantizing builds on the vector types above.
#include "kernels/avx2/quantize.h"
// The table needs both of the above.
#include "kernels/kernel_table.h"

namespace js {
namespace {

inline __m256i broadcast_word(const void* from) { return _mm256_set1_epi32(read<int32_t>(from)); }
inline Ints widen_pairs(__m256i x) { return Ints(_mm256_madd_epi16(x, _mm256_set1_epi16(1))); }

// Stops the compiler from regrouping a chain of integer sums into a tree, which spills registers.
template <class T>
inline T keep_in_order(T x) {
  asm("" : "+x"(x));
  return x;
}

// The int8 dot product in AVX2. integer_matmul.h gives the contract.
struct Dot {
  static constexpr int kDepth = 4;

  // Chunks are summed in 16 bits for as long as the sum fits: eight terms of 2 * 15 * 127 for 4-bit
  // codes, and half as many for each further bit. With the offset in the sum, partial sums may
  // wrap, but the final one is at most 2 * 16 * 8 * 127. A signed code moves its sign to the
  // activation, since a full unsigned byte would saturate; two products then reach 2 * 128 * 127.
  template <int kIndex, int kFirst, int kCount>
  JS_INLINE static void compute(const uint8_t* planes, const ActivationBlock* x, size_t stride,
                                Ints (&dots)[kCount][2]) {
    constexpr Layout kLayout = kLayouts[kIndex];
    constexpr bool kSigns = kLayout.codes != kUnsigned;
    constexpr int kSteps = kLayout.span / 4, kFit = kSigns ? 1 : 128 >> kLayout.bits;
    constexpr int kRun = kFit < kSteps ? kFit : kSteps;
    __m256i narrow[kCount][2];
#pragma GCC unroll 8
    for (int step = 0; step < kSteps; ++step) {
      // The two chunks that share their bytes follow each other.
      const int chunk = kSteps == 8 && kLayout.bits < 8 ? step / 2 + step % 2 * 4 : kFirst + step;
      __m256i weights[2], magnitudes[2];
      for (int h = 0; h < 2; ++h) {
        weights[h] = __m256i(load_codes<kIndex>(planes, chunk, h));
        magnitudes[h] = kSigns ? _mm256_abs_epi8(weights[h]) : weights[h];
      }
#pragma GCC unroll 4
      for (int t = 0; t < kCount; ++t) {
        const __m256i four = broadcast_word(x[t * stride].values + 4 * chunk);
#pragma GCC unroll 2
        for (int h = 0; h < 2; ++h) {
          __m256i sums = _mm256_maddubs_epi16(magnitudes[h],
                                              kSigns ? _mm256_sign_epi8(four, weights[h]) : four);
          if (step % kRun)
            sums = keep_in_order(_mm256_add_epi16(narrow[t][h], sums));
          else if (kLayout.takes_offset())
            sums = keep_in_order(_mm256_add_epi16(broadcast_word(&x[t * stride].offset), sums));
          narrow[t][h] = sums;
          if (step % kRun == kRun - 1)
            dots[t][h] =
                step < kRun ? widen_pairs(sums) : keep_in_order(dots[t][h] + widen_pairs(sums));
        }
      }
    }
  }

  static Ints peak_multiply_add(Ints sums, Bytes a) {
    return Ints(_mm256_add_epi16(__m256i(sums), _mm256_maddubs_epi16(__m256i(a), __m256i(a))));
  }
};

}  // namespace

constexpr Kernels kAvx2 = make_kernel_table<Dot>("avx2");

}  // namespace js
