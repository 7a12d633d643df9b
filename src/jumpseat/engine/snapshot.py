"""Serializes a session: its tokens and its KV caches.

Format 1, little-endian: the magic, the SHA-256 of all that follows it, the fingerprint, a 32-bit
count, that many 32-bit tokens, and the caches. The caches only save time: if the fingerprint
differs they are ignored, and the tokens are fed again.
"""

import hashlib
import struct
from weakref import WeakKeyDictionary

import numpy as np

from jumpseat.engine.native import NUMERICS_VERSION
from jumpseat.engine.native_model import NativeModel
from jumpseat.engine.native_session import ForwardBatch, NativeSession
from jumpseat.errors import JumpseatError

_MAGIC = b"JSSTATE1"
_HEADER = struct.Struct("<32sI")
_DIGEST_BYTES = 32

_probes: WeakKeyDictionary[NativeModel, bytes] = WeakKeyDictionary()


def save(session: NativeSession, tokens: list[int]) -> bytes:
    header = _HEADER.pack(_fingerprint(session), len(tokens))
    body = header + np.array(tokens, "<i4").tobytes() + session.save(len(tokens))
    return _MAGIC + hashlib.sha256(body).digest() + body


def read(session: NativeSession, saved: bytes) -> tuple[list[int], bytes | None]:
    """Returns the saved tokens, and the caches if they are valid for this model and cache type."""
    body = saved[len(_MAGIC) + _DIGEST_BYTES :]
    if not saved.startswith(_MAGIC + hashlib.sha256(body).digest()):
        raise JumpseatError("These bytes are no saved session, or they are cut or damaged.")
    fingerprint, count = _HEADER.unpack_from(body)
    tokens = np.frombuffer(body, "<i4", count, _HEADER.size)
    caches = bytes(body[_HEADER.size + tokens.nbytes :])
    return tokens.tolist(), caches if fingerprint == _fingerprint(session) else None


def _fingerprint(session: NativeSession) -> bytes:
    """Identifies the model, the numerics version and the cache type.

    The model is known by the logits of a few tokens, which depend on every layer and cost less than
    hashing the weights.
    """
    model = session.model
    if model not in _probes:
        tokens = np.linspace(0, model.programs["logits"][1] - 1, 4).astype(np.int32)
        logits = NativeSession(model, len(tokens)).run("logits", ForwardBatch(tokens))
        _probes[model] = hashlib.sha256(logits.tobytes()).digest()
    return hashlib.sha256(_probes[model] + bytes([NUMERICS_VERSION, session.cache_bits])).digest()
