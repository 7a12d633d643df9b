#include "runtime/batch_shapes.h"

#include "runtime/error.h"
#include "runtime/ops.h"

namespace js {
namespace {

void check_ids(const int32_t* ids, int count, int limit) {
  require(ids || count == 0, "the batch lacks ids that the program reads");
  for (int i = 0; i < count; ++i)
    require(ids[i] >= 0 && ids[i] < limit, "a token id is outside the model's vocabulary");
}

}  // namespace

BatchShapes::BatchShapes(const Plan& plan, const js_program& program, const js_batch& batch,
                         const std::vector<KvCache>& caches)
    : buffer_rows(plan.buffers.size()),
      plan_(plan),
      batch_(batch),
      caches_(caches),
      rows_(plan.buffers.size(), JS_NONE) {
  require(batch.rows > 0 && batch.rows <= JS_MAX_ROWS, "a batch has no rows, or too many");
  require(batch.keep >= 0 && batch.keep <= batch.rows, "a batch keeps more rows than it has");
  require(batch.position >= 0 && batch.position <= JS_MAX_WIDTH,
          "a batch's position is impossible");
  for (const auto& cache : caches) lengths_.push_back(cache.length);
  steps.reserve(program.ops);

  for (int index = 0; index < program.ops; ++index) {
    const js_op& op = plan.ops[program.first_op + index];
    const int input = op.input == JS_NONE ? 0 : rows_in(op.input);
    const int output = rows_written(op, input);
    for (int32_t buffer : {op.values, op.rotations, op.accumulate ? op.output : JS_NONE})
      require(buffer == JS_NONE || rows_in(buffer) == output, "buffers differ in their rows");
    for (int32_t buffer : {op.input, op.output})
      if (buffer != JS_NONE) scratch = std::max(scratch, padded(plan.buffers[buffer].width));
    if (is_matmul(op)) scratch = std::max(scratch, matmul_scratch(plan, op));
    if (op.output != JS_NONE) {
      rows_[op.output] = output;
      buffer_rows[op.output] = std::max(buffer_rows[op.output], output);
    }
    steps.push_back({input, output});
  }
  if (program.result != JS_NONE) result_rows = rows_in(program.result);
}

int BatchShapes::rows_in(int32_t buffer) const {
  require(rows_[buffer] != JS_NONE, "a buffer is read before it is written");
  return rows_[buffer];
}

int BatchShapes::rows_written(const js_op& op, int input) {
  switch (op.code) {
    case JS_EMBED:
      return embedded_rows(op);
    case JS_FEATURES:
      require(batch_.features && batch_.feature_width == plan_.buffers[op.output].width,
              "the batch lacks features of the width that the program reads");
      return batch_.rows;
    case JS_WINDOW:
      return (input + op.mode - 1) / op.mode;
    case JS_ROTATIONS:
      return batch_.rows;
    case JS_STORE:
    case JS_ATTEND:
      return cached_rows(op, input);
    case JS_SELECT:
      return op.mode == JS_ALL ? input : std::min(input, op.mode == JS_KEPT ? batch_.keep : 1);
    case JS_LOG_PROB:
      require(input == batch_.keep, "only kept rows have targets");
      check_ids(batch_.targets, input, plan_.buffers[op.input].width);
      return input;
    default:
      return input;
  }
}

int BatchShapes::embedded_rows(const js_op& op) const {
  const int rows = op.accumulate ? rows_in(op.output) : batch_.rows;
  const int limit = plan_.tensors[op.weight].rows;
  if (op.mode == JS_BY_POSITION)
    require(batch_.position + rows <= limit, "the sequence is longer than the model allows");
  else
    check_ids(op.mode == JS_BY_TOKEN ? batch_.tokens : batch_.segments, rows, limit);
  return rows;
}

int BatchShapes::cached_rows(const js_op& op, int input) {
  const KvCache& cache = caches_[op.cache];
  int& length = lengths_[op.cache];
  const int end = batch_.position + input;
  if (op.code == JS_STORE) {
    require(batch_.position <= length, "the batch leaves a gap in the sequence");
    require(end <= cache.capacity, "the sequence is longer than the context");
    length = end;
  } else {
    require(length >= (op.mode == JS_CAUSAL ? end : 1), "attention reads past the cache's end");
    scratch = std::max(scratch, attention_scratch(cache, plan_.buffers[op.input].width, length));
  }
  return input;
}

}  // namespace js
