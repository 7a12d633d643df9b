"""Builds a plan: a model's forward pass as the flat tables that the native library runs.

A family's `plan` function calls `builder` once for each operation. `tensors` collects the weights
that the operations name. `matmul` decides how each matmul reads its input, following `options`, and
adds any LoRA from `adapter`. `ops` defines the tables' bytes.
"""
