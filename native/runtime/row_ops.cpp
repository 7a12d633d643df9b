// The operations that work row by row. js_code in jumpseat.h says what each computes.
#include "kernels/activation_block.h"
#include "runtime/ops.h"
#include "runtime/portable_math.h"

namespace js {

void embed(const OpContext& ctx) {
  const Matrix& table = ctx.model.matrix(ctx.op.weight);
  const int32_t* ids = ctx.op.mode == JS_BY_TOKEN ? ctx.batch.tokens : ctx.batch.segments;
  ctx.for_each_row([&](int row, float* x) {
    table.read_row(ctx.op.mode == JS_BY_POSITION ? ctx.batch.position + row : ids[row], x);
    for (int i = 0; i < table.columns(); ++i) x[i] *= ctx.op.constant;
    ctx.emit(row, 0, x, table.columns());
  });
}

void copy_features(const OpContext& ctx) {
  const int width = ctx.output.width();
  ctx.for_each_row([&](int row, float*) {
    ctx.output.write(ctx.model.kernels, row, 0, ctx.batch.features + size_t(row) * width, width);
  });
}

void im2col(const OpContext& ctx) {
  const int width = ctx.input.width();
  ctx.for_each_row([&](int row, float* x) {
    for (int tap = 0; tap < 3; ++tap) {
      const int source = row * ctx.op.mode + tap - 1;
      if (source < 0 || source >= ctx.input_rows)
        std::fill_n(x + tap * width, width, 0.0f);
      else
        std::copy_n(ctx.input.floats(source), width, x + tap * width);
    }
    ctx.emit(row, 0, x, 3 * width);
  });
}

void norm(const OpContext& ctx) {
  const Kernels& kernels = ctx.model.kernels;
  const float *weight = ctx.model.vector(ctx.op.weight), *bias = ctx.model.vector(ctx.op.bias);
  const int width = ctx.input.width(),
            span = weight ? ctx.model.matrix(ctx.op.weight).columns() : width;
  const auto normalize = [&](const float* x, float* y) {
    const float mean = ctx.op.mode == JS_LAYER ? kernels.sum(x, span) / float(span) : 0;
    const float squares = kernels.sum_squares(x, span, mean);
    const float variance = ctx.op.mode == JS_UNIT ? squares : squares / float(span);
    // Squares that overflow would scale the row to zeros and hide the fault; this makes them NaN.
    const float scale = 1 / __builtin_sqrtf(variance + ctx.op.constant) + (variance - variance);
    for (int i = 0; i < span; ++i) y[i] = (x[i] - mean) * scale;
    if (weight)
      for (int i = 0; i < span; ++i) y[i] *= weight[i];
    if (bias)
      for (int i = 0; i < span; ++i) y[i] += bias[i];
  };
  ctx.for_each_row([&](int row, float* y) {
    for (int at = 0; at < width; at += span) normalize(ctx.input.floats(row) + at, y + at);
    ctx.emit(row, 0, y, width);
  });
}

void rope_table(const OpContext& ctx) {
  const float* frequencies = ctx.model.vector(ctx.op.weight);
  const int pairs = ctx.output.width() / 2;
  ctx.for_each_row([&](int row, float* x) {
    for (int i = 0; i < pairs; ++i) {
      const SinCos angle = sin_cos(float(ctx.batch.position + row) * frequencies[i]);
      x[i] = angle.cosine;
      x[pairs + i] = angle.sine;
    }
    ctx.emit(row, 0, x, 2 * pairs);
  });
}

void select_rows(const OpContext& ctx) {
  const int width = ctx.input.width(),
            first = ctx.op.mode == JS_KEPT ? ctx.input_rows - ctx.rows : 0;
  ctx.for_each_row([&](int row, float* x) {
    std::copy_n(ctx.input.floats(first + row), width, x);
    if (ctx.op.mode == JS_MEAN) {
      for (int other = 1; other < ctx.input_rows; ++other)
        for (int i = 0; i < width; ++i) x[i] += ctx.input.floats(other)[i];
      for (int i = 0; i < width; ++i) x[i] /= float(ctx.input_rows);
    }
    ctx.emit(row, 0, x, width);
  });
}

void log_prob(const OpContext& ctx) {
  const int width = ctx.input.width();
  ctx.parallel_for(ctx.rows, [&](int row, float* x) {
    const float* logits = ctx.input.floats(row);
    std::copy_n(logits, width, x);
    const SoftmaxStats stats = ctx.model.kernels.exp_minus_max(x, width);
    x[0] = logits[ctx.batch.targets[row]] - stats.max - logarithm(stats.sum);
    ctx.emit(row, 0, x, 1);
  });
}

void quantize_rows(const OpContext& ctx) {
  const int width = ctx.input.width();
  ctx.for_each_row([&](int row, float* x) {
    const float* from = ctx.input.floats(row);
    const float largest = from_bits(find_absmax_bits(from, width));
    // Clipping would hide a NaN or an infinity; this carries it to the scale.
    const float absmax = ctx.op.constant > 0 ? ctx.op.constant + (largest - largest) : largest;
    for (int i = 0; i < width; ++i) x[i] = std::min(std::max(from[i], -absmax), absmax);
    for (int at = 0; at < width; at += kBlock)
      quantize_block(x + at, to_bits(absmax), ctx.output.blocks(row)[at / kBlock]);
  });
}

}  // namespace js
