#pragma once

#include <vector>

#include "runtime/kv_cache.h"
#include "runtime/plan.h"

namespace js {

// Shape inference for one batch: how many rows each operation handles, and the memory that this
// takes. The constructor checks everything that depends on the batch, so operations need not.
class BatchShapes {
 public:
  BatchShapes(const Plan& plan, const js_program& program, const js_batch& batch,
              const std::vector<KvCache>& caches);

  // The rows that one operation reads and writes.
  struct RowCounts {
    int input, output;
  };
  std::vector<RowCounts> steps;
  std::vector<int> buffer_rows;  // the most that each buffer holds
  size_t scratch = 0;            // floats, for each thread
  int result_rows = 0;

 private:
  int rows_in(int32_t buffer) const;
  int rows_written(const js_op& op, int input);
  int embedded_rows(const js_op& op) const;
  int cached_rows(const js_op& op, int input);

  const Plan& plan_;
  const js_batch& batch_;
  const std::vector<KvCache>& caches_;
  std::vector<int> rows_, lengths_;  // of buffers and of caches, so far in the run
};

}  // namespace js
