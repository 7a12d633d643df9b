// The C interface. No exception crosses it.
#include <cstdio>
#include <cstring>

#include "runtime/error.h"
#include "runtime/portable_math.h"
#include "runtime/roofline.h"
#include "runtime/run.h"

// The opaque C handle of a model.
struct js_model : js::Model {
  using Model::Model;
};
// The opaque C handle of a session.
struct js_session : js::Session {
  using Session::Session;
};

namespace {

thread_local char last_error[256];

// Returns call(). If it throws, stores the message for js_error() and returns `failure`.
template <class Result, class Call>
Result catch_errors(Result failure, const Call& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    std::snprintf(last_error, sizeof last_error, "there is not enough memory");
  } catch (const std::exception& error) {
    std::snprintf(last_error, sizeof last_error, "%s", error.what());
  }
  return failure;
}

const js::Kernels& find_kernels(const char* name) {
  for (int index = 0;; ++index) {
    const js::Kernels* kernels = js::supported_kernels(index);
    js::require(kernels, "this CPU cannot run those kernels");
    if (!name || std::strcmp(name, kernels->name) == 0) return *kernels;
  }
}

int check_threads(int32_t threads) {
  js::require(threads > 0 && threads <= JS_MAX_THREADS, "the number of threads is impossible");
  return threads;
}

}  // namespace

const char* js_error(void) { return last_error; }

const char* js_kernels(int32_t index) {
  const js::Kernels* kernels = index < 0 ? nullptr : js::supported_kernels(index);
  return kernels ? kernels->name : nullptr;
}

js_model* js_model_new(const void* plan, size_t bytes, const char* kernels, int32_t threads,
                       int32_t decode_threads) {
  return catch_errors<js_model*>(nullptr, [&] {
    return new js_model(js::Plan(plan, bytes), find_kernels(kernels), check_threads(threads),
                        check_threads(decode_threads));
  });
}

int32_t js_model_load(js_model* model, int32_t tensor, const void* data, size_t bytes) {
  return catch_errors(-1, [&] {
    model->load(tensor, data, bytes);
    return 0;
  });
}

size_t js_model_resident_bytes(const js_model* model) { return model->resident_bytes(); }

void js_model_free(js_model* model) {
  if (model && !model->is_inherited()) delete model;
}

js_session* js_session_new(js_model* model, int32_t context, int32_t cache_bits) {
  return catch_errors<js_session*>(nullptr,
                                   [&] { return new js_session(*model, context, cache_bits); });
}

void js_session_free(js_session* session) { delete session; }

int64_t js_run(js_session* const* sessions, const js_batch* batches, int32_t count, int32_t program,
               float* result, size_t capacity) {
  return catch_errors<int64_t>(-1, [&] {
    js::require(count > 0 && count <= JS_MAX_ROWS, "the run has no sessions, or too many");
    return js::run({sessions, sessions + count}, batches, program, result, capacity);
  });
}

int64_t js_session_save(js_session* session, int32_t length, void* data, size_t bytes) {
  return catch_errors<int64_t>(-1, [&] { return session->save(length, data, bytes); });
}

int64_t js_session_restore(js_session* session, int32_t length, const void* data, size_t bytes) {
  return catch_errors<int64_t>(-1, [&] { return session->restore(length, data, bytes); });
}

float js_exponentiate(float* values, int32_t count) {
  const js::FloatEnvironmentGuard float_environment;
  return count > 0 ? js::logarithm(find_kernels(nullptr).exp_minus_max(values, count).sum) : 0;
}

int32_t js_measure_limits(const char* kernels, int32_t threads, js_limits* limits) {
  return catch_errors(-1, [&] {
    *limits = js::measure_limits(find_kernels(kernels), check_threads(threads));
    return 0;
  });
}
