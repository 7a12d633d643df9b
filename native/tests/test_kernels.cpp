// Holds each kernel set to the bits of the scalar one, and the scalar one to the C library.
#include <cmath>

#include "kernels/scalar/vector.h"
#include "runtime/portable_math.h"
#include "tests/check.h"

using namespace js;

namespace {

std::vector<float> multiply(const Kernels& kernels, const StoredType& type,
                            const std::vector<uint8_t>& stored, const std::vector<float>& x,
                            int count) {
  const int columns = int(x.size()) / count;
  Matrix matrix(type, kBlock, columns, kernels);
  std::vector<uint8_t> memory(matrix.packed_bytes());
  matrix.place(memory.data());
  matrix.pack_panel(0, stored.data());
  std::vector<ActivationBlock> blocks(x.size() / kBlock);
  kernels.quantize(x.data(), int(blocks.size()), blocks.data());
  const void* input = type.read ? static_cast<const void*>(blocks.data()) : x.data();
  std::vector<float> out(count * kBlock);
  matrix.kernel()({matrix.panel(0), columns, input, size_t(type.read ? columns / kBlock : columns),
                   count, out.data(), kBlock});

  std::vector<float> row(columns), floats(columns * kBlock);
  if (type.read) matrix.dequantize_panel(0, floats.data());
  bool near = true, dequantized = true;
  for (int r = 0; r < kBlock; ++r) {
    matrix.read_row(r, row.data());
    for (int c = 0; type.read && c < columns; ++c)
      dequantized &= to_bits(floats[c * kBlock + r]) == to_bits(row[c]);
    for (int t = 0; t < count; ++t) {
      double exact = 0, size = 0;
      for (int c = 0, at = t * columns; c < columns; ++c, ++at) {
        exact += double(row[c]) *
                 (type.read ? blocks[at / kBlock].scale * blocks[at / kBlock].values[at % kBlock]
                            : x[at]);
        size += std::fabs(row[c]);
      }
      near &= std::fabs(out[t * kBlock + r] - exact) <= size * 1e-5;
    }
  }
  CHECK(near);
  CHECK(dequantized);
  return out;
}

void matmuls_agree(const Kernels& kernels) {
  const auto agree = [&](const StoredType& type, const std::vector<float>& x, int count, int fill) {
    const auto stored = random_weights(type, kBlock, int(x.size()) / count, fill);
    return same_bits(multiply(kernels, type, stored, x, count),
                     multiply(kScalar, type, stored, x, count));
  };
  for (int id = 0; id < 2000; ++id) {
    const StoredType* type = find_type(id);
    for (int count = 1; type && count <= 13; ++count) {
      const int columns = type->unit() * (1 + random_below(type->read ? 3 : 100));
      auto x = random_floats(count * columns);
      CHECK(agree(*type, x, count, -1));
      // The extremes, where 16-bit sums would saturate or wrap.
      const int extremes[] = {0x00, 0xff, 0x80, 0x7f};
      for (size_t at = 0; at < x.size(); ++at) x[at] = at / columns % 2 ? 1 : -1;
      CHECK(agree(*type, x, count, extremes[count % 4]));
    }
  }
}

void integer_panels_agree(const Kernels& kernels) {
  for (DenseFormat dense : {kBytes, kNibbles}) {
    for (int count = 1; count <= 13; ++count) {
      const int columns = 1 + random_below(70);
      std::vector<uint8_t> panel(columns * kDenseColumnBytes[dense]);
      for (auto& byte : panel) byte = uint8_t(generator());
      const auto x = random_floats(count * columns);
      std::vector<float> ours(count * kBlock), scalar = ours;
      kernels.dense[dense](
          {panel.data(), columns, x.data(), size_t(columns), count, ours.data(), kBlock});
      kScalar.dense[dense](
          {panel.data(), columns, x.data(), size_t(columns), count, scalar.data(), kBlock});
      CHECK(same_bits(ours, scalar));
    }
  }
}

// The results of every other kernel on the first n of x, joined.
std::vector<float> row_results(const Kernels& kernels, const std::vector<float>& x, int n) {
  std::vector<float> all = {kernels.sum(x.data(), n), kernels.sum_squares(x.data(), n, x[0])};
  for (int activation : {JS_SILU, JS_GELU, JS_TANH, JS_GELU_TANH, JS_LINEAR}) {
    auto y = x;
    kernels.activate(activation, y.data(), n);
    if (activation == JS_LINEAR) all.push_back(kernels.exp_minus_max(y.data(), n).sum);
    all.insert(all.end(), y.begin(), y.begin() + n);
  }
  std::vector<uint16_t> halves(x.size());
  kernels.to_half(x.data(), n, halves.data());
  all.insert(all.end(), halves.begin(), halves.begin() + n);
  std::vector<ActivationBlock> blocks(x.size() / kBlock);
  kernels.quantize(x.data(), int(blocks.size()), blocks.data());
  for (const auto& block : blocks) {
    all.insert(all.end(), block.values, block.values + kBlock);
    all.insert(all.end(), {block.scale, float(block.offset), block.sum, block.low_sum});
  }
  return all;
}

void rows_agree(const Kernels& kernels) {
  for (float size : {0.0f, 1e-40f, 1e-20f, 1e-5f, 1.0f, 10.0f, 200.0f, 1e5f, 1e15f}) {
    for (int n : {1, 7, 32, 33, 95, 960}) {
      const auto x = random_floats(padded(n), size);
      CHECK(same_bits(row_results(kernels, x, n), row_results(kScalar, x, n)));
    }
  }
  auto x = random_floats(kBlock);
  x[5] = NAN;
  ActivationBlock block;
  kernels.quantize(x.data(), 1, &block);
  CHECK(std::isnan(block.scale));
  CHECK(std::isnan(kernels.exp_minus_max(x.data(), kBlock).sum));
}

void functions_match_the_c_library() {
  double worst = 0;
  const auto compare = [&](double ours, double exact) {
    worst = std::fmax(worst, std::fabs(ours - exact) / std::fmax(1, std::fabs(exact)));
  };
  for (float x : random_floats(20000, 12)) {
    float y[4] = {x, x, x, x};
    for (int i = 0; i < 4; ++i) kScalar.activate(JS_SILU + i, y + i, 1);
    compare(y[0], x / (1 + std::exp(-double(x))));
    compare(y[1], x * std::erfc(-x / std::sqrt(2.0)) / 2);
    compare(y[2], std::tanh(double(x)));
    compare(y[3], x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2);
    compare(sin_cos(x * 1e4f).cosine, std::cos(double(x * 1e4f)));
    compare(sin_cos(x * 1e4f).sine, std::sin(double(x * 1e4f)));
    compare(logarithm(std::exp(x)), std::log(double(std::exp(x))));
  }
  CHECK(worst < 5e-7);
}

void fused_multiply_add_rounds_once() {
  bool same = true;
  for (int trial = 0; trial < 200000; ++trial) {
    // Short mantissas make exact ties, which a tiny addend must then break.
    const float a = std::ldexp(float(4097 + 2 * random_below(2000)), -random_below(80));
    const float b = std::ldexp(float(4097 + 2 * random_below(2000)), -random_below(90));
    const float c = std::ldexp(random_float(a * b), -random_below(70));
    same &= to_bits(fmadd(a, b, c)) == to_bits(std::fma(a, b, c));
  }
  CHECK(same);
}

void every_half_survives_a_round_trip() {
  bool same = true;
  for (uint32_t half = 0; half <= 0x7c00; ++half)
    same &= float_to_half(half_to_float(uint16_t(half))) == half &&
            float_to_half(-half_to_float(uint16_t(half))) == (half | 0x8000);
  CHECK(same);
}

void check(const Kernels& kernels) {
  std::printf("kernels: %s\n", kernels.name);
  matmuls_agree(kernels);
  integer_panels_agree(kernels);
  rows_agree(kernels);
}

}  // namespace

#ifdef JS_EXTRA_KERNELS
namespace js {
extern const Kernels JS_EXTRA_KERNELS;
}
#endif

int main() {
#ifdef JS_EXTRA_KERNELS
  check(JS_EXTRA_KERNELS);
#else
  for (int index = 0; supported_kernels(index); ++index) check(*supported_kernels(index));
#endif
  functions_match_the_c_library();
  fused_multiply_add_rounds_once();
  every_half_survives_a_round_trip();
  return report();
}
