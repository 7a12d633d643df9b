// The integer layouts that kernels read. One kernel template per instruction set serves them all.
//
// A weight is scale * level(code) + min, where `span` columns are summed under one scale and min. A
// panel of 32 rows is [32 / group] groups. A group is a start and then its units:
//
//   scales      the start   a unit's header   then this many blocks of 32 columns
//   kByBlock                halves            1
//   kNested                 halves            8, each led by factors for each of its spans
//   kByRow      halves                        1
//   kByPair     halves      factors           2
//
//   halves      half scale[group], and if `mins`, half min[group]
//   factors     int8 scale[spans][group], and if `mins`, int8 min[spans][group]: times the halves
//   a block     `bits` vectors of [group][4 bytes]: the codes
//
// Codes are cut into a low and a high plane of 1, 2, 4 or 8 bits. A plane of b bits is b vectors,
// and holds columns 4c to 4c + 3 in vector c % b, at bit c / b * b of each byte.
#pragma once

#include <cstddef>
#include <cstdint>

namespace js {

// Values in a quantized block, outputs in a panel, and partial sums in a reduction.
constexpr int kBlock = 32;
constexpr int kChunks = kBlock / 4;

// kE2M3 is eight times a float of a sign, two bits of exponent and three of mantissa.
enum Codes { kUnsigned, kSigned, kTable, kE2M3 };
enum Scales { kByBlock, kNested, kByRow, kByPair };

// How the weights of one quantized layout are coded and scaled, and the sizes that follow.
struct Layout {
  int bits;
  Codes codes;
  int zero;
  bool mins;
  Scales scales;
  int span;
  const int8_t* levels = nullptr;  // of kTable
  float gain = 1;                  // a power of two, by which the halves are multiplied

  constexpr int level(uint8_t code) const {
    if (codes == kTable) return levels[code];
    if (codes != kE2M3) return int8_t(code) - zero;
    const int exponent = code >> 3 & 3, mantissa = code & 7;
    return (code & 32 ? -1 : 1) * (exponent ? (8 + mantissa) << (exponent - 1) : mantissa);
  }

  constexpr int low_bits() const { return bits == 8 ? 8 : bits >= 4 ? 4 : 2; }
  constexpr int high_bits() const { return bits - low_bits(); }
  constexpr int blocks() const { return scales == kNested ? 8 : scales == kByPair ? 2 : 1; }
  constexpr int kinds() const { return mins ? 2 : 1; }  // of halves, and of factors
  constexpr bool has_factors() const { return blocks() > 1; }
  // Sizes for one row.
  constexpr int start_bytes() const { return scales >= kByRow ? 2 * kinds() : 0; }
  constexpr int header_bytes() const {
    return scales == kByRow ? 0 : scales == kByPair ? kinds() : 2 * kinds();
  }
  constexpr int factor_bytes() const { return scales == kNested ? kBlock / span * kinds() : 0; }
  constexpr int block_bytes() const { return factor_bytes() + 4 * bits; }
  constexpr int unit_bytes() const { return header_bytes() + blocks() * block_bytes(); }
  constexpr size_t row_bytes(size_t units) const { return start_bytes() + units * unit_bytes(); }
  // An activation block carries the sum for this one zero as an integer, which costs no operation.
  constexpr bool takes_offset() const { return zero == 8; }
};

enum LayoutIndex {
  k4,
  k4Min,
  k5,
  k5Min,
  k8,
  k4Table,
  k2K,
  k3K,
  k4K,
  k5K,
  k6K,
  k4TableK,
  k3Lattice,
  k4Lattice,
  k4Normal,
  k4MinPair,
  k6Float,
  kLayoutCount
};

// clang-format off
// The levels of GGUF's IQ4 types, and NF4's times 127.
constexpr int8_t kIq4Levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
constexpr int8_t kNormalLevels[16] = {-127, -88, -67, -50, -36, -23, -12, 0, 10, 20, 31, 43, 56, 71, 92, 127};
// The coordinates of the lattices of IQ2_XXS and IQ3_XXS, with the sign in the top bit of a code.
constexpr int8_t kIq2Levels[16] = {8, 25, 43, 0, -8, -25, -43, 0};
constexpr int8_t kIq3Levels[16] = {4, 12, 20, 28, 36, 44, 52, 62, -4, -12, -20, -28, -36, -44, -52, -62};

constexpr Layout kLayouts[kLayoutCount] = {
    // bits, codes, zero, mins, scales, span, levels, gain
    {4, kUnsigned,  8, false, kByBlock, 32},
    {4, kUnsigned,  0, true,  kByBlock, 32},
    {5, kUnsigned, 16, false, kByBlock, 32},
    {5, kUnsigned,  0, true,  kByBlock, 32},
    {8, kSigned,    0, false, kByBlock, 32},
    {4, kTable,     0, false, kByBlock, 32, kIq4Levels},
    {2, kUnsigned,  0, true,  kNested,  16},
    {3, kUnsigned,  4, false, kNested,  16},
    {4, kUnsigned,  0, true,  kNested,  32},
    {5, kUnsigned,  0, true,  kNested,  32},
    {6, kUnsigned, 32, false, kNested,  16},
    {4, kTable,     0, false, kNested,  32, kIq4Levels},
    {3, kTable,     0, false, kNested,  32, kIq2Levels, 0.125f},
    {4, kTable,     0, false, kNested,  32, kIq3Levels, 0.25f},
    {4, kTable,     0, false, kByPair,  32, kNormalLevels},
    {4, kUnsigned,  0, true,  kByPair,  32},
    {6, kE2M3,      0, false, kByRow,   32},
};
// clang-format on

// The element formats of dense panels, which multiply floats. A dense panel is
// [column][32 rows]. Two nibbles of a byte are 16 rows apart.
enum DenseFormat { kFloats, kHalves, kBytes, kNibbles, kDenseCount };
constexpr int kDenseColumnBytes[kDenseCount] = {128, 64, 32, 16};

}  // namespace js
