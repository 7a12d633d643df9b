// The table of kernels that each instruction set fills in. Every entry gives the same bits as the
// scalar one. Kernels neither allocate nor start threads.
#pragma once

#include <cstddef>

#include "layouts/layout.h"

namespace js {

// 32 activations, quantized at run time to -127..127 under one scale.
struct ActivationBlock {
  int8_t values[kBlock];
  float scale;
  int16_t offset;      // -8 times the sum of the values
  int16_t zero;        // so that one 32-bit broadcast puts the offset in every other 16-bit lane
  float sum, low_sum;  // the scale times the sum of all values, and of the first 16
};

// The arguments of a matmul kernel: one panel of 32 weight rows against `count` input rows. Integer
// layouts read ActivationBlocks and sum each span exactly; dense formats read floats. Either way an
// output is one chain of fused multiply-adds from the first column to the last.
struct MatmulArgs {
  const uint8_t* panel;
  int columns;
  const void* input;
  size_t input_stride;  // in ActivationBlocks or floats
  int count;
  float* output;  // [count][32]
  size_t output_stride;
};

using MatmulKernel = void (*)(const MatmulArgs&);

// How an instruction set wants codes packed: `group` rows interleaved, with `depth` columns of one
// row side by side. At a depth of 8, vectors 2c and 2c + 1 hold the first and the last two rows of
// every four.
struct Interleave {
  int group, depth;
};

// The largest input of a softmax, and the sum of exp(x - max).
struct SoftmaxStats {
  float max, sum;
};

// A kernel set: the function table of one instruction set. Float arrays have room up to the next
// multiple of 32, and kernels may read and write that far.
struct Kernels {
  const char* name;
  Interleave interleave;
  MatmulKernel integer[kLayoutCount], dense[kDenseCount];
  void (*dequantize[kLayoutCount])(const uint8_t* panel, int columns, float* out);  // to kFloats
  void (*quantize)(const float* x, int blocks, ActivationBlock* out);
  void (*to_half)(const float* x, int n, uint16_t* out);
  void (*activate)(int activation, float* x, int n);
  float (*sum)(const float* x, int n);
  float (*sum_squares)(const float* x, int n, float centre);
  SoftmaxStats (*exp_minus_max)(float* x, int n);  // x = exp(x - max)
  // Microbenchmarks for the roofline. The first reads every cache line of `data`. The second
  // multiplies int8s that are already in registers, and returns how many.
  void (*read_memory)(const uint8_t* data, size_t bytes);
  int64_t (*multiply_in_registers)(int rounds);
};

extern const Kernels kScalar, kAvx2, kAvx512, kNeon, kDotprod, kI8mm;

// The sets that this CPU can run, fastest first; null past the last.
const Kernels* supported_kernels(int index);

}  // namespace js
