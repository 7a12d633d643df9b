"""The flagged questions, with typings that differ only in case or punctuation as one."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, replace

from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import QueryEngine

MAX_FREQUENT, MAX_NEWEST = 8000, 2000
_WORD = re.compile(r"(?:(?<!\w)-)?\d+|[^\W\d_]+|\+")


@dataclass(frozen=True)
class FlaggedQuestion:
    question: str
    times: int
    refusals: int
    reasons: int
    last_ms: int
    # The rest is of the latest time that it was flagged.
    release: str | None
    answer: str | None
    passage: str | None
    section: str | None
    page: int | None


def key_of(question: str) -> str:
    normalized = re.sub("['’]", "", unicodedata.normalize("NFKC", question).casefold())
    return hashlib.sha256((" ".join(_WORD.findall(normalized)) or normalized).encode()).hexdigest()[
        :24
    ]


def read_flagged_questions(engine: QueryEngine) -> dict[str, FlaggedQuestion]:
    """By key, the most frequent first."""
    found: dict[str, FlaggedQuestion] = {}
    for row in engine.fetch_rows(sql.QUESTIONS, frequent=MAX_FREQUENT, newest=MAX_NEWEST):
        key, new = key_of(row["question"]), FlaggedQuestion(**row)
        if old := found.get(key):
            new = replace(
                max(old, new, key=lambda flagged: flagged.last_ms),
                question=old.question,
                times=old.times + new.times,
                refusals=old.refusals + new.refusals,
                reasons=old.reasons | new.reasons,
            )
        found[key] = new
    return dict(sorted(found.items(), key=lambda named: -named[1].times))
