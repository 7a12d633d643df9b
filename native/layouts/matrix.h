// Weights as the kernels read them: in panels of 32 rows, the last padded with zeros.
#pragma once

#include "kernels/kernels.h"
#include "layouts/types.h"

namespace js {

constexpr size_t padded(size_t n) { return (n + kBlock - 1) / kBlock * kBlock; }

// A weight matrix, packed for one kernel set. It does not own its memory.
class Matrix {
 public:
  Matrix(const StoredType& type, int rows, int columns, const Kernels& kernels)
      : type_(&type), kernels_(&kernels), rows_(rows), columns_(columns) {}

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  int panels() const { return int(padded(rows_) / kBlock); }
  size_t stored_bytes() const { return rows_ * type_->stored_row_bytes(columns_); }
  size_t packed_bytes() const { return panels() * panel_bytes(); }
  const uint8_t* panel(int index) const { return data_ + index * panel_bytes(); }
  bool is_quantized() const { return type_->read; }
  // The kernel takes ActivationBlocks if the matrix is quantized, and otherwise floats.
  MatmulKernel kernel() const {
    return (is_quantized() ? kernels_->integer : kernels_->dense)[type_->layout];
  }

  // `memory` is packed_bytes() of zeros, and outlives the matrix.
  void place(uint8_t* memory) { data_ = memory; }
  // `stored` is the whole matrix. Threads may pack different panels at once.
  void pack_panel(int index, const uint8_t* stored) const;
  void read_row(int row, float* out) const;
  // Writes a quantized panel to `out` as kFloats.
  void dequantize_panel(int index, float* out) const {
    kernels_->dequantize[type_->layout](panel(index), columns_, out);
  }

 private:
  size_t units() const { return columns_ / type_->unit(); }
  size_t panel_bytes() const { return kBlock * type_->packed_row_bytes(columns_); }
  uint8_t* cell(int row, int column) const;
  uint8_t* group_start(int row) const;

  const StoredType* type_;
  const Kernels* kernels_;
  int rows_, columns_;
  uint8_t* data_ = nullptr;
};

}  // namespace js
