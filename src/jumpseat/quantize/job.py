"""From a request to a file: calibrate, choose the types, walk the layers, distill and write."""

import errno
import hashlib
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from jumpseat.engine.cpus import default_threads
from jumpseat.engine.model import Model
from jumpseat.errors import JumpseatError
from jumpseat.extras import needs
from jumpseat.files import sync
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.mixes import Mix
from jumpseat.formats.types import F32, StoredType
from jumpseat.formats.writer import Encoded, write_gguf
from jumpseat.models.convert import convert, recipe_named
from jumpseat.models.variant import ACTIVATIONS, ACTIVATIONS_KEY, METHOD_KEY, RANGES_KEY
from jumpseat.progress import Progress, Stages, silent
from jumpseat.quantize import arrays, budget, choosing, preparing
from jumpseat.quantize.arrays import Floats
from jumpseat.quantize.imatrix_file import Imatrix, write_imatrix
from jumpseat.quantize.layer import GROUPS, Layer
from jumpseat.quantize.layerwise import Walk
from jumpseat.quantize.methods import smoothquant
from jumpseat.quantize.network import TABLE, Network
from jumpseat.quantize.request import Request
from jumpseat.quantize.work import Work, working

__all__ = ["Request", "digest_of", "outliers", "quantize"]

log = logging.getLogger(__name__)


def quantize(
    source: Path, target: Path, request: Request, stages: Stages = silent, name: str = ""
) -> None:
    """`source` is a checkpoint folder or a GGUF file, which progress calls `name`.

    The same call resumes an interrupted one.
    """
    for path in filter(None, (target, request.save_imatrix)):
        _check_writable(path)
    if request.texts and not request.windows:
        log.warning("The calibration text is not used: nothing that was asked for needs it.")
    with _writing(target):
        if not request.windows and not request.imatrix:
            convert(source, target, _mix(request), stages, name or source.name)
            return
        with _computing(request) as place, working(target, digest_of(source, request)) as work:
            network = Network(preparing.in_floats(source, work, stages), place)
            _calibrated(network, request, work, stages).replace(target)
            sync(target.parent)


def outliers(
    source: Path, request: Request, stages: Stages = silent
) -> dict[str, tuple[Floats, Floats]]:
    """The peak of each channel that enters each group of matrices, before and after SmoothQuant."""
    request, found = replace(request, method="smoothquant", imatrix=None), {}
    with _computing(request) as place, TemporaryDirectory() as folder:
        network = Network(preparing.in_floats(source, Work(Path(folder)), stages), place)
        x = network.embed(preparing.windows(network, request, stages), network.tensor(TABLE))
        types, progress = choosing.by_mix(network, request), stages("Finding outliers")
        for index in range(network.shape.layers):
            layer = Layer.of(network, index, types)
            layer.trace(x)
            before = [layer.inputs[group].peaks for group in GROUPS]
            smoothquant.smooth(layer, request.activations or "tensor", compensated=False)
            for group, peaks in zip(GROUPS, before, strict=True):
                found[f"blk.{index}.{group.name}"] = peaks, layer.inputs[group].peaks
            x = layer.leaving
            progress(index + 1, network.shape.layers)
    return found


def _calibrated(network: Network, request: Request, work: Work, stages: Stages) -> Path:
    """The finished file, in the work folder."""
    file, methods = network.file, request.methods
    given = preparing.importance(request.imatrix, network) if request.imatrix else {}
    allowed = budget.for_matrices(file, request.size, request.bits) if request.budgeted else 0
    windows = work.kept("text", lambda: {"ids": preparing.windows(network, request, stages)})["ids"]
    mix = _mix(request)
    if request.budgeted:
        types = choosing.by_sensitivity(network, windows, allowed, work, stages)
        mix = replace(mix, file_type=choosing.file_type(types))
    else:
        types = choosing.by_mix(network, request)
    size = sum(types[name].tensor_bytes(info.shape) for name, info in file.tensors.items())
    walked = windows[: request.windows]
    # The tensors lie there as layers and as each file; two sets of states, each old and new.
    states = 4 * F32.tensor_bytes((walked.size, network.shape.width))
    work.check_room(size * (4 if "distill" in methods else 2) + states)

    walk = Walk(network, types, methods, request.activations or ACTIVATIONS[0], given, work)
    walk.run(walked, stages(f"Quantizing by {'+'.join(m for m in methods if m != 'distill')}"))
    if request.save_imatrix:
        write_imatrix(request.save_imatrix, Imatrix(walk.importance(), walked.size))
    metadata = file.metadata | mix.metadata | {METHOD_KEY: "+".join(methods)}
    if request.activations == "tensor":
        metadata[RANGES_KEY] = np.maximum(walk.ranges(), np.float32(1e-6))
    write = partial(_write, metadata, file, types)
    rounded = write(work.folder / "rounded.gguf", walk.stored, stages("Writing"))
    if "distill" not in methods:
        return rounded
    from jumpseat.quantize.methods import distill

    student = distill.Student(Network(GgufFile(rounded), arrays.with_gradients()))
    # The walk has fitted its own windows too well to learn from, so others come first.
    fresh = windows[::-1][: request.windows]
    distill.tune(student, Model(file.path, request.threads), fresh, work, stages("Distilling"))
    return write(work.folder / "distilled.gguf", student.stored, stages("Writing"))


def _mix(request: Request) -> Mix:
    settings: dict[str, Any] = {ACTIVATIONS_KEY: request.activations} if request.activations else {}
    # With no other choice, q4_0 is the conversion that bundles get.
    usual = request.mix.name == "q4_0" and request.method is None and not settings
    mix = recipe_named("q4_0") if usual else request.mix
    return replace(mix, settings={**mix.settings, **settings})


def _write(
    metadata: Mapping[str, Any],
    file: GgufFile,
    types: Mapping[str, StoredType],
    path: Path,
    stored: Callable[[str], Bytes],
    progress: Progress,
) -> Path:
    tensors = [
        (Encoded(name, info.shape, partial(stored, name)), types[name])
        for name, info in file.tensors.items()
    ]
    write_gguf(path, metadata, tensors, progress)
    return path


def digest_of(source: Path, request: Request) -> str:
    """Of all that the result depends on."""
    paths = [*sorted(source.iterdir())] if source.is_dir() else [source]
    paths += [request.imatrix] if request.imatrix else []
    files = [(p.resolve(), p.stat().st_size, p.stat().st_mtime_ns) for p in paths if p.is_file()]
    return hashlib.sha256(repr((files, replace(request, threads=None))).encode()).hexdigest()[:16]


def _check_writable(path: Path) -> None:
    """Now, and not after an hour's work."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise JumpseatError(f"{path} is a folder. Name a file to write.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise JumpseatError(f"Cannot write {path}: {folder} is no folder that you may write in.")


@contextmanager
def _computing(request: Request) -> Iterator[arrays.Arrays]:
    with needs("studio"):
        from threadpoolctl import threadpool_limits
    if "distill" in request.methods:
        arrays.with_gradients()  # so that torch is missed at once, and its threads are limited
    place = arrays.with_gradients() if "omniquant" in request.methods else arrays.fastest()
    with threadpool_limits(request.threads or default_threads()):
        yield place


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:  # NumPy reports a short write with no error number
        if error.errno not in (None, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise JumpseatError(
            f"Cannot write {target}: {error.strerror or 'the disk is full'}. "
            "Free some space, or write to another place."
        ) from error
