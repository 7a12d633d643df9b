// A model and some runs of it, as tests/support/recording.py writes them. Every part is a 64-bit
// length and that many bytes: the plan, each tensor, the cache bits, then five parts for each run.
#pragma once

#include <cstring>
#include <fstream>
#include <iterator>
#include <memory>
#include <vector>

#include "jumpseat.h"

// The Python side packs these by hand.
static_assert(sizeof(js_plan) == 24 && sizeof(js_tensor) == 12 && sizeof(js_buffer) == 8 &&
              sizeof(js_cache) == 20 && sizeof(js_op) == 52 && sizeof(js_program) == 12 &&
              sizeof(js_batch) == 48);

// A recording, read from its file and ready to replay.
struct Recording {
  using Bytes = std::vector<char>;

  explicit Recording(const char* path) {
    std::ifstream file(path, std::ios::binary);
    for (uint64_t size; file.read(reinterpret_cast<char*>(&size), sizeof size);)
      file.read(parts.emplace_back(size).data(), std::streamsize(size));
    tensors = reinterpret_cast<const js_plan*>(parts.at(0).data())->tensors;
  }

  // Appends the result of each run to `results`, and returns false at the first call that fails.
  bool play(const char* kernels, int threads, std::vector<float>& results) const {
    const std::unique_ptr<js_model, void (*)(js_model*)> model(
        js_model_new(parts[0].data(), parts[0].size(), kernels, threads, 1), js_model_free);
    if (!model) return false;
    for (int i = 0; i < tensors; ++i)
      if (js_model_load(model.get(), i, parts[1 + i].data(), parts[1 + i].size()) < 0) return false;
    const std::unique_ptr<js_session, void (*)(js_session*)> session(
        js_session_new(model.get(), 512, *part<int32_t>(1 + tensors)), js_session_free);
    js_session* one = session.get();
    if (!one) return false;
    for (size_t at = 2 + tensors; at < parts.size(); at += 5) {
      const int32_t* run = part<int32_t>(at);  // program, result size, then js_batch's numbers
      const js_batch batch = {part<int32_t>(at + 1),
                              part<int32_t>(at + 2),
                              part<int32_t>(at + 3),
                              part<float>(at + 4),
                              run[2],
                              run[3],
                              run[4],
                              run[5]};
      std::vector<float> result(run[1]);
      if (js_run(&one, &batch, 1, run[0], result.data(), result.size()) < 0) return false;
      results.insert(results.end(), result.begin(), result.end());
    }
    return true;
  }

  template <class T>
  const T* part(size_t index) const {
    return parts[index].empty() ? nullptr : reinterpret_cast<const T*>(parts[index].data());
  }

  std::vector<Bytes> parts;
  int tensors;
};
