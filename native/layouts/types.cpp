// The unpacking function of each stored type. Codes move four at a time, as the bytes of a word.
// The comment above each function lists the type's stored fields, in order.
#include "layouts/types.h"

#include "kernels/bits.h"
#include "layouts/lattices.h"

namespace js {
namespace {

// `bits` bits from bit `shift` of each of the four bytes in word `index`.
uint32_t field(const uint8_t* words, int index, int shift, int bits) {
  return read<uint32_t>(words + 4 * index) >> shift & ((1u << bits) - 1) * 0x01010101u;
}

// Byte i holds columns i and i + 16.
void read_nibbles(const uint8_t* from, uint32_t* codes) {
  for (int c = 0; c < kChunks; ++c) codes[c] = field(from, c % 4, c / 4 * 4, 4);
}

// scale, min if kMin, 32 fifth bits if kFive, nibbles
template <bool kMin, bool kFive>
void read_legacy(const uint8_t* from, UnpackedUnit& unit) {
  unit.scale = read<uint16_t>(from);
  if (kMin) unit.min = read<uint16_t>(from += 2);
  read_nibbles(from + (kFive ? 6 : 2), unit.codes);
  // The product copies each of four bits to the bottom of its own byte.
  for (int c = 0; kFive && c < kChunks; ++c)
    unit.codes[c] |= ((read<uint32_t>(from + 2) >> 4 * c & 15) * 0x00204081u & 0x01010101u) << 4;
}

// scale, 32 bytes
void read_q8(const uint8_t* from, UnpackedUnit& unit) {
  unit.scale = read<uint16_t>(from);
  __builtin_memcpy(unit.codes, from + 2, kBlock);
}

// K-quants subtract their min.
void read_scale_and_min(const uint8_t* from, UnpackedUnit& unit) {
  unit.scale = read<uint16_t>(from);
  unit.min = read<uint16_t>(from + 2) ^ 0x8000;
}

// 32 bytes hold two bits of each of four blocks.
uint32_t two_bits(const uint8_t* from, int c) {
  return field(from, c / 32 * 8 + c % 8, c / 8 % 4 * 2, 2);
}
// 32 bytes hold one bit of each of eight blocks.
uint32_t one_bit(const uint8_t* from, int c) { return field(from, c % 8, c / 8, 1); }

// 16 pairs of 4-bit factors, 64 bytes of codes, scale, min
void read_q2_k(const uint8_t* from, UnpackedUnit& unit) {
  for (int s = 0; s < 16; ++s) unit.factors[0][s] = from[s] & 15, unit.factors[1][s] = from[s] >> 4;
  for (int c = 0; c < 64; ++c) unit.codes[c] = two_bits(from + 16, c);
  read_scale_and_min(from + 80, unit);
}

// 32 bytes of third bits, 64 of low ones, 16 6-bit factors as nibbles and then pairs of bits, scale
void read_q3_k(const uint8_t* from, UnpackedUnit& unit) {
  for (int c = 0; c < 64; ++c) unit.codes[c] = two_bits(from + 32, c) | one_bit(from, c) << 2;
  for (int s = 0; s < 16; ++s)
    unit.factors[0][s] = int8_t(
        ((from[96 + s % 8] >> s / 8 * 4 & 15) | (from[104 + s % 4] >> s / 4 * 2 & 3) << 4) - 32);
  unit.scale = read<uint16_t>(from + 108);
}

// scale, min, 12 bytes of 6-bit factors, 32 of fifth bits if kFive, 32 of nibbles for each two
// blocks. The last four factors of each kind keep their top bits above the first four.
template <bool kFive>
void read_q4_k(const uint8_t* from, UnpackedUnit& unit) {
  read_scale_and_min(from, unit);
  for (int which = 0; which < 2; ++which) {
    for (int s = 0; s < 4; ++s) {
      const uint8_t shared = from[4 + 4 * which + s];
      unit.factors[which][s] = shared & 63;
      unit.factors[which][s + 4] = int8_t((from[12 + s] >> 4 * which & 15) | shared >> 6 << 4);
    }
  }
  for (int c = 0; c < 64; ++c)
    unit.codes[c] = field(from + (kFive ? 48 : 16), c / 16 * 8 + c % 8, c / 8 % 2 * 4, 4) |
                    (kFive ? one_bit(from + 16, c) << 4 : 0);
}

// 64 bytes of nibbles for each four blocks, 64 bytes of high bits, 16 factors, scale
void read_q6_k(const uint8_t* from, UnpackedUnit& unit) {
  for (int c = 0; c < 64; ++c)
    unit.codes[c] = field(from, c / 32 * 16 + c % 16, c / 16 % 2 * 4, 4) | two_bits(from + 128, c)
                                                                               << 4;
  __builtin_memcpy(unit.factors[0], from + 192, 16);
  unit.scale = read<uint16_t>(from + 208);
}

// scale, 8 6-bit factors as pairs of high bits and then nibbles, 16 bytes of nibbles for each block
void read_iq4_xs(const uint8_t* from, UnpackedUnit& unit) {
  unit.scale = read<uint16_t>(from);
  for (int b = 0; b < 8; ++b) {
    const int high = read<uint16_t>(from + 2) >> 2 * b & 3, low = from[4 + b / 2] >> b % 2 * 4 & 15;
    unit.factors[0][b] = int8_t((high << 4 | low) - 32);
    read_nibbles(from + 8 + 16 * b, unit.codes + b * kChunks);
  }
}

// Four coordinates of `bits` bits, as bytes.
uint32_t spread(uint32_t point, int bits) {
  uint32_t codes = 0;
  for (int i = 0; i < 4; ++i) codes |= (point >> bits * i & ((1u << bits) - 1)) << 8 * i;
  return codes;
}

// A lattice type has a word for each block: seven signs for each eight columns, where the eighth
// makes their number even, and then four bits f for a factor of 2f + 1.
void read_signs(uint32_t word, int b, int sign_bit, UnpackedUnit& unit) {
  unit.factors[0][b] = int8_t(2 * (word >> 28) + 1);
  for (int c = 0; c < kChunks; ++c) {
    const uint32_t seven = word >> c / 2 * 7 & 127, signs = seven | __builtin_parity(seven) << 7;
    unit.codes[b * kChunks + c] |= spread(signs >> c % 2 * 4, 1) << sign_bit;
  }
}

// scale, and for each block 4 points and a word of signs
void read_iq2_xxs(const uint8_t* from, UnpackedUnit& unit) {
  unit.scale = read<uint16_t>(from);
  for (int c = 0; c < 64; ++c)
    unit.codes[c] = spread(kIq2Lattice[from[2 + c / 8 * 8 + c % 8 / 2]] >> c % 2 * 8, 2);
  for (int b = 0; b < 8; ++b) read_signs(read<uint32_t>(from + 6 + 8 * b), b, 2, unit);
}

// scale, 64 points, 8 words of signs
void read_iq3_xxs(const uint8_t* from, UnpackedUnit& unit) {
  unit.scale = read<uint16_t>(from);
  for (int c = 0; c < 64; ++c) unit.codes[c] = spread(kIq3Lattice[from[2 + c]], 3);
  for (int b = 0; b < 8; ++b) read_signs(read<uint32_t>(from + 66 + 4 * b), b, 3, unit);
}

// a factor of the row's scale, one for the min if kMin, 16 bytes of nibbles for each of two blocks
template <bool kMin>
void read_pair(const uint8_t* from, UnpackedUnit& unit) {
  unit.factors[0][0] = int8_t(*from++);
  if (kMin) unit.factors[1][0] = int8_t(*from++);
  for (int b = 0; b < 2; ++b) read_nibbles(from + 16 * b, unit.codes + b * kChunks);
}

// nibbles, then 8 bytes, of which byte i holds the high bits of columns i, i + 8, i + 16 and i + 24
void read_fp6(const uint8_t* from, UnpackedUnit& unit) {
  read_nibbles(from, unit.codes);
  for (int c = 0; c < kChunks; ++c) {
    const uint32_t codes = unit.codes[c] | field(from + 16, c % 2, c / 2 * 2, 2) << 4;
    // Adding 31 carries into the sign of all but zero, which must lose its own.
    const uint32_t sizes = codes & 0x1f1f1f1fu;
    unit.codes[c] = sizes | (codes & (sizes + 0x1f1f1f1fu) & 0x20202020u);
  }
}

constexpr StoredType kTypes[] = {
    {JS_F32, 4, kFloats, nullptr},
    {JS_F16, 2, kHalves, nullptr},
    {JS_BF16, 2, kFloats, nullptr},
    {JS_Q4_0, 18, k4, read_legacy<false, false>},
    {JS_Q4_1, 20, k4Min, read_legacy<true, false>},
    {JS_Q5_0, 22, k5, read_legacy<false, true>},
    {JS_Q5_1, 24, k5Min, read_legacy<true, true>},
    {JS_Q8_0, 34, k8, read_q8},
    {JS_Q2_K, 84, k2K, read_q2_k},
    {JS_Q3_K, 110, k3K, read_q3_k},
    {JS_Q4_K, 144, k4K, read_q4_k<false>},
    {JS_Q5_K, 176, k5K, read_q4_k<true>},
    {JS_Q6_K, 210, k6K, read_q6_k},
    {JS_IQ4_NL, 18, k4Table, read_legacy<false, false>},
    {JS_IQ4_XS, 136, k4TableK, read_iq4_xs},
    {JS_IQ2_XXS, 66, k3Lattice, read_iq2_xxs},
    {JS_IQ3_XXS, 98, k4Lattice, read_iq3_xxs},
    {JS_NF4, 33, k4Normal, read_pair<false>},
    {JS_W4A8, 34, k4MinPair, read_pair<true>},
    {JS_FP6, 24, k6Float, read_fp6},
};

}  // namespace

const StoredType* find_type(int32_t type) {
  for (const auto& known : kTypes)
    if (int32_t(known.type) == type) return &known;
  return nullptr;
}

}  // namespace js
