#include "runtime/session.h"

#include "runtime/error.h"

namespace js {

Session::Session(Model& owner, int context, int cache_bits)
    : model(owner), caches(model.plan.caches.size()), buffers(model.plan.buffers.size()) {
  require(model.is_loaded(), "a tensor of the model was never loaded");
  require(context > 0 && context <= JS_MAX_WIDTH, "the context is empty, or too long");
  require(cache_bits == 16 || cache_bits == 8 || cache_bits == 4, "a cache has 16, 8 or 4 bits");
  const DenseFormat dense = cache_bits == 16 ? kHalves : cache_bits == 8 ? kBytes : kNibbles;
  for (size_t i = 0; i < caches.size(); ++i)
    caches[i].reserve(model.plan.caches[i], context, dense);
  // Pages are taken only as they fill, so the system would grant a context that can never fit.
  size_t bytes = 0;
  for (const auto& cache : caches)
    cache.for_each_region(cache.capacity, [&](void*, size_t size) { bytes += size; });
  require(bytes <= physical_memory(), "its caches would be larger than this machine's memory");
}

size_t Session::saved_bytes(int length) const {
  size_t total = 0;
  for (const auto& cache : caches) {
    require(length >= 0 && length <= cache.capacity, "the state is longer than the context");
    cache.for_each_region(length, [&](const void*, size_t size) { total += size; });
  }
  return total;
}

int64_t Session::save(int length, void* data, size_t bytes) const {
  const std::lock_guard<std::mutex> lock(model.mutex);
  if (!data) return int64_t(saved_bytes(length));
  require(bytes == saved_bytes(length), "the state does not fit its array");
  auto* to = static_cast<uint8_t*>(data);
  for (const auto& cache : caches) {
    require(length <= cache.length, "the sequence is shorter than that");
    cache.for_each_region(length, [&](const void* from, size_t size) {
      std::memcpy(to, from, size);
      to += size;
    });
  }
  return int64_t(bytes);
}

int64_t Session::restore(int length, const void* data, size_t bytes) {
  const std::lock_guard<std::mutex> lock(model.mutex);
  require(data && bytes == saved_bytes(length), "the state has the wrong size");
  const auto* from = static_cast<const uint8_t*>(data);
  for (auto& cache : caches) {
    cache.for_each_region(cache.length = length, [&](void* to, size_t size) {
      std::memcpy(to, from, size);
      from += size;
    });
  }
  return int64_t(bytes);
}

}  // namespace js
