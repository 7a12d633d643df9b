// Stored types: the tensor types of GGUF. Each quantized one has a layout, and a function that
// unpacks one unit, which is a block or super-block of the file.
#pragma once

#include "jumpseat.h"
#include "layouts/layout.h"

namespace js {

// One unit of one row, unpacked from its stored bytes and not yet packed for the kernels.
struct UnpackedUnit {
  uint16_t scale, min;          // halves
  int8_t factors[2][16];        // of the scale and of the min, for each span that has its own
  uint32_t codes[8 * kChunks];  // a byte for each column
};

// A tensor type of GGUF: its size in the file, its packed layout and how to unpack it.
struct StoredType {
  js_type type;
  int stored_bytes;  // of one unit
  int layout;        // a LayoutIndex, or without `read` a DenseFormat
  void (*read)(const uint8_t* stored, UnpackedUnit& unit);

  int unit() const { return read ? kBlock * kLayouts[layout].blocks() : 1; }  // in columns
  // If the layout has halves for a whole row, a stored row starts with one half, which serves as
  // both the scale and the min.
  int start_bytes() const { return read && kLayouts[layout].start_bytes() ? 2 : 0; }
  size_t stored_row_bytes(size_t columns) const {
    return start_bytes() + columns / unit() * stored_bytes;
  }
  size_t packed_row_bytes(size_t columns) const {
    return read ? kLayouts[layout].row_bytes(columns / unit())
                : columns * kDenseColumnBytes[layout] / kBlock;
  }
};

// Null for a type that has no layout.
const StoredType* find_type(int32_t type);

}  // namespace js
