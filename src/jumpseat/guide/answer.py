"""The `Answer` that the guide returns, with its sources, and the checks on a question."""

import time
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from jumpseat.bundle.passages import Passage
from jumpseat.errors import JumpseatError

if TYPE_CHECKING:
    from jumpseat.guide.retrieval.retriever import RetrievalResult

MAX_QUESTION_CHARACTERS = 1000


@dataclass(frozen=True)
class Source:
    """The place in the manual that an answer comes from."""

    file: str
    page: int | None  # counted from 1; None in a format with no pages
    section: str  # the headings, joined by " > "


@dataclass(frozen=True)
class Evidence:
    """The passages and the retrieval result behind an answer. It is not public."""

    passages: tuple[Passage, ...] = ()
    retrieval: "RetrievalResult | None" = None  # None if the manual was not searched
    failed_check: str = ""  # why the verifier rejected the model's wording, if it did


@dataclass(frozen=True)
class Answer:
    """The guide's reply to one question. docs/guide.md describes the fields."""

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


def validate_question(question: str) -> str:
    """Returns the question without outer spaces, or raises if it is empty or too long."""
    question = question.strip()
    if not question:
        raise JumpseatError("The question is empty.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise JumpseatError(
            f"The question is too long: it has {len(question):,} characters, and the limit is "
            f"{MAX_QUESTION_CHARACTERS:,}. Ask one thing at a time."
        )
    return question


def cite_passage(passage: Passage) -> list[Source]:
    """Returns one source for each page that the passage is on."""
    section = passage.section
    pages = dict.fromkeys(sentence.page for sentence in passage.sentences)
    return [Source(section.file, page, " > ".join(section.headings)) for page in pages]


def decline(question: str, reason: str, retrieval: "RetrievalResult | None" = None) -> Answer:
    """Returns a declined answer whose text is `reason`."""
    return Answer(question, reason, declined=True, evidence=Evidence(retrieval=retrieval))


def milliseconds_since(start: float, now: float | None = None) -> float:
    return round(1000 * ((now or time.perf_counter()) - start), 1)


def add_timings(answer: Answer, start: float) -> Answer:
    """Returns the answer with the time since `start`, a `time.perf_counter()` value."""
    elapsed = milliseconds_since(start)
    return replace(answer, timings_ms={"first_sentence": elapsed, "total": elapsed})
