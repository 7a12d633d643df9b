// The forward pass, which interprets a program of the plan. The rows of several sequences follow
// each other in each buffer. Matmuls and norms take them all at once, and other operations take one
// sequence at a time.
#include "runtime/run.h"

#include <set>

#include "kernels/bits.h"
#include "runtime/batch_shapes.h"
#include "runtime/error.h"
#include "runtime/ops.h"
#include "runtime/portable_math.h"

namespace js {
namespace {

// In the order of js_code.
constexpr void (*kOperations[])(const OpContext&) = {
    embed,    copy_features, im2col,      norm,     matmul,        rope_table,
    store_kv, attention,     select_rows, log_prob, quantize_rows, matmul};

void copy_finite(const float* from, int count, float* to) {
  uint32_t faults = 0;
  for (int i = 0; i < count; ++i) faults |= (to_bits(to[i] = from[i]) & 0x7f800000) == 0x7f800000;
  require(!faults, "the model's numbers overflowed, so its weights are probably damaged");
}

template <class Part>
int total(const std::vector<BatchShapes>& shapes, const Part& part) {
  int sum = 0;
  for (const auto& shape : shapes) sum += part(shape);
  return sum;
}

}  // namespace

int64_t run(const std::vector<Session*>& sessions, const js_batch* batches, int32_t index,
            float* result, size_t capacity) {
  Session& first = *sessions[0];
  Model& model = first.model;
  const Plan& plan = model.plan;
  const std::lock_guard<std::mutex> lock(model.mutex);
  const FloatEnvironmentGuard float_environment;
  require(index >= 0 && size_t(index) < plan.programs.size(), "the plan has no such program");
  require(std::set<Session*>(sessions.begin(), sessions.end()).size() == sessions.size(),
          "a session is in the run twice");
  const js_program& program = plan.programs[index];

  std::vector<BatchShapes> shapes;
  int rows = 0;
  size_t scratch = 0;
  for (size_t s = 0; s < sessions.size(); ++s) {
    require(&sessions[s]->model == &model, "the sessions are of different models");
    scratch = std::max(scratch,
                       shapes.emplace_back(plan, program, batches[s], sessions[s]->caches).scratch);
    require((rows += batches[s].rows) <= JS_MAX_ROWS, "the run has too many rows");
  }
  const int result_rows = total(shapes, [](auto& s) { return s.result_rows; });
  const size_t width = program.result == JS_NONE ? 0 : plan.buffers[program.result].width;
  require(result_rows * width <= capacity, "the result does not fit its array");
  ThreadPool& pool = model.pool_for(rows);
  first.scratch.reserve(scratch * pool.threads() * sizeof(float));
  for (size_t i = 0; i < plan.buffers.size(); ++i)
    first.buffers[i].reserve(plan.buffers[i],
                             total(shapes, [&](auto& s) { return s.buffer_rows[i]; }));

  const auto buffer = [&](int32_t i, int row) {
    return i == JS_NONE ? BufferView() : first.buffers[i].view_from(row);
  };
  // One row's attention divides badly between threads, so each takes whole sequences if it can.
  const int count = int(sessions.size());
  const bool by_sequence = rows == count && count >= 2 * pool.threads();
  ThreadPool serial(1);
  std::vector<BatchShapes::RowCounts> before(count + 1);
  for (int i = 0; i < program.ops; ++i) {
    const js_op& op = plan.ops[program.first_op + i];
    for (int s = 0; s < count; ++s)
      before[s + 1] = {before[s].input + shapes[s].steps[i].input,
                       before[s].output + shapes[s].steps[i].output};
    const auto step = [&](int s, int end, ThreadPool& threads, int thread) {
      const auto [input, output] = before[s];
      KvCache* cache =
          op.code == JS_STORE || op.code == JS_ATTEND ? &sessions[s]->caches[op.cache] : nullptr;
      kOperations[op.code]({op, batches[s], model, threads, buffer(op.input, input),
                            buffer(op.values, output), buffer(op.rotations, output),
                            buffer(op.output, output), cache, before[end].input - input,
                            before[end].output - output,
                            first.scratch.as<float>() + thread * scratch, scratch});
    };
    if (is_matmul(op) || op.code == JS_NORM)
      step(0, count, pool, 0);
    else if (by_sequence)
      pool.run(count, [&](int s, int thread) { step(s, s + 1, serial, thread); });
    else
      for (int s = 0; s < count; ++s) step(s, s + 1, pool, 0);
  }
  for (int row = 0; row < result_rows; ++row)
    copy_finite(buffer(program.result, row).floats(0), int(width), result + row * width);
  return int64_t(result_rows * width);
}

}  // namespace js
