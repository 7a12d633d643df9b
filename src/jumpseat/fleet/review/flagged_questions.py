"""Reads the flagged questions, merging those that differ only in case or punctuation."""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import reduce
from operator import or_

from jumpseat.fleet.products import EventScope
from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import QueryEngine

MAX_FREQUENT, MAX_NEWEST = 8000, 2000
_WORD = re.compile(r"(?:(?<!\w)-)?\d+|[^\W\d_]+|\+")


@dataclass(frozen=True)
class FlaggedQuestion:
    """One wording of a question, with its flags summed. The fields are those of `sql.QUEUE`."""

    question: str
    times: int  # how often it was flagged
    refusals: int  # how often the guide declined it
    reasons: int  # a bit mask
    last_ms: int
    # These six come from its latest flag.
    release: str | None
    answer: str | None
    passage: str | None
    section: str | None
    page: int | None
    is_approved: bool  # the answer was a maker's or a reviewer's text, and not the manual's
    parts: tuple["FlaggedQuestion", ...] = ()  # if it sums several releases or spellings

    @property
    def by_release(self) -> tuple["FlaggedQuestion", ...]:
        """Its flags, in parts that each come from one release."""
        return self.parts or (self,)


def hash_question(question: str) -> str:
    """Returns the question's key: a hash that ignores case and punctuation."""
    normalized = re.sub("['’]", "", unicodedata.normalize("NFKC", question).casefold())
    return hashlib.sha256((" ".join(_WORD.findall(normalized)) or normalized).encode()).hexdigest()[
        :24
    ]


def read_flagged_questions(engine: QueryEngine, scope: EventScope) -> dict[str, FlaggedQuestion]:
    """Returns the commonest and the newest flagged questions by key, the most frequent first."""
    rows = engine.fetch_rows(sql.QUEUE, **asdict(scope), frequent=MAX_FREQUENT, newest=MAX_NEWEST)
    parts: dict[str, list[FlaggedQuestion]] = {}
    for row in rows:
        parts.setdefault(hash_question(row["question"]), []).append(FlaggedQuestion(**row))
    found = {key: merge_flags(own) for key, own in parts.items()}
    return dict(sorted(found.items(), key=lambda named: -named[1].times))


def merge_flags(parts: list[FlaggedQuestion]) -> FlaggedQuestion:
    """Sums one wording's flags. The first part gives its spelling, and the latest its answer."""
    if len(parts) == 1:
        return parts[0]
    return replace(
        max(parts, key=lambda part: part.last_ms),
        question=parts[0].question,
        times=sum(part.times for part in parts),
        refusals=sum(part.refusals for part in parts),
        reasons=reduce(or_, (part.reasons for part in parts)),
        parts=tuple(parts),
    )


def read_most_asked(engine: QueryEngine, scope: EventScope, count: int) -> dict[str, int]:
    """Returns how often each of the commonest questions was asked, whether flagged or not."""
    spellings: dict[str, str] = {}
    times = Counter[str]()
    for row in engine.fetch_rows(sql.MOST_ASKED, **asdict(scope)):
        spelling = spellings.setdefault(hash_question(row["question"]), row["question"])
        times[spelling] += row["times"]
    return dict(times.most_common(count))
