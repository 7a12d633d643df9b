#pragma once

#include <cstddef>
#include <cstdint>

namespace js {

size_t physical_memory();

// An anonymous memory mapping. It starts as zeros, and becomes resident page by page as it is
// written.
class MappedMemory {
 public:
  // Grows to at least `bytes`, losing the contents if it has to. Huge pages suit memory that is
  // filled whole and streamed, since they spare the address translations.
  void reserve(size_t bytes, bool huge_pages = false);

  MappedMemory() = default;
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;
  ~MappedMemory() { release(); }

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void release();

  void* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace js
