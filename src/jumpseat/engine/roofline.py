"""Roofline figures: the machine's peak rates, and the work that a model needs for a token."""

import math
from dataclasses import dataclass

from jumpseat.engine import native
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile


@dataclass(frozen=True)
class RooflineTerms:
    """Memory traffic and int8 multiply-adds, either per second or per token."""

    bytes: float  # read from memory
    products: float  # of two int8s, each added to a sum


def measure_machine_limits(kernels: str, threads: int) -> RooflineTerms:
    """Measures the peak memory bandwidth and int8 throughput, per second."""
    limits = native.JsLimits()
    if native.library().js_measure_limits(kernels.encode(), threads, limits) < 0:
        raise JumpseatError(f"Cannot measure this machine: {native.last_error()}.")
    return RooflineTerms(limits.bytes, limits.products)


def count_token_costs(file: GgufFile) -> RooflineTerms:
    """Counts the weight bytes read to decode a token, and the multiply-adds to prefill one."""
    matrices = {name: tensor for name, tensor in file.tensors.items() if len(tensor.shape) == 2}
    head = matrices.get("output.weight") or matrices["token_embd.weight"]
    layers = [tensor for name, tensor in matrices.items() if name.startswith("blk.")]
    return RooflineTerms(
        head.bytes + sum(t.bytes for t in layers), sum(math.prod(t.shape) for t in layers)
    )
