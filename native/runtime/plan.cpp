#include "runtime/plan.h"

#include <cstring>
#include <string>

#include "layouts/matrix.h"
#include "runtime/error.h"

namespace js {
namespace {

bool within(int32_t x, int32_t least, int32_t most) { return least <= x && x <= most; }
bool is_size(int32_t x) { return within(x, 1, JS_MAX_WIDTH); }
bool is_quantized(const js_tensor& tensor) { return find_type(tensor.type)->read; }

template <class T>
std::vector<T> read_table(const uint8_t*& data, size_t& bytes, int32_t count) {
  require(within(count, 0, JS_MAX_ENTRIES), "a table of the plan is too long");
  const size_t size = count * sizeof(T);
  require(size <= bytes, "the plan is cut short");
  std::vector<T> table(count);
  if (count) std::memcpy(table.data(), data, size);
  data += size;
  bytes -= size;
  return table;
}

template <class T>
const T& at(const std::vector<T>& table, int32_t index) {
  require(index >= 0 && size_t(index) < table.size(), "an index is outside its table");
  return table[index];
}

// Checks that one operation's indices, shapes and forms agree with the plan's tables.
class OpValidator {
 public:
  OpValidator(const Plan& plan, const js_op& op) : plan_(plan), op_(op) {}

  void run() const {
    for (int32_t buffer : {op_.input, op_.values, op_.rotations, op_.output})
      if (buffer != JS_NONE) at(plan_.buffers, buffer);
    require((op_.output == JS_NONE) == (op_.code == JS_STORE), "only a store has no output");
    require(
        op_.output == JS_NONE || op_.code == JS_NORM ||
            (op_.output != op_.input && op_.output != op_.values && op_.output != op_.rotations),
        "it overwrites its own input");
    if (op_.accumulate) {
      require(op_.code == JS_EMBED || op_.code == JS_NORM || is_matmul(op_),
              "it cannot accumulate");
      width(op_.output);
    }
    require(shapes_agree(), "its mode or its shapes do not fit");
  }

 private:
  bool shapes_agree() const {
    switch (op_.code) {
      case JS_EMBED:
        return mode_up_to(JS_BY_SEGMENT) && matrix(op_.weight).columns == output();
      case JS_FEATURES:
        return true;
      case JS_WINDOW:
        return within(op_.mode, 1, 2) && 3 * width(op_.input) == output();
      case JS_NORM:
        return mode_up_to(JS_UNIT) && width(op_.input) == output() && output() % span() == 0 &&
               is_optional_vector(op_.weight, span()) && is_optional_vector(op_.bias, span());
      case JS_PRODUCT:
      case JS_ADAPTED:
        return mode_up_to(JS_GELU_TANH) && matmul_fits(op_.weight) &&
               (op_.up == JS_NONE || matmul_fits(op_.up)) && is_optional_vector(op_.bias, output());
      case JS_ROTATIONS:
        return op_.weight != JS_NONE && output() % 2 == 0 &&
               is_optional_vector(op_.weight, output() / 2);
      case JS_STORE:
        return width(op_.input) == cache_width() && width(op_.values) == cache_width() &&
               rope_fits();
      case JS_ATTEND:
        // Heads finish one by one, so each must be whole blocks to be quantized.
        return mode_up_to(JS_FULL) && width(op_.input) == output() &&
               output() % cache_width() == 0 && rope_fits() &&
               (plan_.buffers[op_.output].forms == JS_FLOAT || cache().head_size % kBlock == 0);
      case JS_SELECT:
        return mode_up_to(JS_MEAN) && width(op_.input) == output();
      case JS_LOG_PROB:
        return width(op_.input) > 0 && output() == 1;
      case JS_ROUND:
        return width(op_.input) == output() && plan_.buffers[op_.output].forms == JS_INT8;
    }
    return false;
  }

