#include "runtime/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

namespace js {

// AddressSanitizer guards the heap, but not mapped pages.
#ifdef JS_SANITIZE
constexpr bool kOnHeap = true;
#else
constexpr bool kOnHeap = false;
#endif

size_t physical_memory() { return size_t(sysconf(_SC_PHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE)); }

void MappedMemory::reserve(size_t bytes, [[maybe_unused]] bool huge_pages) {
  if (bytes <= bytes_) return;
  if (bytes > physical_memory()) throw std::bad_alloc();
  release();
  void* data = kOnHeap
                   ? std::calloc(bytes, 1)
                   : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (!data || data == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (!kOnHeap) madvise(data, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  data_ = data;
  bytes_ = bytes;
}

void MappedMemory::release() {
  if (kOnHeap)
    std::free(data_);
  else if (data_)
    munmap(data_, bytes_);
  data_ = nullptr;
  bytes_ = 0;
}

}  // namespace js
