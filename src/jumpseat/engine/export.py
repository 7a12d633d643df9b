"""Exports a model as one flat file, which a C program runs through jumpseat.h with no Python.

Format 1: the magic, then the plan, then each of its tensors in order. Each of those is a 64-bit
little-endian size and that many bytes.
"""

import itertools
from pathlib import Path

from jumpseat.engine.native_model import build_plan
from jumpseat.files import write_atomically
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan.options import PlanOptions

_MAGIC = b"JSPLAN01"


def export_plan(source: Path, target: Path, adapter: Path | None = None) -> list[str]:
    """Returns the names of the plan's programs, in the order of their numbers."""
    plan = build_plan(GgufFile(source), PlanOptions(adapter))
    tensors = (weight.data().tobytes() for weight in plan.weights.table)
    with write_atomically(target) as partial, partial.open("wb") as file:
        file.write(_MAGIC)
        for part in itertools.chain([plan.to_bytes()], tensors):
            file.write(len(part).to_bytes(8, "little"))
            file.write(part)
    return list(plan.programs)
