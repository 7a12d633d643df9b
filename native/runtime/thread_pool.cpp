#include "runtime/thread_pool.h"

#include <chrono>

#include "runtime/affinity.h"
#include "runtime/portable_math.h"

namespace js {
namespace {

// Long enough to bridge the caller's work between two tokens.
constexpr std::chrono::microseconds kSpinTime{500};

// Spins briefly until the condition holds. If it does not, yields the CPU and returns false.
template <class Condition>
bool spin_until(const Condition& condition) {
  for (int spins = 0; spins < 512; ++spins) {
    if (condition()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("isb");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(int threads) : ranges_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread)
      workers_.emplace_back(&ThreadPool::worker_loop, this, thread);
  } catch (...) {
    stop();
    throw;
  }
}

void ThreadPool::stop() {
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (auto& worker : workers_) worker.join();
}

bool ThreadPool::TaskRange::is_empty() const {
  const uint64_t now = bounds;
  return uint32_t(now) == now >> 32;
}

std::pair<int, int> ThreadPool::TaskRange::take(bool front) {
  uint64_t now = bounds.load(std::memory_order_relaxed), count;
  do {
    count = ((now >> 32) - uint32_t(now) + 1) / 2;
  } while (count && !bounds.compare_exchange_weak(now, front ? now + count : now - (count << 32),
                                                  std::memory_order_acquire));
  const uint64_t begin = front ? uint32_t(now) : (now >> 32) - count;
  return {int(begin), int(begin + count)};
}

void ThreadPool::dispatch(int tasks, const Job& job) {
  job_ = job;
  callers_cpu_.store(current_cpu(), std::memory_order_relaxed);
  unfinished_.store(tasks, std::memory_order_relaxed);
  // The caller starts first, so it gets any odd task.
  const auto edge = [&](int thread) {
    return (uint64_t(tasks) * thread + threads() - 1) / threads();
  };
  for (int thread = threads(); thread--;)
    ranges_[thread].bounds = edge(thread) | edge(thread + 1) << 32;
  if (sleepers_ > 0 && !is_inherited()) {
    const std::lock_guard<std::mutex> lock(mutex_);
    wake_.notify_all();
  }
  run_tasks(0);
  while (!spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
  }
}

void ThreadPool::run_tasks(int thread) {
  int done = 0;
  for (int other = 0; other < threads(); ++other) {
    TaskRange& range = ranges_[(thread + other) % threads()];
    for (;;) {
      const auto [begin, end] = range.take(other == 0);
      if (begin == end) break;
      for (int task = begin; task < end; ++task, ++done) job_.call(job_.context, task, thread);
    }
  }
  if (done) unfinished_.fetch_sub(done, std::memory_order_release);
}

void ThreadPool::worker_loop(int thread) {
  const FloatEnvironmentGuard float_environment;
  const auto should_wake = [&] { return !ranges_[thread].is_empty() || stopping_; };
  while (!stopping_) {
    const int cpu = current_cpu();
    if (cpu >= 0 && cpu == callers_cpu_.load(std::memory_order_relaxed)) leave_cpu(cpu, threads());
    run_tasks(thread);
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (!spin_until(should_wake)) {
      if (std::chrono::steady_clock::now() < deadline) continue;
      std::unique_lock<std::mutex> lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, should_wake);
      --sleepers_;
      break;
    }
  }
}

}  // namespace js
