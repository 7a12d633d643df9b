#pragma once

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace js {

// A work-stealing thread pool, in which the calling thread works too. Each thread owns a range of a
// job's tasks and takes them from the front, so that it streams through memory. Then it steals from
// the back of the others' ranges. The caller waits for tasks, never for workers, so a worker that
// the system has not scheduled delays nothing.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool() { stop(); }

  int threads() const { return int(ranges_.size()); }
  // A forked child has none of the workers. It does every task itself, and must never destroy the
  // pool, which would wait for them.
  bool is_inherited() const { return getpid() != owner_; }

  // Calls work(task, thread) for each task. It must not throw.
  template <class Work>
  void run(int tasks, const Work& work) {
    if (tasks == 1 || threads() == 1) {
      for (int task = 0; task < tasks; ++task) work(task, 0);
    } else if (tasks) {
      dispatch(tasks, {&work, [](const void* context, int task, int thread) {
                         (*static_cast<const Work*>(context))(task, thread);
                       }});
    }
  }

 private:
  // A type-erased reference to the function that runs one task.
  struct Job {
    const void* context;
    void (*call)(const void* context, int task, int thread);
  };

  // The tasks that one thread has left, on a cache line of their own.
  struct alignas(64) TaskRange {
    std::atomic<uint64_t> bounds{0};  // its first task in the low half, and its end in the high one
    bool is_empty() const;
    std::pair<int, int> take(bool front);  // half of what is left
  };

  void dispatch(int tasks, const Job& job);
  void run_tasks(int thread);
  void worker_loop(int thread);
  void stop();

  const pid_t owner_ = getpid();
  std::vector<TaskRange> ranges_;
  // A thread reads job_ only while it holds a task, and job_ changes only while nobody does.
  alignas(64) Job job_{};
  std::atomic<int> callers_cpu_{-1};
  alignas(64) std::atomic<int> unfinished_{0};
  alignas(64) std::atomic<int> sleepers_{0};
  std::atomic<bool> stopping_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace js
