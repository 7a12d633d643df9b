"""Loads a GGUF file of any model family into the native library."""

import logging
import operator
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from jumpseat.engine import native
from jumpseat.engine.cpus import default_threads
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models import find_family
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import NONE
from jumpseat.models.plan.options import DEFAULT_OPTIONS, PlanOptions

log = logging.getLogger(__name__)


def open_model_file(path: Path, role: str) -> GgufFile:
    """Opens a GGUF file, and refuses it unless its family has this role, such as "text encoder"."""
    file = GgufFile(path)
    if file.text("general.type", default="") == "adapter":
        raise JumpseatError(f"{path} is an adapter. Name its model, and give it with --adapter.")
    found = find_family(file.text("general.architecture"), path).ROLE
    if found != role:
        raise JumpseatError(f"{path} is a {found}, and this needs a {role}.")
    return file


def build_plan(file: GgufFile, options: PlanOptions = DEFAULT_OPTIONS) -> PlanBuilder:
    plan = PlanBuilder(file, options)
    find_family(file.text("general.architecture"), file.path).plan(plan)
    if options.depth is None:
        plan.weights.check_all_used()
    if plan.weights.requantized:
        requantized = ", ".join(sorted(plan.weights.requantized))
        log.warning("%s has tensors in %s, which run widened to Q8_0.", file.path.name, requantized)
    return plan


def free_with_owner(owner: object, free: Any, handle: int) -> None:
    """Calls free(handle) when `owner` is garbage collected."""
    # Not at exit, when a daemon thread may still be inside a run.
    weakref.finalize(owner, free, handle).atexit = False


class NativeModel:
    """Owns a js_model: a plan with its packed weights, its kernels and its threads."""

    def __init__(
        self,
        file: GgufFile,
        threads: int | None,
        kernels: str | None,
        decode_threads: int | None = None,
        options: PlanOptions = DEFAULT_OPTIONS,
    ) -> None:
        self.path = file.path
        self.threads = _check_threads(default_threads() if threads is None else threads)
        self.decode_threads = _check_threads(
            self.threads if decode_threads is None else decode_threads
        )
        available = native.available_kernels()
        self.kernels = kernels or available[0]
        if self.kernels not in available:
            raise JumpseatError(
                f"This CPU has no {kernels!r} kernels. It runs {', '.join(available)}."
            )

        plan = build_plan(file, options)
        # Each program's index, and the width of its result.
        self.programs = {
            name: (index, 0 if program.result == NONE else plan.widths[program.result])
            for index, (name, program) in enumerate(plan.programs.items())
        }
        library, flat = native.library(), plan.to_bytes()
        self.handle = library.js_model_new(
            flat, len(flat), self.kernels.encode(), self.threads, self.decode_threads
        )
        if not self.handle:
            raise JumpseatError(f"{file.path} cannot be loaded: {native.last_error()}.")
        free_with_owner(self, library.js_model_free, self.handle)

        # Largest first, for a low peak: a tensor's stored copy is held while it is packed.
        for index, weight in sorted(
            enumerate(plan.weights.table), key=lambda entry: -entry[1].size
        ):
            data = np.ascontiguousarray(weight.data())
            if library.js_model_load(self.handle, index, data.ctypes.data, data.nbytes) < 0:
                raise file.damage_error(native.last_error())
            del data
        native.trim_heap()
        self.resident_bytes = int(library.js_model_resident_bytes(self.handle))


def _check_threads(threads: int) -> int:
    if not 1 <= operator.index(threads) <= native.MAX_THREADS:
        raise JumpseatError(f"Threads must be from 1 to {native.MAX_THREADS}, not {threads}.")
    return int(threads)
