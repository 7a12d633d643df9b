"""Quantizes one model to many types by many methods, and measures each against the original."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from jumpseat.engine.model import Model
from jumpseat.files import write_atomically
from jumpseat.formats.codecs.grid import Floats
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.mixes import find_mix
from jumpseat.models.convert import bits_per_weight
from jumpseat.progress import Stages
from jumpseat.quantize.job import QuantizeRequest, find_outliers, quantize
from jumpseat.quantize.perplexity import (
    Chunks,
    ReferenceLogprobs,
    check_same_vocabulary,
    measure_perplexity,
)
from jumpseat.quantize.sweep_results import PEER, SweepResult, read_results, write_results

_RESULTS = "results.json"

SpeedTimer = Callable[[Model], tuple[float, float]]  # tokens a second in prefill and in decode


@dataclass(frozen=True)
class Sweep:
    """A resumable comparison of quantized forms of one model. Its results are kept in `folder`."""

    source: Path  # a GGUF file of floats
    chunks: Chunks
    folder: Path
    timer: SpeedTimer
    threads: int | None = None
    keep: bool = False  # whether to keep the quantized files

    def run(self, entries: Sequence[QuantizeRequest | Path], stages: Stages) -> list[SweepResult]:
        """Measures each request or peer's file that the folder has no result for yet."""
        known = read_results(self.folder / _RESULTS)
        keyed = {self._compute_key(entry, self.chunks): entry for entry in entries}
        if missing := {key: entry for key, entry in keyed.items() if key not in known}:
            with self._run_reference(missing.values(), stages) as reference:
                for key, entry in missing.items():
                    entry_stages = _prefix_stages(stages, " ".join(_label_entry(entry)))
                    path = entry if isinstance(entry, Path) else self._quantize(entry, entry_stages)
                    known[key] = self._measure(path, _label_entry(entry), reference, entry_stages)
                    write_results(self.folder / _RESULTS, known)
                    if isinstance(entry, QuantizeRequest):
                        self._get_temporary_path(entry).unlink(missing_ok=True)
        for entry in entries:
            if isinstance(entry, QuantizeRequest) and self.keep:
                self._quantize(entry, stages)
        return [known[key] for key in keyed]

    def find_outliers(
        self, request: QuantizeRequest, stages: Stages
    ) -> dict[str, tuple[Floats, Floats]]:
        """Runs `job.find_outliers`, and caches the result in the folder."""
        path = self.folder / f"outliers-{self._compute_key(request)}.npz"
        if not path.exists():
            found: dict[str, Any] = find_outliers(self.source, request, stages)
            with write_atomically(path) as partial, partial.open("wb") as stream:
                np.savez(stream, **found)
        with np.load(path) as kept:
            return {name: (before, after) for name, (before, after) in kept.items()}

    def _run_reference(
        self, entries: Iterable[QuantizeRequest | Path], stages: Stages
    ) -> ReferenceLogprobs:
        full = Model(self.source, self.threads)
        for entry in entries:
            if isinstance(entry, Path):
                check_same_vocabulary(Model(entry, self.threads), full, self.chunks, str(entry))
        self.folder.mkdir(parents=True, exist_ok=True)
        return ReferenceLogprobs(
            full, self.chunks, stages("Running the unquantized model"), self.folder
        )

    def _compute_key(self, entry: QuantizeRequest | Path, chunks: Chunks | None = None) -> str:
        """Hashes everything that a file depends on, or with `chunks`, that its result does."""
        subject = repr(_identify_file(entry)) if isinstance(entry, Path) else entry.to_cache_key()
        ids = None if chunks is None else chunks.tolist()
        key = f"({_identify_file(self.source)!r}, {subject}, {ids!r})"
        return hashlib.sha256(key.encode()).hexdigest()[:8]

    def _get_temporary_path(self, request: QuantizeRequest) -> Path:
        """A file that is not to be kept has its own name, so that no run deletes a kept one."""
        return self.folder / f".{self._compute_key(request)}.gguf"

    def _quantize(self, request: QuantizeRequest, stages: Stages) -> Path:
        kept = self.folder / f"{request.type}-{request.method}-{self._compute_key(request)}.gguf"
        if kept.exists():
            return kept
        if not (path := self._get_temporary_path(request)).exists():
            quantize(self.source, path, request, stages)
        return path.replace(kept) if self.keep else path

    def _measure(
        self, path: Path, names: tuple[str, str], reference: ReferenceLogprobs, stages: Stages
    ) -> SweepResult:
        file, model = GgufFile(path), Model(path, self.threads)
        score = measure_perplexity(model, self.chunks, reference, stages("Measuring"))
        sizes = bits_per_weight(file), file.bytes, model.resident_bytes
        prefill, decode = self.timer(model)
        return SweepResult(names[0], names[1], *sizes, model.threads, prefill, decode, score)


def build_requests(
    types: Sequence[str],
    methods: Sequence[str],
    activations: Sequence[str],
    common: QuantizeRequest,
) -> list[QuantizeRequest]:
    """Returns a request for each combination of type, method and activations.

    Float types are only converted.
    """
    requests = []
    kinds: Sequence[str | None] = activations or (None,)
    for name, method, kind in product(types, methods, kinds):
        if (mix := find_mix(name)).body.block == 1:
            requests.append(QuantizeRequest(mix.name, "rtn"))
            continue
        request = replace(common, type=mix.name, method=method, activations=kind)
        requests.append(
            request if request.window_count else replace(request, texts=(), tokens=None)
        )
    return requests


def _identify_file(path: Path) -> tuple[str, int, int]:
    return str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns


def _label_entry(entry: QuantizeRequest | Path) -> tuple[str, str]:
    if isinstance(entry, Path):
        return entry.name.removesuffix(".gguf"), PEER
    kind = f" ({entry.activations})" if entry.activations else ""
    return entry.mix.name, f"{entry.method}{kind}"


def _prefix_stages(stages: Stages, prefix: str) -> Stages:
    return lambda stage: stages(f"{prefix}: {stage}")
