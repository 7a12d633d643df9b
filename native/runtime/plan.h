#pragma once

#include <vector>

#include "jumpseat.h"

namespace js {

inline bool is_matmul(const js_op& op) { return op.code == JS_PRODUCT || op.code == JS_ADAPTED; }

// A parsed and validated plan. Its indices, widths and forms agree, so operations need not check
// them.
struct Plan {
  Plan(const void* data, size_t bytes);

  std::vector<js_tensor> tensors;
  std::vector<js_buffer> buffers;
  std::vector<js_cache> caches;
  std::vector<js_op> ops;
  std::vector<js_program> programs;
};

}  // namespace js
