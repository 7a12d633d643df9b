// The buffers that hold activations between operations.
#pragma once

#include <cstring>

#include "layouts/matrix.h"
#include "runtime/memory.h"

namespace js {

// A non-owning view of a buffer's rows, which are floats, int8 blocks, or both.
class BufferView {
 public:
  BufferView() = default;
  BufferView(const js_buffer& shape, float* floats, ActivationBlock* blocks, int first)
      : shape_(shape), floats_(floats), blocks_(blocks), first_(first) {}

  int width() const { return shape_.width; }  // 0 where an operation names no buffer
  size_t stride() const { return padded(width()); }
  float* floats(int row) const { return floats_ + (first_ + row) * stride(); }
  ActivationBlock* blocks(int row) const { return blocks_ + (first_ + row) * stride() / kBlock; }

  // Every operation writes through here, which fuses quantizing into whatever came before it.
  void write(const Kernels& kernels, int row, int column, const float* values, int count) const {
    if (shape_.forms & JS_FLOAT) std::memcpy(floats(row) + column, values, count * sizeof(float));
    if (shape_.forms & JS_INT8)
      kernels.quantize(values, count / kBlock, blocks(row) + column / kBlock);
  }

 private:
  js_buffer shape_{};
  float* floats_ = nullptr;
  ActivationBlock* blocks_ = nullptr;
  int first_ = 0;
};

// The memory of one buffer of the plan, in each form that its readers need.
class Buffer {
 public:
  void reserve(const js_buffer& shape, int rows) {
    shape_ = shape;
    const size_t values = rows * padded(shape.width);
    if (shape.forms & JS_FLOAT) floats_.reserve(values * sizeof(float));
    if (shape.forms & JS_INT8) blocks_.reserve(values / kBlock * sizeof(ActivationBlock));
  }

  BufferView view_from(int row) const {
    return {shape_, floats_.as<float>(), blocks_.as<ActivationBlock>(), row};
  }

 private:
  js_buffer shape_{};
  MappedMemory floats_, blocks_;
};

}  // namespace js
