"""The `Answer` that the guide returns, with its sources, and the checks on a question."""

import re
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from jumpseat.bundle.passages import Passage
from jumpseat.errors import JumpseatError

if TYPE_CHECKING:
    from jumpseat.guide.retrieval.retriever import RetrievalResult

MAX_QUESTION_CHARACTERS = 1000


class Act(StrEnum):
    """What a reply does."""

    ANSWER = "answer"
    DECLINE = "decline"
    CLARIFY = "clarify"  # it asks back
    EMERGENCY = "emergency"
    COMMAND = "command"  # for the car to carry out
    SOCIAL = "social"


@dataclass(frozen=True)
class Source:
    """The place in the manual that an answer comes from."""

    file: str
    page: int | None  # counted from 1; None in a format with no pages
    section: str  # the headings, joined by " > "
    images: list[str] = field(default_factory=list, hash=False)  # paths from the bundle's folder
    page_label: str = ""  # the page's printed number, where it is known


@dataclass(frozen=True)
class Evidence:
    """The passages and the retrieval result behind an answer. It is not public."""

    passages: tuple[Passage, ...] = ()
    retrieval: "RetrievalResult | None" = None  # None if the manual was not searched
    failed_check: str = ""  # why the verifier rejected the model's wording, if it did
    text: str = ""  # the answer without the prompt that says how to go on
    route: str = ""  # what the router took the utterance for
    from_signals: bool = False  # it betrays a signal's value, so it must stay in the vehicle


@dataclass(frozen=True)
class Answer:
    """The guide's reply to one question. docs/guide.md describes the fields."""

    question: str
    answer: str
    declined: bool
    origin: str = "quoted"
    sources: list[Source] = field(default_factory=list)
    timings_ms: dict[str, float] = field(default_factory=dict)
    act: Act = Act.ANSWER
    more: bool = False  # "next" has steps or warnings left to give
    confidence: float = 1.0  # the chance that it is right
    choices: list[str] = field(default_factory=list)  # replies to offer, when it asks back
    evidence: Evidence = field(default=Evidence(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Returns the public fields as plain data, as `ask --json` prints them."""
        plain = asdict(replace(self, evidence=Evidence()))
        del plain["evidence"]
        return plain | {"act": self.act.value}


def validate_question(question: str) -> str:
    """Returns the question without outer spaces, or raises if it is empty, too long or not text."""
    question = question.strip()
    if not question:
        raise JumpseatError("The question is empty.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise JumpseatError(
            f"The question is too long: it has {len(question):,} characters, and the limit is "
            f"{MAX_QUESTION_CHARACTERS:,}. Ask one thing at a time."
        )
    if re.search("[\ud800-\udfff]", question):
        raise JumpseatError("The question holds bytes that are not valid UTF-8.")
    return question


def cite_passage(passage: Passage, pictures: Mapping[str, str] | None = None) -> list[Source]:
    """Returns one source for each page that the passage is on. `pictures` has each key's path."""
    section, paths, pages = (
        passage.section,
        pictures or {},
        dict[tuple[int | None, str], list[str]](),
    )
    for sentence in passage.sentences:
        images = pages.setdefault((sentence.page, sentence.page_label), [])
        images += [
            paths[key] for key in sentence.pictures if key in paths and paths[key] not in images
        ]
    place = " > ".join(section.headings)
    return [Source(section.file, page, place, own, label) for (page, label), own in pages.items()]


def decline(question: str, reason: str) -> Answer:
    """Returns a declined answer whose text is `reason`."""
    return Answer(question, reason, declined=True, act=Act.DECLINE, confidence=0)


def milliseconds_since(start: float, now: float | None = None) -> float:
    return round(1000 * ((now or time.perf_counter()) - start), 1)


def add_timings(answer: Answer, start: float) -> Answer:
    """Returns the answer with the time since `start`, a `time.perf_counter()` value."""
    elapsed = milliseconds_since(start)
    return replace(answer, timings_ms={"first_sentence": elapsed, "total": elapsed})
