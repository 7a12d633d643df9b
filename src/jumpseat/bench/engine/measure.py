"""Runs every case on each engine in turn, and builds the report."""

import logging
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jumpseat.bench.engine.cases import CASES, time_case
from jumpseat.bench.engine.peers import Peer
from jumpseat.engine.model import Model
from jumpseat.engine.roofline import count_token_costs, measure_machine_limits
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.progress import Progress

log = logging.getLogger(__name__)

OURS, ADAPTED = "jumpseat", "with adapter"


@dataclass(frozen=True)
class EngineReport:
    """The result of `jumpseat bench MODEL`. The field names are JSON keys."""

    kernels: str
    threads: int
    file_bytes: int
    resident_bytes: int
    tokens_per_second: dict[str, dict[str, float]]  # by engine, then by case
    limits: dict[str, float]  # of this machine
    shares: dict[str, float]  # of the limits: memory in decode, int8 in prefill
    check_4_in_decode_steps: float
    warnings: list[str]


def measure_engine(
    path: Path,
    model: Model,
    peers: Sequence[Peer],
    rounds: int,
    progress: Progress,
    adapted: Model | None = None,
) -> EngineReport:
    """Times every case `rounds` times.

    Speeds are medians, and a peer's is the better of flash attention on and off. The machine's
    limits are the best rates seen.
    """
    warnings = [
        f"{peer.name} was built without this CPU's vector instructions, so it is no fair peer."
        for peer in peers
        if peer.lacks_vector_code(model.kernels)
    ]
    for warning in warnings:
        log.warning("Warning: %s", warning)

    samples: dict[tuple[str, str, bool], list[float]] = defaultdict(list)
    limits = []
    for step, (name, case) in enumerate([*CASES.items()] * rounds, 1):
        samples[OURS, name, False].append(time_case(model, case))
        if adapted:
            samples[ADAPTED, name, False].append(time_case(adapted, case))
        if name == "decode":
            limits.append(measure_machine_limits(model.kernels, model.threads))
        for peer in peers:
            for flash in (False, True):
                samples[peer.name, name, flash].append(
                    peer.time_case(path, model.threads, case, flash)
                )
        progress(step, len(CASES) * rounds)
    speeds: dict[str, dict[str, float]] = defaultdict(dict)
    for (engine, name, _), found in samples.items():
        speeds[engine][name] = max(speeds[engine].get(name, 0), round(statistics.median(found), 2))

    file, ours = GgufFile(path), speeds[OURS]
    costs = count_token_costs(file)
    bandwidth = max(limit.bytes for limit in limits)
    products = max(limit.products for limit in limits)
    return EngineReport(
        model.kernels,
        model.threads,
        file.bytes,
        model.resident_bytes,
        dict(speeds),
        {
            "memory_gb_per_second": round(bandwidth / 1e9, 1),
            "int8_gmac_per_second": round(products / 1e9, 1),
        },
        {
            "memory": round(ours["decode"] * costs.bytes / bandwidth, 3),
            "int8": round(ours["prefill_512"] * costs.products / products, 3),
        },
        round(4 * ours["decode"] / ours["check_4"], 2),
        warnings,
    )