  bool mode_up_to(int32_t last) const { return within(op_.mode, 0, last); }
  int32_t output() const { return plan_.buffers[op_.output].width; }
  int32_t span() const {
    return op_.weight == JS_NONE ? output() : at(plan_.tensors, op_.weight).columns;
  }
  const js_cache& cache() const { return at(plan_.caches, op_.cache); }
  int32_t cache_width() const { return cache().heads * cache().head_size; }

  int32_t width(int32_t buffer, js_form form = JS_FLOAT) const {
    require(at(plan_.buffers, buffer).forms & form, "a buffer lacks the form in which it is read");
    return plan_.buffers[buffer].width;
  }

  const js_tensor& matrix(int32_t tensor) const {
    require(at(plan_.tensors, tensor).rows > 0, "a vector stands for a matrix");
    return plan_.tensors[tensor];
  }

  bool is_optional_vector(int32_t tensor, int32_t length) const {
    return tensor == JS_NONE ||
           (at(plan_.tensors, tensor).rows == 0 && plan_.tensors[tensor].columns == length);
  }

  bool matmul_fits(int32_t tensor) const {
    const js_tensor& weights = matrix(tensor);
    const js_form form = op_.form == JS_INT8 && is_quantized(weights) ? JS_INT8 : JS_FLOAT;
    return op_.form == int32_t(form) && weights.columns == width(op_.input, form) &&
           weights.rows == output() && (op_.code != JS_ADAPTED || lora_fits(matrix(tensor + 1)));
  }

  bool lora_fits(const js_tensor& update) const {
    return !is_quantized(update) && update.columns <= width(op_.values) && update.rows == output();
  }

  bool rope_fits() const {
    return op_.rotations == JS_NONE ||
           (width(op_.rotations) % 2 == 0 && width(op_.rotations) <= cache().head_size);
  }

  const Plan& plan_;
  const js_op& op_;
};

void check_tables(const Plan& plan) {
  for (const auto& tensor : plan.tensors) {
    const StoredType* type = find_type(tensor.type);
    require(type, "a tensor has an unknown type");
    require(is_size(tensor.columns) && tensor.columns % type->unit() == 0 &&
                (is_size(tensor.rows) || (tensor.rows == 0 && tensor.type == JS_F32)),
            "a tensor has an impossible shape");
  }
  for (const auto& buffer : plan.buffers)
    require(is_size(buffer.width) && within(buffer.forms, JS_FLOAT, JS_FLOAT | JS_INT8) &&
                (buffer.forms == JS_FLOAT || buffer.width % kBlock == 0),
            "a buffer has an impossible shape");
  for (const auto& cache : plan.caches)
    require(within(cache.heads, 1, 1024) && within(cache.head_size, 1, 1024) &&
                within(cache.capacity, 0, JS_MAX_WIDTH) && cache.window >= 0 &&
                within(cache.pairing, 0, JS_HALVES),
            "a cache has an impossible shape");
  for (const auto& program : plan.programs) {
    const auto ops = int32_t(plan.ops.size());
    require(within(program.first_op, 0, ops) && within(program.ops, 0, ops - program.first_op),
            "a program is outside the operations");
    require(program.result == JS_NONE || at(plan.buffers, program.result).forms & JS_FLOAT,
            "a program's result is not in floats");
  }
}

}  // namespace

Plan::Plan(const void* start, size_t bytes) {
  const auto* data = static_cast<const uint8_t*>(start);
  const js_plan header = read_table<js_plan>(data, bytes, 1)[0];
  require(header.version == JS_PLAN_VERSION, "the plan is for another version of the engine");
  tensors = read_table<js_tensor>(data, bytes, header.tensors);
  buffers = read_table<js_buffer>(data, bytes, header.buffers);
  caches = read_table<js_cache>(data, bytes, header.caches);
  ops = read_table<js_op>(data, bytes, header.ops);
  programs = read_table<js_program>(data, bytes, header.programs);
  require(bytes == 0, "the plan has bytes past its end");
  check_tables(*this);
  for (size_t index = 0; index < ops.size(); ++index) {
    try {
      OpValidator(*this, ops[index]).run();
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("operation " + std::to_string(index) + ": " + error.what());
    }
  }
}

}  // namespace js
