// Grouped-query attention, and writing to the KV cache. One task takes every query head that shares
// a key head, for a few rows, so the cache is read once for all of them.
#include "runtime/ops.h"

namespace js {
namespace {

int rows_per_task(int group) { return std::max(1, 24 / group); }

// Each row of scores has two spare blocks: kernels overrun into one, and the other holds the sum.
size_t score_stride(int length) { return padded(length) + 2 * kBlock; }

// Copies one head of an input row to `to`, and applies RoPE if the operation has rotations.
void apply_rope(const OpContext& ctx, int row, int head, float* to) {
  const int size = ctx.cache->head_size, pairs = ctx.rotations.width() / 2;
  const float* from = ctx.input.floats(row) + head * size;
  std::copy_n(from, size, to);
  if (!pairs) return;
  const float *cosines = ctx.rotations.floats(row), *sines = cosines + pairs;
  const auto rotate = [&](int i, int a, int b) {
    to[a] = from[a] * cosines[i] - from[b] * sines[i];
    to[b] = from[a] * sines[i] + from[b] * cosines[i];
  };
  if (ctx.cache->pairing == JS_HALVES)
    for (int i = 0; i < pairs; ++i) rotate(i, i, i + pairs);
  else
    for (int i = 0; i < pairs; ++i) rotate(i, 2 * i, 2 * i + 1);
}

// A half-open range of positions in the KV cache.
struct PositionRange {
  int begin, end;
};

// The positions that the mask and any sliding window let a query row attend to.
PositionRange visible_range(const OpContext& ctx, int row) {
  if (ctx.op.mode == JS_FULL) return {0, ctx.cache->length};
  const int end = ctx.batch.position + row + 1;
  return {ctx.cache->window ? std::max(0, end - ctx.cache->window) : 0, end};
}

// Softmax over the scores in `seen`, leaving the division to the caller: it returns the sum. The
// scales of a quantized cache are folded in here. The rest of `all` gets zeros, which leave a sum's
// bits alone, so the other rows of the batch change nothing.
float softmax(const OpContext& ctx, int head, PositionRange seen, PositionRange all,
              float* scores) {
  const auto rescale = [&](const float* scales) {
    for (int at = seen.begin; at < seen.end; ++at) scores[at] *= scales[at];
  };
  if (ctx.cache->is_quantized()) rescale(ctx.cache->key_scales(head));
  const float sum = ctx.model.kernels.exp_minus_max(scores + seen.begin, seen.end - seen.begin).sum;
  if (ctx.cache->is_quantized()) rescale(ctx.cache->value_scales(head));
  std::fill(scores + all.begin, scores + seen.begin, 0.0f);
  std::fill(scores + seen.end, scores + all.end, 0.0f);
  return sum;
}

}  // namespace

size_t attention_scratch(const KvCache& cache, int query_width, int length) {
  const int group = query_width / (cache.heads * cache.head_size);
  return size_t(group) * rows_per_task(group) * (padded(cache.head_size) + score_stride(length));
}

void store_kv(const OpContext& ctx) {
  KvCache& cache = *ctx.cache;
  // A task fills one panel of keys, so that no two threads write to one byte.
  const int first_panel = ctx.batch.position / kBlock, end = ctx.batch.position + ctx.rows;
  ctx.parallel_for(int(padded(end)) / kBlock - first_panel, [&](int task, float* x) {
    const int start = (first_panel + task) * kBlock;
    for (int head = 0; head < cache.heads; ++head) {
      for (int at = std::max(start, ctx.batch.position); at < std::min(end, start + kBlock); ++at) {
        const int row = at - ctx.batch.position;
        apply_rope(ctx, row, head, x);
        cache.store_key(ctx.model.kernels, head, at, x);
        std::copy_n(ctx.values.floats(row) + head * cache.head_size, cache.head_size, x);
        std::fill(x + cache.head_size, x + padded(cache.head_size), 0.0f);
        cache.store_value(ctx.model.kernels, head, at, x);
      }
    }
  });
  cache.length = end;
}

void attention(const OpContext& ctx) {
  const KvCache& cache = *ctx.cache;
  const MatmulKernel multiply = ctx.model.kernels.dense[cache.dense];
  const int size = cache.head_size, group = ctx.input.width() / (cache.heads * size);
  const int run = rows_per_task(group), runs = (ctx.rows + run - 1) / run;

  ctx.parallel_for(cache.heads * runs, [&](int task, float* scratch) {
    const int head = task / runs, first = task % runs * run;
    const int last = std::min(ctx.rows, first + run) - 1, count = (last - first + 1) * group;
    const PositionRange all = {visible_range(ctx, first).begin, visible_range(ctx, last).end};
    const size_t head_stride = padded(size), stride = score_stride(all.end);
    float *heads = scratch, *scores = heads + count * head_stride;  // heads: queries, then outputs
    const auto sum_of = [&](int query) -> float& { return scores[(query + 1) * stride - 1]; };

    for (int query = 0; query < count; ++query) {
      float* q = heads + query * head_stride;
      apply_rope(ctx, first + query / group, head * group + query % group, q);
      cache.hadamard(q);
      const float scale = ctx.op.constant / float(cache.hadamard_gain());
      for (int i = 0; i < size; ++i) q[i] *= scale;
    }
    for (int at = all.begin / kBlock * kBlock; at < all.end; at += kBlock)
      multiply({cache.keys(head, at), size, heads, head_stride, count, scores + at, stride});
    for (int query = 0; query < count; ++query)
      sum_of(query) = softmax(ctx, head, visible_range(ctx, first + query / group), all,
                              scores + query * stride);
    for (int i = 0; i < size; i += kBlock)
      multiply({cache.values(head, i, all.begin), all.end - all.begin, scores + all.begin, stride,
                count, heads + i, head_stride});
    for (int query = 0; query < count; ++query) {
      float* out = heads + query * head_stride;
      cache.hadamard(out);
      const float inverse = 1 / (sum_of(query) * float(cache.hadamard_gain()));
      for (int i = 0; i < size; ++i) out[i] *= inverse;
      ctx.emit(first + query / group, (head * group + query % group) * size, out, size);
    }
  });
}

}  // namespace js
