// The operations of a plan, and the context in which each runs.
#pragma once

#include <algorithm>

#include "runtime/buffer.h"
#include "runtime/kv_cache.h"
#include "runtime/model.h"

namespace js {

// Everything that one operation of one run reads and writes, already allocated and checked.
struct OpContext {
  const js_op& op;
  const js_batch& batch;
  const Model& model;
  ThreadPool& pool;
  BufferView input, values, rotations, output;
  KvCache* cache;
  int input_rows, rows;  // `rows` is what it writes
  float* scratch;
  size_t scratch_stride;

  // Calls work(task, scratch) for each task, on all threads.
  template <class Work>
  void parallel_for(int tasks, const Work& work) const {
    pool.run(tasks, [&](int task, int thread) { work(task, scratch + thread * scratch_stride); });
  }

  // Calls work(row, scratch) for each row. A task takes several, since one costs too little.
  template <class Work>
  void for_each_row(const Work& work) const {
    constexpr int kRowsPerTask = 8;
    parallel_for((rows + kRowsPerTask - 1) / kRowsPerTask, [&](int task, float* own_scratch) {
      for (int row = task * kRowsPerTask; row < std::min(rows, (task + 1) * kRowsPerTask); ++row)
        work(row, own_scratch);
    });
  }

  // Writes part of an output row from `from`, which it may change.
  void emit(int row, int column, float* from, int count) const {
    if (op.accumulate) {
      const float* held = output.floats(row) + column;
      for (int i = 0; i < count; ++i) from[i] += held[i];
    }
    output.write(model.kernels, row, column, from, count);
  }
};

// row_ops.cpp: each needs scratch for one row of its input or output.
void embed(const OpContext& ctx);
void copy_features(const OpContext& ctx);
void im2col(const OpContext& ctx);
void norm(const OpContext& ctx);
void rope_table(const OpContext& ctx);
void select_rows(const OpContext& ctx);
void log_prob(const OpContext& ctx);
void quantize_rows(const OpContext& ctx);

// matmul.cpp
void matmul(const OpContext& ctx);
size_t matmul_scratch(const Plan& plan, const js_op& op);

// attention.cpp
void store_kv(const OpContext& ctx);
void attention(const OpContext& ctx);
size_t attention_scratch(const KvCache& cache, int query_width, int length);

}  // namespace js
