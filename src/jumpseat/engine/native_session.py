"""Native sessions, which hold the KV caches, and forward passes over one or more of them."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine import native
from jumpseat.engine.native_model import NativeModel, free_with_owner
from jumpseat.errors import JumpseatError

Ids = Sequence[int] | NDArray[np.integer[Any]]


@dataclass(frozen=True)
class ForwardBatch:
    """One session's input to a forward pass. jumpseat.h describes the fields, under js_batch."""

    tokens: Ids = ()
    position: int = 0
    keep: int = 1  # how many rows of results it gives
    segments: Ids = ()
    targets: Ids = ()
    features: NDArray[np.float32] | None = None


class NativeSession:
    """Owns a js_session: the KV caches and working buffers of one sequence."""

    def __init__(self, model: NativeModel, context: int, cache_bits: int = 16) -> None:
        self.model, self.context, self.cache_bits = model, context, cache_bits
        self.handle = native.library().js_session_new(model.handle, context, cache_bits)
        if not self.handle:
            raise JumpseatError(
                f"Cannot hold a context of {context:,} tokens: {native.last_error()}."
            )
        free_with_owner(self, native.library().js_session_free, self.handle)

    def run(
        self, program: str, batch: ForwardBatch, result: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        return run_together(program, [self], [batch], result)

    def save(self, length: int) -> bytes:
        save = native.library().js_session_save
        data = ctypes.create_string_buffer(_check_status(save(self.handle, length, None, 0)))
        _check_status(save(self.handle, length, data, len(data)))
        return data.raw

    def restore(self, length: int, data: bytes) -> None:
        _check_status(native.library().js_session_restore(self.handle, length, data, len(data)))


def run_together(
    program: str,
    sessions: Sequence[NativeSession],
    batches: Sequence[ForwardBatch],
    result: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """Runs one forward pass for all sessions. The result holds each batch's kept rows in turn."""
    model, count = sessions[0].model, len(sessions)
    keep_alive: list[NDArray[Any]] = []

    def pointer(values: Any, wanted: int, dtype: type) -> int | None:
        """Null unless there are `wanted` rows, which the library reads from any pointer."""
        if values is None or len(values) != wanted:
            return None
        keep_alive.append(np.ascontiguousarray(values, dtype))
        return keep_alive[-1].ctypes.data

    packed = (native.JsBatch * count)()
    for slot, batch in zip(range(count), batches, strict=True):
        rows, width = (len(batch.tokens), 0) if batch.features is None else batch.features.shape
        packed[slot] = native.JsBatch(
            pointer(batch.tokens, rows, np.int32),
            pointer(batch.segments, rows, np.int32),
            pointer(batch.targets, batch.keep, np.int32),
            pointer(batch.features, rows, np.float32),
            *(width, rows, batch.position, batch.keep),
        )
    index, width = model.programs[program]
    if result is None:
        result = np.empty((sum(batch.keep for batch in batches), width), np.float32)
    handles = (ctypes.c_void_p * count)(*(session.handle for session in sessions))
    if native.library().js_run(handles, packed, count, index, result.ctypes.data, result.size) < 0:
        raise JumpseatError(f"{model.path} cannot run: {native.last_error()}.")
    return result


def _check_status(status: int) -> int:
    if status < 0:
        raise JumpseatError(f"The session's state cannot be copied: {native.last_error()}.")
    return status
