/* Jumpseat's engine: runs a plan of fused operations on the CPU.
 *
 * A model is a plan and its packed tensors. A session adds the working buffers and the KV caches of
 * one sequence. Results have the same bits for every kernel set, thread count and split of a
 * sequence into batches. Runs on one model take turns, so any thread may call.
 *
 * A call that fails returns NULL or a negative number, and js_error() gives the reason.
 */
#ifndef JUMPSEAT_H
#define JUMPSEAT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JS_API __attribute__((visibility("default")))

enum {
  JS_PLAN_VERSION = 1,
  JS_NUMERICS_VERSION = 1,  /* rises whenever the bits of any result change */
  JS_NONE = -1,             /* in place of the index of a buffer, tensor or cache */
  JS_DECODE_ROWS = 8,       /* runs up to this size are bound by memory, and count as decoding */
  JS_MAX_ROWS = 4096,       /* in one run */
  JS_MAX_WIDTH = 1 << 20,   /* of a buffer or a tensor, and the longest context */
  JS_MAX_ENTRIES = 1 << 14, /* in each table of a plan */
  JS_MAX_THREADS = 256
};

/* Stored types, numbered as in GGUF. Those from 1001 on are Jumpseat's own. */
enum js_type {
  JS_F32 = 0,
  JS_F16 = 1,
  JS_Q4_0 = 2,
  JS_Q4_1 = 3,
  JS_Q5_0 = 6,
  JS_Q5_1 = 7,
  JS_Q8_0 = 8,
  JS_Q2_K = 10,
  JS_Q3_K = 11,
  JS_Q4_K = 12,
  JS_Q5_K = 13,
  JS_Q6_K = 14,
  JS_IQ2_XXS = 16,
  JS_IQ3_XXS = 18,
  JS_IQ4_NL = 20,
  JS_IQ4_XS = 23,
  JS_BF16 = 30,
  JS_NF4 = 1001,
  JS_FP6 = 1002,
  JS_W4A8 = 1003
};

/* Forms in which a buffer holds its rows. JS_INT8 is blocks of 32 values with one scale each. */
enum js_form { JS_FLOAT = 1, JS_INT8 = 2 };

/* The operations. JS_PRODUCT is a matmul, JS_WINDOW is im2col, JS_ROTATIONS is the table for RoPE,
 * JS_ROUND quantizes activations, and JS_ADAPTED is a matmul with LoRA. */
enum js_code {
  JS_EMBED,     /* output = the rows of `weight` that js_index `mode` picks */
  JS_FEATURES,  /* output = the batch's features */
  JS_WINDOW,    /* output = every `mode`-th row of input between its neighbours, for convolution */
  JS_NORM,      /* output = js_norm `mode` of each part of input as long as `weight`, scaled */
  JS_PRODUCT,   /* output = js_activation `mode` of (weight x input + bias), times (up x input) */
  JS_ROTATIONS, /* output = the cosine and sine of each position times each value of `weight` */
  JS_STORE,     /* `cache` takes the keys in `input`, with RoPE `rotations`, and `values` */
  JS_ATTEND,    /* output = attention of the queries in `input` over `cache`, with js_mask `mode` */
  JS_SELECT,    /* output = the rows of input that js_selection `mode` picks */
  JS_LOG_PROB,  /* output = the log-probability of each of the batch's targets, from logits */
  JS_ROUND,     /* output = input as JS_INT8 with one scale for a row: from its largest magnitude,
                   or if `constant` is above 0 from that, beyond which values are clipped */
  JS_ADAPTED    /* JS_PRODUCT with a low-rank update: (weight x input) gains the tensor after
                   `weight` x the first columns of `values`, and (up x input) gains the tensor after
                   `up` x the last. Both tensors hold floats */
};
enum js_index { JS_BY_TOKEN, JS_BY_POSITION, JS_BY_SEGMENT };
enum js_norm { JS_RMS, JS_LAYER, JS_UNIT };
enum js_activation { JS_LINEAR, JS_SILU, JS_GELU, JS_TANH, JS_GELU_TANH };
/* Which dimensions of a head rotate together: 2i and 2i + 1, or i and i + half. */
enum js_pairing { JS_ADJACENT, JS_HALVES };
enum js_mask { JS_CAUSAL, JS_FULL };
enum js_selection { JS_ALL, JS_KEPT, JS_FIRST, JS_MEAN };

