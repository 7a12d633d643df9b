// The fused matmul. LoRA, bias, activation, gate, residual and quantizing are applied tile by tile,
// while the tile is in the L1 cache. A panel's 32 outputs are exactly one quantized block.
#include "runtime/ops.h"

namespace js {
namespace {

constexpr int kTileRows = 64;

// One task of a matmul: a panel of weights against some of the input rows.
struct MatmulTile {
  const OpContext& ctx;
  int panel, first, count;
  float* scratch;

  void multiply(int32_t tensor, float* out) const {
    const Matrix& matrix = ctx.model.matrix(tensor);
    if (ctx.op.form == JS_INT8)
      matrix.kernel()({matrix.panel(panel), matrix.columns(), ctx.input.blocks(first),
                       ctx.input.stride() / kBlock, count, out, kBlock});
    else
      multiply_floats(matrix, ctx.input.floats(first), ctx.input.stride(), out);
    if (ctx.op.code != JS_ADAPTED) return;

    const Matrix& lora_b = ctx.model.matrix(tensor + 1);
    const int skipped = tensor == ctx.op.weight ? 0 : ctx.values.width() - lora_b.columns();
    alignas(64) float lora_out[kTileRows * kBlock];
    multiply_floats(lora_b, ctx.values.floats(first) + skipped, ctx.values.stride(), lora_out);
    for (int i = 0; i < count * kBlock; ++i) out[i] += lora_out[i];
  }

  void multiply_floats(const Matrix& matrix, const float* x, size_t stride, float* out) const {
    MatmulArgs args = {matrix.panel(panel), matrix.columns(), x, stride, count, out, kBlock};
    if (!matrix.is_quantized()) return matrix.kernel()(args);
    matrix.dequantize_panel(panel, scratch);
    args.panel = reinterpret_cast<const uint8_t*>(scratch);
    ctx.model.kernels.dense[kFloats](args);
  }
};

}  // namespace

size_t matmul_scratch(const Plan& plan, const js_op& op) {
  const auto dequantized = [&](int32_t tensor) {
    return op.form == JS_FLOAT && tensor != JS_NONE && find_type(plan.tensors[tensor].type)->read;
  };
  return dequantized(op.weight) || dequantized(op.up) ? kBlock * plan.buffers[op.input].width : 0;
}

void matmul(const OpContext& ctx) {
  const float* bias = ctx.model.vector(ctx.op.bias);
  // A single panel, as an adapter has, is shared between threads by its input rows.
  const int panels = ctx.model.matrix(ctx.op.weight).panels(), rows = panels > 1 ? kTileRows : 16;

  ctx.parallel_for(panels * ((ctx.rows + rows - 1) / rows), [&](int task, float* scratch) {
    const int panel = task % panels, column = panel * kBlock, first = task / panels * rows;
    const int count = std::min(rows, ctx.rows - first);
    const MatmulTile tile = {ctx, panel, first, count, scratch};

    alignas(64) float out[kTileRows * kBlock], up[kTileRows * kBlock];
    tile.multiply(ctx.op.weight, out);
    if (bias)
      for (int row = 0; row < count; ++row)
        for (int i = 0; i < kBlock; ++i) out[row * kBlock + i] += bias[column + i];
    ctx.model.kernels.activate(ctx.op.mode, out, count * kBlock);
    if (ctx.op.up != JS_NONE) {
      tile.multiply(ctx.op.up, up);
      for (int i = 0; i < count * kBlock; ++i) out[i] *= up[i];
    }
    for (int row = 0; row < count; ++row) ctx.emit(first + row, column, out + row * kBlock, kBlock);
  });
}

}  // namespace js
