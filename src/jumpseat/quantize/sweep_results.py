"""A sweep's results: as a table, and in the JSON file from which the sweep resumes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.quantize.perplexity import PerplexityScore

FORMAT = 1
PEER = "peer"


@dataclass(frozen=True)
class SweepResult:
    """The size, speed and quality of one quantized file. The field names are JSON keys."""

    type: str  # or a peer's file name
    method: str  # or PEER
    bits_per_weight: float  # of all tensors, with their scales
    file_bytes: int
    resident_bytes: int
    threads: int
    prefill: float  # tokens a second
    decode: float
    score: PerplexityScore

    @property
    def loss(self) -> float:
        """The relative rise in perplexity over the unquantized model."""
        return (self.score.perplexity_ratio or 1) - 1


def as_table(results: Sequence[SweepResult]) -> str:
    """Markdown, with its columns aligned."""
    cells = [
        {
            "Type": r.type.replace("|", "\\|"),
            "Method": r.method,
            "Bits": f"{r.bits_per_weight:.2f}",
            "File MB": f"{r.file_bytes / 1e6:.1f}",
            "Resident MB": f"{r.resident_bytes / 1e6:.1f}",
            "Perplexity": f"{r.score.perplexity:.5g}",
            "Loss": f"{r.loss:+.2%}",
            "KL": f"{r.score.kl:.4f}",
            "Same top": f"{r.score.top_agreement:.1%}",
            "Prefill/s": f"{r.prefill:.0f}",
            "Decode/s": f"{r.decode:.1f}",
            "Threads": str(r.threads),
        }
        for r in sorted(results, key=lambda r: (-round(r.bits_per_weight, 1), r.type))
    ]
    rows = [list(cells[0]), *(list(row.values()) for row in cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * (w - 1) + ("-" if i < 2 else ":") for i, w in enumerate(widths)])
    line = " | ".join(f"{{:{'<' if i < 2 else '>'}{width}}}" for i, width in enumerate(widths))
    return "\n".join(f"| {line.format(*row)} |" for row in rows)


def read_results(path: Path) -> dict[str, SweepResult]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise JumpseatError(f"A newer Jumpseat wrote {path}. Upgrade, or name another folder.")
        return {
            key: SweepResult(**fields | {"score": PerplexityScore(**fields["score"])})
            for key, fields in stored["results"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise JumpseatError(
            f"{path} does not hold a sweep's results. Remove it, or name another folder."
        ) from error


def write_results(path: Path, results: Mapping[str, SweepResult]) -> None:
    stored = {"format": FORMAT, "results": {key: asdict(each) for key, each in results.items()}}
    with write_atomically(path) as partial:
        partial.write_text(json.dumps(stored, indent=1), "utf-8")
