// Reading ahead. An instruction set includes this after its vector.h, which says how many bytes
// ahead (kAhead) and into which level of the cache (kAheadLevel).
#pragma once

#include "kernels/bits.h"

namespace js {
namespace {

// Asks for the weights that a kernel will reach shortly, while it reads `bytes` at `weights`.
JS_INLINE void prefetch(const uint8_t* weights, uintptr_t bytes) {
#pragma GCC unroll 20
  for (uintptr_t line = kAhead; line < kAhead + bytes; line += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(weights) + line), 0,
                       4 - kAheadLevel);
}

}  // namespace
}  // namespace js
