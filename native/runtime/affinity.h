// CPU affinity helpers that keep a worker off the caller's CPU. Linux often wakes a worker on the
// CPU of the thread that woke it, and can leave both there for a second while another CPU idles. On
// other systems these do nothing.
#pragma once

#include <sched.h>

namespace js {

#ifdef __linux__
inline int current_cpu() { return sched_getcpu(); }

// Moves this thread off `cpu` if `threads` can each have their own, without pinning it anywhere.
inline void leave_cpu(int cpu, int threads) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) || CPU_COUNT(&allowed) < threads) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
inline int current_cpu() { return -1; }
inline void leave_cpu(int, int) {}
#endif

}  // namespace js
