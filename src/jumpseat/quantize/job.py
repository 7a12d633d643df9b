"""A whole quantization job: calibrate, select types, quantize each layer, distill and write."""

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
from jumpseat.extras import require_extras
from jumpseat.files import fsync_path
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.mixes import Mix
from jumpseat.formats.types import F32, StoredType
from jumpseat.formats.writer import EncodedTensor, write_gguf
from jumpseat.models.convert import convert, find_runtime_mix
from jumpseat.models.plan.options import ACTIVATIONS, ACTIVATIONS_KEY, METHOD_KEY, RANGES_KEY
from jumpseat.progress import Progress, Stages, ignore_progress
from jumpseat.quantize import budget, preparation, type_selection
from jumpseat.quantize.arrays import ArrayBackend, Floats, load_torch_backend, select_backend
from jumpseat.quantize.imatrix_file import Imatrix, write_imatrix
from jumpseat.quantize.layer import GROUPS, Layer
from jumpseat.quantize.layerwise import LayerwiseQuantizer
from jumpseat.quantize.methods import smoothquant
from jumpseat.quantize.network import EMBEDDING, FloatNetwork
from jumpseat.quantize.request import QuantizeRequest
from jumpseat.quantize.work import WorkFolder, open_work_folder

__all__ = ["QuantizeRequest", "compute_job_digest", "find_outliers", "quantize"]

log = logging.getLogger(__name__)


def quantize(
    source: Path,
    target: Path,
    request: QuantizeRequest,
    stages: Stages = ignore_progress,
    name: str = "",
) -> None:
    """Quantizes `source`, a checkpoint folder or a GGUF file, into the GGUF file `target`.

    Progress messages call the model `name`. Repeating an interrupted call resumes it.
    """
    for path in filter(None, (target, request.save_imatrix)):
        _check_writable(path)
    if request.texts and not request.window_count:
        log.warning("The calibration text is not used: nothing that was asked for needs it.")
    with _explain_full_disk(target):
        if not request.window_count and not request.imatrix:
            convert(source, target, _resolve_mix(request), stages, name or source.name)
            return
        with (
            _open_backend(request) as backend,
            open_work_folder(target, compute_job_digest(source, request)) as work,
        ):
            network = FloatNetwork(preparation.load_float_model(source, work, stages), backend)
            _quantize_calibrated(network, request, work, stages).replace(target)
            fsync_path(target.parent)


def find_outliers(
    source: Path, request: QuantizeRequest, stages: Stages = ignore_progress
) -> dict[str, tuple[Floats, Floats]]:
    """Returns the peak of each input channel of each matrix group, before and after SmoothQuant."""
    request, peaks_by_input = replace(request, method="smoothquant", imatrix=None), {}
    with _open_backend(request) as backend, TemporaryDirectory() as folder:
        network = FloatNetwork(
            preparation.load_float_model(source, WorkFolder(Path(folder)), stages), backend
        )
        windows = preparation.collect_windows(network, request, stages)
        x = network.embed(windows, network.read_tensor(EMBEDDING))
        types, progress = type_selection.select_by_mix(network, request), stages("Finding outliers")
        for index in range(network.shape.layers):
            layer = Layer.load(network, index, types)
            layer.trace(x)
            before = [layer.inputs[group].peaks for group in GROUPS]
            smoothquant.smooth(layer, request.activations or "tensor", compensated=False)
            for group, peaks in zip(GROUPS, before, strict=True):
                peaks_by_input[f"blk.{index}.{group.name}"] = peaks, layer.inputs[group].peaks
            x = layer.output
            progress(index + 1, network.shape.layers)
    return peaks_by_input


