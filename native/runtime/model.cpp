#include "runtime/model.h"

#include <algorithm>
#include <cstring>

#include "runtime/error.h"

namespace js {

Model::Model(Plan validated, const Kernels& kernel_set, int threads, int decode_threads)
    : plan(std::move(validated)),
      kernels(kernel_set),
      pool_(threads),
      loaded_(plan.tensors.size()) {
  if (decode_threads != threads) decode_pool_.emplace(decode_threads);
  for (const auto& tensor : plan.tensors) {
    matrices_.emplace_back(*find_type(tensor.type), tensor.rows, tensor.columns, kernels);
    const size_t bytes =
        tensor.rows ? matrices_.back().packed_bytes() : padded(tensor.columns) * sizeof(float);
    offsets_.push_back(offsets_.back() + bytes);
  }
  weights_.reserve(resident_bytes(), true);
}

void Model::load(int32_t tensor, const void* data, size_t bytes) {
  const std::lock_guard<std::mutex> lock(mutex);
  require(tensor >= 0 && size_t(tensor) < loaded_.size(), "the plan has no such tensor");
  require(!loaded_[tensor], "a tensor is loaded twice");
  Matrix& matrix = matrices_[tensor];
  require(bytes == (matrix.rows() ? matrix.stored_bytes() : matrix.columns() * sizeof(float)),
          "a tensor's size does not match its shape");
  uint8_t* memory = weights_.as<uint8_t>() + offsets_[tensor];
  if (!matrix.rows()) std::memcpy(memory, data, bytes);
  matrix.place(memory);
  pool_.run(matrix.panels(),
            [&](int panel, int) { matrix.pack_panel(panel, static_cast<const uint8_t*>(data)); });
  loaded_[tensor] = true;
}

bool Model::is_loaded() const {
  return std::find(loaded_.begin(), loaded_.end(), false) == loaded_.end();
}

const float* Model::vector(int32_t tensor) const {
  if (tensor == JS_NONE) return nullptr;
  return reinterpret_cast<const float*>(weights_.as<uint8_t>() + offsets_[tensor]);
}

}  // namespace js
