"""What the guide gives back."""

import time
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from jumpseat.bundle.text import Passage
from jumpseat.errors import JumpseatError

if TYPE_CHECKING:
    from jumpseat.guide.retrieval.retriever import Finding

MAX_QUESTION_CHARACTERS = 1000


@dataclass(frozen=True)
class Source:
    file: str
    page: int | None  # counted from 1; None in a format with no pages
    section: str  # the headings, joined by " > "


@dataclass(frozen=True)
class Evidence:
    """What an answer rests on. It is no part of the public surface."""

    passages: tuple[Passage, ...] = ()
    finding: "Finding | None" = None  # how the manual was searched, if it was
    failed_check: str = ""  # why the quote was said in place of the model's wording


@dataclass(frozen=True)
class Answer:
    question: str
    answer: str
    declined: bool
    origin: str = "quoted"
    sources: list[Source] = field(default_factory=list)
    timings_ms: dict[str, float] = field(default_factory=dict)
    evidence: Evidence = field(default=Evidence(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Returns the public fields as plain data, as `ask --json` prints them."""
        plain = asdict(replace(self, evidence=Evidence()))
        del plain["evidence"]
        return plain


def checked_question(question: str) -> str:
    question = question.strip()
    if not question:
        raise JumpseatError("The question is empty.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise JumpseatError(
            f"The question is too long: it has {len(question):,} characters, and the limit is "
            f"{MAX_QUESTION_CHARACTERS:,}. Ask one thing at a time."
        )
    return question


def sources_in(passage: Passage) -> list[Source]:
    section = passage.section
    pages = dict.fromkeys(sentence.page for sentence in passage.sentences)
    return [Source(section.file, page, " > ".join(section.headings)) for page in pages]


def declined(question: str, reason: str, finding: "Finding | None" = None) -> Answer:
    return Answer(question, reason, declined=True, evidence=Evidence(finding=finding))


def milliseconds_since(start: float, now: float | None = None) -> float:
    return round(1000 * ((now or time.perf_counter()) - start), 1)


def timed(answer: Answer, start: float) -> Answer:
    elapsed = milliseconds_since(start)
    return replace(answer, timings_ms={"first_sentence": elapsed, "total": elapsed})
