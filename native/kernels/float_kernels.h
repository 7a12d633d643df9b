// The float kernels: dense matmul, activations, reductions and softmax. They are written once, and
// each instruction set includes them after its vector.h, which gives the vector types and
// primitives. A lane always holds a whole output or one of 32 fixed partial sums, so the width of a
// vector never changes a result.
#pragma once

#include "jumpseat.h"
#include "kernels/bits.h"
#include "kernels/kernels.h"
#include "kernels/prefetch.h"

namespace js {
namespace {

constexpr int kVecs = kBlock / kLanes;
constexpr int kDenseRows = kLanes == 1 ? 2 : 6;

// Rows `row` and on, of one column of a dense panel.
template <DenseFormat kDense>
JS_INLINE Vec load_weights(const uint8_t* column, int row) {
  if constexpr (kDense == kFloats) return read<Vec>(column + 4 * row);
  if constexpr (kDense == kHalves) return load_half(column + 2 * row);
  if constexpr (kDense == kBytes) return to_floats(load_int8(column + row));
  const Ints both = load_int8(column + row % 16);
  return to_floats(row < 16 ? ((both & 15) ^ 8) - 8 : both >> 4);
}

// kRows input rows against kWide vectors of a panel, from its row `first` on.
template <DenseFormat kDense, int kRows, int kWide>
JS_INLINE void dense_tile(const MatmulArgs& p, int first) {
  const auto* x = static_cast<const float*>(p.input);
  const uint8_t* w = p.panel;
  Vec sums[kRows][kWide] = {};
  for (int column = 0; column < p.columns; ++column, w += kDenseColumnBytes[kDense]) {
    if (first == 0) prefetch(w, kDenseColumnBytes[kDense]);
#pragma GCC unroll 32
    for (int v = 0; v < kWide; ++v) {
      const Vec weights = load_weights<kDense>(w, first + v * kLanes);
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r)
        sums[r][v] = fmadd(weights, splat(x[r * p.input_stride + column]), sums[r][v]);
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r)
#pragma GCC unroll 32
    for (int v = 0; v < kWide; ++v)
      store(p.output + r * p.output_stride + first + v * kLanes, sums[r][v]);
}

template <DenseFormat kDense, int kRows = kDenseRows>
void dense_matmul(const MatmulArgs& args) {
  constexpr int kWide = kRows * kVecs <= kAccumulators ? kVecs : kVecs / 2;
  MatmulArgs p = args;
  for (; p.count >= kRows; p.count -= kRows) {
    dense_tile<kDense, kRows, kWide>(p, 0);
    if constexpr (kWide < kVecs) dense_tile<kDense, kRows, kWide>(p, kBlock / 2);
    p.input = static_cast<const float*>(p.input) + kRows * p.input_stride;
    p.output += kRows * p.output_stride;
  }
  if constexpr (kRows > 1)
    if (p.count) dense_matmul<kDense, (kRows > 3 ? 3 : kRows - 1)>(p);
}

// exp(x) = 2^n exp(r), with |r| <= ln(2) / 2, where the series to r^6 is within 1.2e-7. The lower
// clamp keeps the product of a probability and any half away from the denormals.
inline Vec exponential(Vec x) {
  x = minimum(splat(80), maximum(splat(-60), x));
  const Vec rounded = fmadd(x, splat(1.44269504f), splat(kRoundingMagic + 127));
  const Vec n = rounded - splat(kRoundingMagic + 127);
  const Vec r = fmadd(n, splat(2.12194440e-4f), fmadd(n, splat(-0.693359375f), x));
  constexpr float kTerms[] = {1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
  Vec series = splat(1.0f / 720);
  for (float term : kTerms) series = fmadd(series, r, splat(term));
  return series * low_bits_as_exponent(rounded);
}

inline Vec silu(Vec x) { return x / (splat(1) + exponential(-x)); }

inline Vec hyperbolic_tangent(Vec x) {
  return splat(1) - splat(2) / (splat(1) + exponential(x + x));
}

// x P(Z < x) = max(x, 0) - |x| P(Z > |x|), with the tail from Abramowitz and Stegun 7.1.26.
inline Vec gelu(Vec x) {
  const Vec size = absolute(x);
  const Vec t = splat(1) / fmadd(size, splat(0.3275911f * 0.70710678f), splat(1));
  constexpr float kTerms[] = {-1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f};
  Vec series = splat(1.061405429f);
  for (float term : kTerms) series = fmadd(series, t, splat(term));
  const Vec twice_tail = series * t * exponential(x * x * splat(-0.5f));
  return fmadd(-size, twice_tail, x + size) * splat(0.5f);
}

// x (1 + tanh(u)) / 2 = x / (1 + exp(-2u)), with u = sqrt(2 / pi) (x + 0.044715 x^3).
inline Vec gelu_tanh(Vec x) {
  const Vec twice_u = x * fmadd(x * x, splat(1.5957691f * 0.044715f), splat(1.5957691f));
  return x / (splat(1) + exponential(-twice_u));
}

template <Vec (*kFunction)(Vec)>
inline void map(float* x, int n) {
  for (int i = 0; i < n; i += kLanes) store(x + i, kFunction(load(x + i)));
}

void activate(int activation, float* x, int n) {
  if (activation == JS_SILU) map<silu>(x, n);
  if (activation == JS_GELU) map<gelu>(x, n);
  if (activation == JS_TANH) map<hyperbolic_tangent>(x, n);
  if (activation == JS_GELU_TANH) map<gelu_tanh>(x, n);
}

void to_half(const float* x, int n, uint16_t* out) {
  for (int i = 0; i < n; i += kLanes) store_half(out + i, load(x + i));
}

// Folds x into 32 partial results with `step`, filling the last block with `neutral`, and then
// halves those with `join` until one is left.
template <class OpContext, class Join>
inline float reduce(const float* x, int n, float start, float neutral, OpContext step, Join join) {
  Vec partial[kVecs];
  for (auto& v : partial) v = splat(start);
  const auto fold = [&](const float* block) {
    for (int v = 0; v < kVecs; ++v) partial[v] = step(partial[v], load(block + v * kLanes));
  };
  int i = 0;
  for (; i + kBlock <= n; i += kBlock) fold(x + i);
  float lanes[kBlock];
  if (i < n) {
    for (int j = 0; j < kBlock; ++j) lanes[j] = j < n - i ? x[i + j] : neutral;
    fold(lanes);
  }
  for (int v = 0; v < kVecs; ++v) store(lanes + v * kLanes, partial[v]);
#pragma GCC unroll 5
  for (int half = kBlock / 2; half; half /= 2)
    for (int j = 0; j < half; ++j) lanes[j] = join(lanes[j], lanes[j + half]);
  return lanes[0];
}

constexpr auto kAdd = [](auto a, auto b) { return a + b; };

float sum(const float* x, int n) { return reduce(x, n, 0, 0, kAdd, kAdd); }

float sum_squares(const float* x, int n, float centre) {
  const auto step = [centre](Vec total, Vec v) {
    return fmadd(v - splat(centre), v - splat(centre), total);
  };
  return reduce(x, n, 0, centre, step, kAdd);
}

// Softmax without the final division: replaces x by exp(x - max).
SoftmaxStats exp_minus_max(float* x, int n) {
  const float max = reduce(
      x, n, x[0], x[0], [](Vec a, Vec b) { return maximum(a, b); },
      [](float a, float b) { return a > b ? a : b; });
  for (int i = 0; i < n; i += kLanes) store(x + i, exponential(load(x + i) - splat(max)));
  return {max, sum(x, n)};
}

}  // namespace
}  // namespace js
