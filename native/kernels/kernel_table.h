// Fills in an instruction set's table from its vector.h and its Dot.
#pragma once

#include <utility>

#include "kernels/float_kernels.h"
#include "kernels/integer_matmul.h"

namespace js {
namespace {

// Stops the compiler from dropping the work that made a value.
template <class T>
inline void do_not_optimize(const T& value) {
  asm volatile("" : : "m"(value));
}

void read_memory(const uint8_t* data, size_t bytes) {
  uint64_t all = 0;
  for (size_t at = 0; at + 256 <= bytes; at += 256) {
    prefetch(data + at, 256);
    for (int line = 0; line < 256; line += 64) all ^= read<uint64_t>(data + at + line);
  }
  do_not_optimize(all);
}

// Runs independent chains of int8 multiply-adds with no memory traffic, and returns their count.
template <class Dot>
int64_t multiply_in_registers(int rounds) {
  constexpr int kChains = 8;
  Ints sums[kChains] = {};
  Bytes a = splat_byte(1);
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 8
    for (auto& sum : sums) sum = Dot::peak_multiply_add(sum, a = optimization_barrier(a));
  }
#pragma GCC unroll 8
  for (Ints sum : sums) do_not_optimize(sum);
  return int64_t(rounds) * kChains * kLanes * Dot::kDepth;
}

template <class Dot, int... kIndex>
constexpr Kernels make_kernel_table(const char* name, std::integer_sequence<int, kIndex...>) {
  return {
      name,
      {kGroup, Dot::kDepth},
      {integer_matmul<Dot, kIndex>...},
      {dense_matmul<kFloats>, dense_matmul<kHalves>, dense_matmul<kBytes>, dense_matmul<kNibbles>},
      {dequantize<Dot, kIndex>...},
      quantize,
      to_half,
      activate,
      sum,
      sum_squares,
      exp_minus_max,
      read_memory,
      multiply_in_registers<Dot>};
}

template <class Dot>
constexpr Kernels make_kernel_table(const char* name) {
  return make_kernel_table<Dot>(name, std::make_integer_sequence<int, kLayoutCount>());
}

}  // namespace
}  // namespace js