/* A plan is this header and then its five tables, in this order, with no padding. */
typedef struct {
  int32_t version, tensors, buffers, caches, ops, programs;
} js_plan;

/* The stored type and the shape of a weight tensor. */
typedef struct {
  int32_t type; /* js_type */
  int32_t rows; /* 0 for a vector, which is JS_F32 */
  int32_t columns;
} js_tensor;

/* A buffer of activations, which holds `width` values for each row of a batch. */
typedef struct {
  int32_t width;
  int32_t forms; /* js_form bits: whatever writes the buffer fills each of them in one pass */
} js_buffer;

/* The shape of one KV cache. */
typedef struct {
  int32_t heads, head_size;
  int32_t capacity; /* in positions; 0 for the session's context */
  int32_t window;   /* how many of the latest positions causal attention sees; 0 for all */
  int32_t pairing;  /* js_pairing */
} js_cache;

/* One fused operation. js_code says which of the fields it uses. */
typedef struct {
  int32_t code, mode;
  int32_t input, values, rotations, output; /* buffers */
  int32_t weight, up, bias;                 /* tensors */
  int32_t cache;
  int32_t form;       /* the js_form in which a matmul reads; JS_INT8 needs quantized weights */
  int32_t accumulate; /* JS_EMBED, JS_NORM and matmuls add to what the output holds */
  float constant;     /* a norm's epsilon, or the scale of embeddings or of attention scores */
} js_op;

/* An entry point of the plan: a range of operations that one js_run executes. */
typedef struct {
  int32_t first_op, ops;
  int32_t result; /* a buffer, or JS_NONE for a program that only fills caches */
} js_program;

/* The input of one run. Pointers that the program does not read may be NULL. */
typedef struct {
  const int32_t* tokens;   /* [rows] */
  const int32_t* segments; /* [rows] */
  const int32_t* targets;  /* [keep] */
  const float* features;   /* [rows][feature_width] */
  int32_t feature_width;
  int32_t rows;
  int32_t position; /* of the first row; caches that the program fills forget what came after */
  int32_t keep;     /* how many of the last rows JS_KEPT picks */
} js_batch;

typedef struct js_model js_model;
typedef struct js_session js_session;

/* Why this thread's latest failed call failed. */
JS_API const char* js_error(void);

/* The kernel sets that this CPU can run, fastest first; NULL past the last. */
JS_API const char* js_kernels(int32_t index);

/* `kernels` is a name from js_kernels(), or NULL for the fastest. */
JS_API js_model* js_model_new(const void* plan, size_t bytes, const char* kernels, int32_t threads,
                              int32_t decode_threads);
/* Packs a tensor from its stored bytes. Every tensor is loaded before the first session. */
JS_API int32_t js_model_load(js_model* model, int32_t tensor, const void* data, size_t bytes);
JS_API size_t js_model_resident_bytes(const js_model* model);
JS_API void js_model_free(js_model* model);

/* Keys and values are cached in `cache_bits`: 16, 8 or 4. The model must outlive every use. */
JS_API js_session* js_session_new(js_model* model, int32_t context, int32_t cache_bits);
JS_API void js_session_free(js_session* session);

/* Runs a program on one batch for each of `count` different sessions of one model, reading the
 * weights once. Their results follow each other in `result`, which has room for `capacity` floats.
 * Returns how many it wrote. A result that is not finite is a failure. */
JS_API int64_t js_run(js_session* const* sessions, const js_batch* batches, int32_t count,
                      int32_t program, float* result, size_t capacity);

/* Copies out the first `length` positions of every cache, and returns their size in bytes. With a
 * NULL `data`, it only returns the size. The bytes suit any CPU, with the same model, cache bits
 * and numerics version. */
JS_API int64_t js_session_save(js_session* session, int32_t length, void* data, size_t bytes);
JS_API int64_t js_session_restore(js_session* session, int32_t length, const void* data,
                                  size_t bytes);

/* For sampling with the same bits everywhere: turns each value into exp(value - the largest), and
 * returns the logarithm of their sum. `values` has room up to the next multiple of 32. */
JS_API float js_exponentiate(float* values, int32_t count);

/* The machine's roofline: peak bytes read from memory, and int8 multiply-adds, per second. */
typedef struct {
  double bytes, products;
} js_limits;
JS_API int32_t js_measure_limits(const char* kernels, int32_t threads, js_limits* limits);

#ifdef __cplusplus
}
#endif
#endif
