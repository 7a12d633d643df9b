// The portable kernel set, which is the reference for all the others.
#include "kernels/scalar/vector.h"
// Quantizing builds on the vector types above.
#include "kernels/scalar/quantize.h"
// The table needs both of the above.
#include "kernels/kernel_table.h"

namespace js {
namespace {

// The int8 dot product in plain C++. integer_matmul.h gives the contract.
struct Dot {
  static constexpr int kDepth = 4;

  template <int kIndex, int kFirst, int kCount>
  JS_INLINE static void compute(const uint8_t* planes, const ActivationBlock* x, size_t stride,
                                Ints (&dots)[kCount][2]) {
    constexpr Layout kLayout = kLayouts[kIndex];
    for (int h = 0; h < 2; ++h) {
      Bytes words[kChunks];
      for (int c = 0; c < kLayout.span / 4; ++c)
        words[c] = load_codes<kIndex>(planes, kFirst + c, h);
      const auto* weights = reinterpret_cast<const int8_t*>(words);
      for (int t = 0; t < kCount; ++t) {
        const ActivationBlock& block = x[t * stride];
        Ints dot = kLayout.takes_offset() ? block.offset : 0;
        for (int i = 0; i < kLayout.span; ++i) dot += weights[i] * block.values[4 * kFirst + i];
        dots[t][h] = dot;
      }
    }
  }

  static Ints peak_multiply_add(Ints sum, Bytes a) {
    for (int bit = 0; bit < 32; bit += 8) sum ^= int8_t(a >> bit) * int8_t(a);
    return sum;
  }
};

}  // namespace

constexpr Kernels kScalar = make_kernel_table<Dot>("scalar");

}  // namespace js
