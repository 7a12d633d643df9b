"""Metrics of answers: counts, flagged and declined shares, and latency percentiles."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from jumpseat.fleet.events.columns import REASON_BITS
from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import QueryEngine
from jumpseat.protocol.stored import Json

_ALL_TIME = 1 << 62
_REPORTED_QUESTIONS = 20


@dataclass(frozen=True)
class MetricsFilter:
    """Which events a query covers."""

    since: int = 0  # in milliseconds, at the start of a time slot
    release: str = ""  # empty means all
    group: str = ""


@dataclass(frozen=True)
class AnswerMetrics:
    """The metrics of one set of answers. `reasons` counts the flags by reason."""

    answers: int = 0
    flagged: int = 0
    declined: int = 0
    median_ms: int | None = None
    p95_ms: int | None = None
    reasons: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REASON_BITS, 0))

    def share(self, count: int) -> float | None:
        """Returns `count` as a share of the answers, or None if there are none.

        It is capped at 1, since a verdict can arrive for an answer that a full outbox dropped.
        """
        return min(count / self.answers, 1) if self.answers else None

    @property
    def flagged_share(self) -> float | None:
        return self.share(self.flagged)

    @property
    def declined_share(self) -> float | None:
        return self.share(self.declined)

    def to_json(self) -> Json:
        shares = {"flagged_share": self.flagged_share, "declined_share": self.declined_share}
        return asdict(self) | shares


def query_over_time(
    engine: QueryEngine, scope: MetricsFilter, step_ms: int, split: str = ""
) -> dict[str, dict[int, AnswerMetrics]]:
    """Returns a time series of metrics for each release or group, keyed by each slot's start.

    `split` is "release" or "group". Without it there is one series, under the key "".
    """
    found: dict[str, dict[int, AnswerMetrics]] = {}
    for row in engine.fetch_rows(sql.METRICS, **asdict(scope), step=step_ms, split=split):
        counts = row["answers"], row["flagged"], row["declined_answers"]
        reasons = {name: row[name] for name in REASON_BITS}
        values = AnswerMetrics(*counts, row["median_ms"], row["p95_ms"], reasons)
        found.setdefault(row["part"], {})[row["slot"]] = values
    return found


def query_by(engine: QueryEngine, scope: MetricsFilter, split: str) -> dict[str, AnswerMetrics]:
    """Returns the metrics of each release or group, as `split` says."""
    return {
        part: slots[0] for part, slots in query_over_time(engine, scope, _ALL_TIME, split).items()
    }


def query_total(engine: QueryEngine, scope: MetricsFilter) -> AnswerMetrics:
    return query_by(engine, scope, "").get("", AnswerMetrics())


def decode_reasons(bits: int) -> list[str]:
    return [name for name, bit in REASON_BITS.items() if bits & bit]


def to_datetime(milliseconds: float) -> datetime:
    return datetime.fromtimestamp(int(milliseconds // 1000), UTC)


def build_report(engine: QueryEngine) -> Json:
    """Returns the JSON of `fleet report`."""
    everything = MetricsFilter()
    days = query_over_time(engine, everything, sql.DAY_MS).get("", {})
    questions = engine.fetch_rows(sql.QUESTIONS, frequent=_REPORTED_QUESTIONS, newest=0)
    splits = {
        f"{split}s": [
            {split: part or None} | values.to_json()
            for part, values in query_by(engine, everything, split).items()
        ]
        for split in ("release", "group")
    }
    return (
        query_total(engine, everything).to_json()
        | splits
        | {
            "days": [
                {"day": str(to_datetime(at).date())} | day.to_json() for at, day in days.items()
            ],
            "questions": [row | {"reasons": decode_reasons(row["reasons"])} for row in questions],
        }
    )
