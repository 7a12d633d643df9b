#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "layouts/matrix.h"
#include "runtime/memory.h"
#include "runtime/plan.h"
#include "runtime/thread_pool.h"

namespace js {

// A loaded model: a plan, its packed tensors, and the kernels and threads that run it.
class Model {
 public:
  Model(Plan plan, const Kernels& kernels, int threads, int decode_threads);

  void load(int32_t tensor, const void* data, size_t bytes);
  bool is_loaded() const;
  bool is_inherited() const { return pool_.is_inherited(); }
  size_t resident_bytes() const { return offsets_.back(); }

  const Matrix& matrix(int32_t tensor) const { return matrices_[tensor]; }
  // Null for JS_NONE. Zeros follow, up to a multiple of 32.
  const float* vector(int32_t tensor) const;
  ThreadPool& pool_for(int rows) {
    return decode_pool_ && rows <= JS_DECODE_ROWS ? *decode_pool_ : pool_;
  }

  const Plan plan;
  const Kernels& kernels;
  std::mutex mutex;  // held for a run, since a pool takes one job at a time

 private:
  ThreadPool pool_;
  std::optional<ThreadPool> decode_pool_;  // only where its size differs
  std::vector<Matrix> matrices_;           // a vector's entry has no rows
  std::vector<size_t> offsets_{0};
  std::vector<bool> loaded_;
  MappedMemory weights_;
};

}  // namespace js
