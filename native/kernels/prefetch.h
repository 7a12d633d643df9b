// Software prefetching. An instruction set includes this after its vector.h, which says how many
// bytes ahead (kPrefetchDistance) and into which cache level (kPrefetchLevel).
#pragma once

#include "kernels/bits.h"

namespace js {
namespace {

// Asks for the weights that a kernel will reach shortly, while it reads `bytes` at `weights`.
JS_INLINE void prefetch(const uint8_t* weights, uintptr_t bytes) {
#pragma GCC unroll 20
  for (uintptr_t line = kPrefetchDistance; line < kPrefetchDistance + bytes; line += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(weights) + line), 0,
                       4 - kPrefetchLevel);
}

}  // namespace
}  // namespace js
