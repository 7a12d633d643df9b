"""The ctypes bindings of native/include/jumpseat.h. Each call releases the GIL."""

import ctypes
import itertools
import sys
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import jumpseat.engine
from jumpseat.errors import JumpseatError

NUMERICS_VERSION = 1
MAX_THREADS = 256


class JsBatch(ctypes.Structure):
    """The C struct js_batch: one session's input to a forward pass."""

    _fields_ = (
        ("tokens", c_void_p),
        ("segments", c_void_p),
        ("targets", c_void_p),
        ("features", c_void_p),
        ("feature_width", c_int32),
        ("rows", c_int32),
        ("position", c_int32),
        ("keep", c_int32),
    )


class JsLimits(ctypes.Structure):
    """The C struct js_limits: the machine's peak rates."""

    _fields_ = (("bytes", ctypes.c_double), ("products", ctypes.c_double))


_FUNCTIONS: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "js_error": (c_char_p,),
    "js_kernels": (c_char_p, c_int32),
    "js_model_new": (c_void_p, c_char_p, c_size_t, c_char_p, c_int32, c_int32),
    "js_model_load": (c_int32, c_void_p, c_int32, c_void_p, c_size_t),
    "js_model_resident_bytes": (c_size_t, c_void_p),
    "js_model_free": (None, c_void_p),
    "js_session_new": (c_void_p, c_void_p, c_int32, c_int32),
    "js_session_free": (None, c_void_p),
    "js_run": (c_int64, POINTER(c_void_p), POINTER(JsBatch), c_int32, c_int32, c_void_p, c_size_t),
    "js_session_save": (c_int64, c_void_p, c_int32, c_void_p, c_size_t),
    "js_session_restore": (c_int64, c_void_p, c_int32, c_char_p, c_size_t),
    "js_exponentiate": (ctypes.c_float, c_void_p, c_int32),
    "js_measure_limits": (c_int32, c_char_p, c_int32, POINTER(JsLimits)),
}


@cache
def library() -> ctypes.CDLL:
    name = "libjumpseat.dylib" if sys.platform == "darwin" else "libjumpseat.so"
    # In an editable install, the package spans the source folder and the built one.
    paths = [Path(folder, name) for folder in jumpseat.engine.__path__]
    found = next((path for path in paths if path.exists()), None)
    if found is None:
        raise JumpseatError(f"The engine's library {name} is missing. Install Jumpseat with pip.")
    loaded = ctypes.CDLL(str(found))
    for function, (result, *arguments) in _FUNCTIONS.items():
        getattr(loaded, function).restype = result
        getattr(loaded, function).argtypes = arguments
    return loaded


def last_error() -> str:
    return str(library().js_error().decode())


def trim_heap() -> None:
    """Returns freed memory to the system. Otherwise glibc keeps the megabytes that loading used."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def available_kernels() -> list[str]:
    """The kernel sets that this CPU can run, fastest first."""
    names = itertools.takewhile(bool, map(library().js_kernels, itertools.count()))
    return [name.decode() for name in names]
