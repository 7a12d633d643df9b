// What the native tests share: checks that are counted, and seeded random data.
#pragma once

#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#include "kernels/bits.h"
#include "layouts/matrix.h"

inline int passed = 0, failed = 0;

#define CHECK(condition) \
  ((condition) ? ++passed : (std::printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), ++failed))

inline int report() {
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed != 0;
}

inline std::mt19937 generator(1);

inline int random_below(int limit) { return int(generator() % limit); }
inline float random_float(float size) {
  return size * (float(random_below(1 << 24)) * 0x1p-23f - 1);
}

inline std::vector<float> random_floats(size_t count, float size = 1) {
  std::vector<float> values(count);
  for (auto& value : values) value = random_float(size);
  return values;
}

// Stored bytes of any type, whose values are finite. Codes take every bit pattern, or with `fill`
// the one given.
inline std::vector<uint8_t> random_weights(const js::StoredType& type, int rows, int columns,
                                           int fill = -1) {
  std::vector<uint8_t> bytes(rows * type.stored_row_bytes(columns));
  for (auto& byte : bytes) byte = uint8_t(fill < 0 ? generator() : fill);
  // Where the halves of a unit or of a row are: its scale, and any min.
  const int from_end = type.type == JS_Q2_K                           ? 4
                       : type.type == JS_Q3_K || type.type == JS_Q6_K ? 2
                                                                      : 0;
  const int halves = type.read && !type.start_bytes() ? js::kLayouts[type.layout].kinds() : 1;
  const size_t stride = type.start_bytes() ? type.stored_row_bytes(columns) : type.stored_bytes;
  for (size_t at = from_end ? type.stored_bytes - from_end : 0; at < bytes.size(); at += stride) {
    for (int i = 0; i < halves; ++i) {
      const float value = random_float(type.read ? 0.004f : 0.2f);
      const uint16_t half =
          type.type == JS_BF16 ? js::to_bits(value) >> 16 : js::float_to_half(value);
      if (type.type == JS_F32)
        std::memcpy(&bytes[at], &value, 4);
      else
        std::memcpy(&bytes[at + 2 * i], &half, 2);
    }
  }
  return bytes;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || !std::memcmp(a.data(), b.data(), a.size() * sizeof(T)));
}