def _quantize_calibrated(
    network: FloatNetwork, request: QuantizeRequest, work: WorkFolder, stages: Stages
) -> Path:
    """Runs the methods, and returns the finished file, which is still in the work folder."""
    file, methods = network.file, request.methods
    importance = preparation.load_importance(request.imatrix, network) if request.imatrix else {}
    allowed = (
        budget.compute_matrix_budget(file, request.size, request.bits) if request.has_budget else 0
    )
    windows = work.load_or_compute(
        "text", lambda: {"ids": preparation.collect_windows(network, request, stages)}
    )["ids"]
    mix = _resolve_mix(request)
    if request.has_budget:
        types = type_selection.select_by_sensitivity(network, windows, allowed, work, stages)
        mix = replace(mix, file_type=type_selection.infer_file_type(types))
    else:
        types = type_selection.select_by_mix(network, request)
    size = sum(types[name].tensor_bytes(info.shape) for name, info in file.tensors.items())
    layerwise_windows = windows[: request.window_count]
    # The folder holds the tensors once as layers and once in each output file. It also holds two
    # sets of hidden states, each in an old and a new copy.
    states = 4 * F32.tensor_bytes((layerwise_windows.size, network.shape.width))
    work.check_free_space(size * (4 if "distill" in methods else 2) + states)

    layerwise = LayerwiseQuantizer(
        network, types, methods, request.activations or ACTIVATIONS[0], importance, work
    )
    layerwise.run(
        layerwise_windows, stages(f"Quantizing by {'+'.join(m for m in methods if m != 'distill')}")
    )
    if request.save_imatrix:
        write_imatrix(
            request.save_imatrix, Imatrix(layerwise.read_importance(), layerwise_windows.size)
        )
    metadata = file.metadata | mix.metadata | {METHOD_KEY: "+".join(methods)}
    if request.activations == "tensor":
        metadata[RANGES_KEY] = np.maximum(layerwise.read_ranges(), np.float32(1e-6))
    write = partial(_write, metadata, file, types)
    rounded = write(work.folder / "rounded.gguf", layerwise.read_tensor, stages("Writing"))
    if "distill" not in methods:
        return rounded
    from jumpseat.quantize.methods import distill

    student = distill.Student(FloatNetwork(GgufFile(rounded), load_torch_backend()))
    # The layerwise pass has overfitted its own windows, so unseen ones come first.
    distill_windows = windows[::-1][: request.window_count]
    distill.tune(
        student, Model(file.path, request.threads), distill_windows, work, stages("Distilling")
    )
    return write(work.folder / "distilled.gguf", student.encode_tensor, stages("Writing"))


def _resolve_mix(request: QuantizeRequest) -> Mix:
    settings: dict[str, Any] = {ACTIVATIONS_KEY: request.activations} if request.activations else {}
    # With no other option, q4_0 means the same conversion as bundles get.
    is_default = request.mix.name == "q4_0" and request.method is None and not settings
    mix = find_runtime_mix("q4_0") if is_default else request.mix
    return replace(mix, settings={**mix.settings, **settings})


def _write(
    metadata: Mapping[str, Any],
    file: GgufFile,
    types: Mapping[str, StoredType],
    path: Path,
    read_tensor: Callable[[str], Bytes],
    progress: Progress,
) -> Path:
    tensors = [
        (EncodedTensor(name, info.shape, partial(read_tensor, name)), types[name])
        for name, info in file.tensors.items()
    ]
    write_gguf(path, metadata, tensors, progress)
    return path


def compute_job_digest(source: Path, request: QuantizeRequest) -> str:
    """Hashes everything that the result depends on: the input files and the request."""
    paths = [*sorted(source.iterdir())] if source.is_dir() else [source]
    paths += [request.imatrix] if request.imatrix else []
    files = [(p.resolve(), p.stat().st_size, p.stat().st_mtime_ns) for p in paths if p.is_file()]
    return hashlib.sha256(f"({files!r}, {request.to_cache_key()})".encode()).hexdigest()[:16]


def _check_writable(path: Path) -> None:
    """Fails now, rather than after an hour's work."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise JumpseatError(f"{path} is a folder. Name a file to write.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise JumpseatError(f"Cannot write {path}: {folder} is no folder that you may write in.")


@contextmanager
def _open_backend(request: QuantizeRequest) -> Iterator[ArrayBackend]:
    with require_extras("studio"):
        from threadpoolctl import threadpool_limits
    if "distill" in request.methods:
        load_torch_backend()  # fails early without torch, and lets its threads be limited
    backend = load_torch_backend() if "omniquant" in request.methods else select_backend()
    with threadpool_limits(request.threads or default_threads()):
        yield backend


@contextmanager
def _explain_full_disk(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:  # NumPy reports a short write with no error number
        if error.errno not in (None, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise JumpseatError(
            f"Cannot write {target}: {error.strerror or 'the disk is full'}. "
            "Free some space, or write to another place."
        ) from error
