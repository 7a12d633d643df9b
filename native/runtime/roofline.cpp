#include "runtime/roofline.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "runtime/memory.h"
#include "runtime/thread_pool.h"

namespace js {
namespace {

// The best rate of several tries, since a limit is what the machine does when nothing interferes.
template <class Work>
double best_rate(ThreadPool& pool, int tasks, const Work& work) {
  double best = 0;
  for (int trial = 0; trial < 10; ++trial) {
    std::atomic<int64_t> done{0};
    const auto start = std::chrono::steady_clock::now();
    pool.run(tasks, [&](int task, int) { done += work(task); });
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, double(done) / seconds.count());
  }
  return best;
}

}  // namespace

js_limits measure_limits(const Kernels& kernels, int threads) {
  constexpr size_t kChunkBytes = 1 << 20, kChunkCount = 256;  // about the size of a small model
  MappedMemory memory;
  memory.reserve(kChunkBytes * kChunkCount, true);
  std::memset(memory.as<void>(), 1, kChunkBytes * kChunkCount);
  ThreadPool pool(threads);
  const auto read = [&](int chunk) {
    kernels.read_memory(memory.as<uint8_t>() + chunk * kChunkBytes, kChunkBytes);
    return int64_t(kChunkBytes);
  };
  const auto multiply = [&](int) { return kernels.multiply_in_registers(20000); };
  return {best_rate(pool, kChunkCount, read), best_rate(pool, 64 * threads, multiply)};
}

}  // namespace js
