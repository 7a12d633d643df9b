// Quantizes activations to int8 blocks in plain C++.
#pragma once

#include "kernels/activation_block.h"

namespace js {
namespace {

void quantize(const float* x, int blocks, ActivationBlock* out) {
  for (; blocks--; x += kBlock, ++out) quantize_block(x, find_absmax_bits(x, kBlock), *out);
}

}  // namespace
}  // namespace js
