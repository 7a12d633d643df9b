"""`Unit`, one piece of the manual that can be an answer."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from jumpseat.bundle.passages import Passage, Sentence, join_sentences

_CONTEXT_CHARACTERS = 160  # that the models read in front of a unit's own sentence
_TEXT_CHARACTERS = 420
_PROCEDURE_CHARACTERS = 260


class UnitKind(StrEnum):
    """The kinds of unit."""

    FACT = "fact"  # a sentence or a table's row, with what it leans on
    PROCEDURE = "procedure"  # preconditions, warnings and every step
    RULE = "rule"  # a prohibition or a limit
    INDICATOR = "indicator"  # what a lamp or a message means


@dataclass(frozen=True)
class Indicator:
    """A lamp or a message. A field is empty where neither the manual nor a standard tells it."""

    name: str
    colour: str
    look: str
    action: tuple[int, ...]  # the unit's sentences that say what to do


@dataclass(frozen=True)
class Unit(Passage):
    """A passage that means the same away from its neighbours.

    It is built around one sentence, its `anchor`. The sentences before that are its conditions
    and what it refers back to, and those after it depend on it. A procedure's anchor is its first
    step, and each of its steps is also the anchor of a fact.
    """

    kind: UnitKind
    anchor: int
    steps: tuple[tuple[int, ...], ...] = ()  # each with the notices that stand inside it
    warnings: tuple[Passage, ...] = ()  # that govern it and are not among its own sentences
    indicator: Indicator | None = None
    questions: tuple[str, ...] = ()  # likely ones, which a writer gave it

    @property
    def sentence(self) -> Sentence:
        return self.section.sentences[self.anchor]

    @property
    def context(self) -> tuple[int, ...]:
        return tuple(index for index in self.indices if index < self.anchor)

    @cached_property
    def search_text(self) -> str:
        """What the embedder and the reranker read. They are trained on this very form."""
        sentences = self.section.sentences
        before = join_sentences(
            sentences[index].text for index in self.context if sentences[index].kind != "heading"
        )[-_CONTEXT_CHARACTERS:]
        if self.steps:
            steps = join_sentences(sentences[step[0]].text for step in self.steps)
            own = f"[{len(self.steps)} steps] {steps[:_PROCEDURE_CHARACTERS]}"
        elif self.sentence.introduces:
            own = Passage(self.section, self.indices[len(self.context) :]).quote
            own = own[:_PROCEDURE_CHARACTERS]
        else:
            own = self.sentence.text[:_TEXT_CHARACTERS]
        look = f"({self.indicator.look})" if self.indicator and self.indicator.look else ""
        return join_sentences([self.section.topic and f"{self.section.topic}:", before, own, look])
