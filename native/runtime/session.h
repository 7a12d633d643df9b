#pragma once

#include <vector>

#include "runtime/buffer.h"
#include "runtime/kv_cache.h"
#include "runtime/model.h"

namespace js {

// One sequence's KV caches, with working buffers. A run of several sessions uses the buffers of the
// first.
class Session {
 public:
  Session(Model& model, int context, int cache_bits);

  int64_t save(int length, void* data, size_t bytes) const;
  int64_t restore(int length, const void* data, size_t bytes);

  Model& model;
  std::vector<KvCache> caches;
  std::vector<Buffer> buffers;
  MappedMemory scratch;

 private:
  size_t saved_bytes(int length) const;
};

}  // namespace js
