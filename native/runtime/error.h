// Argument checks. The C interface turns their exceptions into js_error().
#pragma once

#include <stdexcept>

namespace js {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace js
