"""Reads the flagged questions, merging those that differ only in case or punctuation."""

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
    """One wording of a question, with its flags summed. The fields are those of `sql.QUESTIONS`."""

    question: str
    times: int  # how often it was flagged
    refusals: int  # how often the guide declined it
    reasons: int  # a bit mask
    last_ms: int
    # The remaining fields come from its latest flag.
    release: str | None
    answer: str | None
    passage: str | None
    section: str | None
    page: int | None


def hash_question(question: str) -> str:
    """Returns the question's key: a hash that ignores case and punctuation."""
    normalized = re.sub("['’]", "", unicodedata.normalize("NFKC", question).casefold())
    return hashlib.sha256((" ".join(_WORD.findall(normalized)) or normalized).encode()).hexdigest()[
        :24
    ]


def read_flagged_questions(engine: QueryEngine) -> dict[str, FlaggedQuestion]:
    """Returns the commonest and the newest flagged questions by key, the most frequent first."""
    found: dict[str, FlaggedQuestion] = {}
    for row in engine.fetch_rows(sql.QUESTIONS, frequent=MAX_FREQUENT, newest=MAX_NEWEST):
        key, new = hash_question(row["question"]), FlaggedQuestion(**row)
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
