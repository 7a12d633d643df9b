// The rows of several sequences follow each other in each buffer. Products and norms take them all
// at once, and other operations take one sequence at a time.
#include "runtime/run.h"

#include <set>

#include "kernels/bits.h"
#include "runtime/arithmetic.h"
#include "runtime/error.h"
#include "runtime/schedule.h"
#include "runtime/step.h"

namespace js {
namespace {

// In the order of js_code.
constexpr void (*kOperations[])(const Step&) = {embed,       features,  window,     norm,
                                                product,     rotations, store,      attend,
                                                select_rows, log_prob,  round_rows, product};

void copy_finite(const float* from, int count, float* to) {
  uint32_t faults = 0;
  for (int i = 0; i < count; ++i) faults |= (bits_of(to[i] = from[i]) & 0x7f800000) == 0x7f800000;
  require(!faults, "the model's numbers overflowed, so its weights are probably damaged");
}

template <class Part>
int total(const std::vector<Schedule>& schedules, const Part& part) {
  int sum = 0;
  for (const auto& schedule : schedules) sum += part(schedule);
  return sum;
}

}  // namespace

int64_t run(const std::vector<Session*>& sessions, const js_batch* batches, int32_t index,
            float* result, size_t capacity) {
  Session& first = *sessions[0];
  Model& model = first.model;
  const Plan& plan = model.plan;
  const std::lock_guard<std::mutex> lock(model.turn);
  const StandardFloats floats;
  require(index >= 0 && size_t(index) < plan.programs.size(), "the plan has no such program");
  require(std::set<Session*>(sessions.begin(), sessions.end()).size() == sessions.size(),
          "a session is in the run twice");
  const js_program& program = plan.programs[index];

  std::vector<Schedule> schedules;
  int rows = 0;
  size_t scratch = 0;
  for (size_t s = 0; s < sessions.size(); ++s) {
    require(&sessions[s]->model == &model, "the sessions are of different models");
    scratch = std::max(
        scratch, schedules.emplace_back(plan, program, batches[s], sessions[s]->caches).scratch);
    require((rows += batches[s].rows) <= JS_MAX_ROWS, "the run has too many rows");
  }
  const int result_rows = total(schedules, [](auto& s) { return s.result_rows; });
  const size_t width = program.result == JS_NONE ? 0 : plan.buffers[program.result].width;
  require(result_rows * width <= capacity, "the result does not fit its array");
  Pool& pool = model.pool_for(rows);
  first.scratch.reserve(scratch * pool.threads() * sizeof(float));
  for (size_t i = 0; i < plan.buffers.size(); ++i)
    first.buffers[i].reserve(plan.buffers[i],
                             total(schedules, [&](auto& s) { return s.buffer_rows[i]; }));

  const auto buffer = [&](int32_t i, int row) {
    return i == JS_NONE ? Rows() : first.buffers[i].from(row);
  };
  // One row's attention divides badly between threads, so each takes whole sequences if it can.
  const int count = int(sessions.size());
  const bool by_sequence = rows == count && count >= 2 * pool.threads();
  Pool alone(1);
  std::vector<Schedule::Count> before(count + 1);
  for (int i = 0; i < program.ops; ++i) {
    const js_op& op = plan.ops[program.first_op + i];
    for (int s = 0; s < count; ++s)
      before[s + 1] = {before[s].input + schedules[s].steps[i].input,
                       before[s].output + schedules[s].steps[i].output};
    const auto step = [&](int s, int end, Pool& threads, int thread) {
      const auto [input, output] = before[s];
      Cache* cache =
          op.code == JS_STORE || op.code == JS_ATTEND ? &sessions[s]->caches[op.cache] : nullptr;
      kOperations[op.code]({op, batches[s], model, threads, buffer(op.input, input),
                            buffer(op.values, output), buffer(op.rotations, output),
                            buffer(op.output, output), cache, before[end].input - input,
                            before[end].output - output,
                            first.scratch.as<float>() + thread * scratch, scratch});
    };
    if (is_product(op) || op.code == JS_NORM)
      step(0, count, pool, 0);
    else if (by_sequence)
      pool.run(count, [&](int s, int thread) { step(s, s + 1, alone, thread); });
    else
      for (int s = 0; s < count; ++s) step(s, s + 1, pool, 0);
  }
  for (int row = 0; row < result_rows; ++row)
    copy_finite(buffer(program.result, row).floats(0), int(width), result + row * width);
  return int64_t(result_rows * width);
}

}  // namespace js
