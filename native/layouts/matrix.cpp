// Packing: from the stored bytes of a matrix to the panels that kernels read.
#include "layouts/matrix.h"

#include <algorithm>
#include <cstring>

#include "kernels/bits.h"

namespace js {
namespace {

// Writes and reads one row of a packed group, in the layout that layouts/layout.h describes.
class RowPacker {
 public:
  RowPacker(const Layout& layout, Interleave interleave, int row)
      : layout_(layout), group_(interleave.group), slot_(row % group_) {
    for (int c = 0; c < kChunks; ++c) {
      const bool deep = interleave.depth == 8;
      const int vector = deep ? c / 2 * 2 + slot_ / 2 % 2 : c;
      const int lane = deep ? slot_ / 4 * 4 + slot_ % 2 * 2 + c % 2 : slot_;
      const auto in_plane = [&](int first, int bits, int code_bit) -> PlaneField {
        if (!bits) return {};
        return {group_ * layout.factor_bytes() + 4 * ((first + vector % bits) * group_ + lane),
                vector / bits * bits, code_bit, ((1u << bits) - 1) * 0x01010101u};
      };
      fields_[0][c] = in_plane(0, layout.low_bits(), 0);
      fields_[1][c] = in_plane(layout.low_bits(), layout.high_bits(), layout.low_bits());
    }
  }

  void write(const UnpackedUnit& unit, size_t index, uint8_t* group) const {
    for (int which = 0; which < layout_.kinds(); ++which)
      std::memcpy(group + half(index, which), which ? &unit.min : &unit.scale, 2);
    for (int b = 0; b < layout_.blocks(); ++b) {
      uint8_t* start = group + block(index, b);
      const int first = layout_.scales == kNested ? b * spans() : 0;
      for (int which = 0; layout_.has_factors() && which < layout_.kinds(); ++which)
        for (int span = 0; span < spans(); ++span)
          group[factor(index, b, which, span)] = uint8_t(unit.factors[which][first + span]);
      for (int plane = 0; plane < (layout_.high_bits() ? 2 : 1); ++plane) {
        for (int c = 0; c < kChunks; ++c) {
          const PlaneField f = fields_[plane][c];
          const uint32_t bits = (unit.codes[b * kChunks + c] >> f.code_bit & f.mask)
                                << f.packed_bit;
          const uint32_t word = read<uint32_t>(start + f.offset) | bits;
          std::memcpy(start + f.offset, &word, 4);
        }
      }
    }
  }

  void read_values(const uint8_t* group, size_t index, float* out) const {
    for (int b = 0; b < layout_.blocks(); ++b) {
      const uint8_t* start = group + block(index, b);
      for (int c = 0; c < kChunks; ++c) {
        const auto scaled = [&](int which) {
          const float half_scale =
              half_to_float(read<uint16_t>(group + half(index, which))) * layout_.gain;
          if (!layout_.has_factors()) return half_scale;
          return half_scale * int8_t(group[factor(index, b, which, 4 * c / layout_.span)]);
        };
        const float scale = scaled(0), min = layout_.mins ? scaled(1) : 0;
        uint32_t word = 0;
        for (const PlaneField& f : {fields_[0][c], fields_[1][c]})
          word |= (read<uint32_t>(start + f.offset) >> f.packed_bit & f.mask) << f.code_bit;
        for (int i = 0; i < 4; ++i, word >>= 8) *out++ = scale * layout_.level(uint8_t(word)) + min;
      }
    }
  }

 private:
  // The position of the bits that one plane holds of a chunk's four codes.
  struct PlaneField {
    int offset, packed_bit, code_bit;
    uint32_t mask;
  };

  int spans() const { return kBlock / layout_.span; }
  // Offsets in the group, for unit `index` and its block `b`.
  size_t header(size_t index) const { return group_ * layout_.row_bytes(index); }
  size_t block(size_t index, int b) const {
    return header(index) + group_ * (layout_.header_bytes() + b * layout_.block_bytes());
  }
  size_t half(size_t index, int which) const {
    return (layout_.start_bytes() ? 0 : header(index)) + 2 * (which * group_ + slot_);
  }
  size_t factor(size_t index, int b, int which, int span) const {
    return (layout_.scales == kNested ? block(index, b) : header(index)) +
           (which * spans() + span) * group_ + slot_;
  }

  const Layout layout_;
  const int group_, slot_;
  PlaneField fields_[2][kChunks];
};

}  // namespace

uint8_t* Matrix::group_start(int row) const {
  return data_ + (row - row % kernels_->interleave.group) * type_->packed_row_bytes(columns_);
}

uint8_t* Matrix::cell(int row, int column) const {
  return data_ + (size_t(row - row % kBlock) * columns_ + size_t(column) * kBlock + row % kBlock) *
                     type_->packed_row_bytes(1);
}

void Matrix::pack_panel(int index, const uint8_t* stored) const {
  const int size = type_->stored_bytes;
  stored += size_t(index) * kBlock * type_->stored_row_bytes(columns_);
  for (int row = index * kBlock; row < std::min(rows_, (index + 1) * kBlock); ++row) {
    if (type_->read) {
      const RowPacker packer(kLayouts[type_->layout], kernels_->interleave, row);
      uint8_t* group = group_start(row);
      UnpackedUnit unit;
      if (type_->start_bytes()) unit.scale = unit.min = read<uint16_t>(stored);
      stored += type_->start_bytes();
      for (size_t at = 0, end = units(); at < end; ++at, stored += size) {
        type_->read(stored, unit);
        packer.write(unit, at, group);
      }
    } else {
      // A BF16 is the upper half of a float, which on a little-endian CPU is the later one.
      const int packed = int(type_->packed_row_bytes(1));
      uint8_t* to = cell(row, 0) + packed - size;
      for (int column = 0; column < columns_; ++column, stored += size, to += kBlock * packed)
        size == 2 ? std::memcpy(to, stored, 2) : std::memcpy(to, stored, 4);
    }
  }
}

void Matrix::read_row(int row, float* out) const {
  if (type_->read) {
    const RowPacker packer(kLayouts[type_->layout], kernels_->interleave, row);
    for (size_t unit = 0; unit < units(); ++unit)
      packer.read_values(group_start(row), unit, out + unit * type_->unit());
    return;
  }
  for (int column = 0; column < columns_; ++column) {
    const uint8_t* from = cell(row, column);
    out[column] =
        type_->layout == kHalves ? half_to_float(read<uint16_t>(from)) : read<float>(from);
  }
}

}  // namespace js
