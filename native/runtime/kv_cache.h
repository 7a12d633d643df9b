#pragma once

#include <initializer_list>

#include "layouts/matrix.h"
#include "runtime/memory.h"

namespace js {

// One layer's KV cache, laid out as dense panels so that attention is two ordinary matmuls:
//
//   keys     [head][position / 32][dimension][32 positions]
//   values   [head][dimension / 32][position][32 dimensions]
//
// At 8 and 4 bits they are integers, with one scale for each head and position.
class KvCache : public js_cache {
 public:
  void reserve(const js_cache& shape, int context, DenseFormat stored);

  // These may change `x`, and overrun it up to a multiple of 32.
  void store_key(const Kernels& kernels, int head, int position, float* x) const;
  void store_value(const Kernels& kernels, int head, int position, float* x) const;

  // The panel that holds `position`.
  uint8_t* keys(int head, int position) const {
    return column(keys_, (head * padded(capacity) + position) / kBlock * head_size);
  }
  // The panel that starts at `dimension`, from `position` on.
  uint8_t* values(int head, int dimension, int position) const {
    return column(values_,
                  (head * padded(head_size) + dimension) / kBlock * padded(capacity) + position);
  }
  bool is_quantized() const { return dense != kHalves; }
  float* key_scales(int head) const { return scales_.as<float>() + 2 * head * padded(capacity); }
  float* value_scales(int head) const { return key_scales(head) + padded(capacity); }

  // Applies the Hadamard transform to one head of a quantized cache, which spreads a few outlier
  // dimensions over all of them. Keys, values and queries pass through it, and so do attention's
  // outputs to undo it. Applying it twice multiplies by hadamard_gain().
  void hadamard(float* x) const;
  int hadamard_gain() const { return is_quantized() ? head_size & -head_size : 1; }

  // Calls visit(data, bytes) on each contiguous region that the first `positions` lie in.
  template <class Visit>
  void for_each_region(int positions, const Visit& visit) const {
    const size_t size = kDenseColumnBytes[dense];
    for (int head = 0; head < heads; ++head) {
      visit(keys(head, 0), padded(positions) / kBlock * head_size * size);
      for (int i = 0; i < head_size; i += kBlock) visit(values(head, i, 0), positions * size);
      if (is_quantized())
        for (float* scales : {key_scales(head), value_scales(head)})
          visit(scales, positions * sizeof(float));
    }
  }

  DenseFormat dense = kHalves;
  int length = 0;

 private:
  uint8_t* column(const MappedMemory& memory, size_t index) const {
    return memory.as<uint8_t>() + index * kDenseColumnBytes[dense];
  }
  float quantize_head(float* x) const;
  void store_code(uint8_t* column, int lane, float code) const;

  MappedMemory keys_, values_, scales_;
};

}  // namespace js
