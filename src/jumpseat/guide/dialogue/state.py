"""What a conversation remembers. All of it is immutable, so a prepared reply can be discarded."""

from dataclasses import dataclass, replace

from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.answer import Answer
from jumpseat.guide.dialogue.script import Script, ScriptTurn


@dataclass(frozen=True)
class Bookmark:
    """A script, and the turn of it that was said last."""

    script: Script
    at: int = 0

    @property
    def turn(self) -> ScriptTurn:
        return self.script.turns[self.at]

    @property
    def has_more(self) -> bool:
        return self.at + 1 < len(self.script.turns)

    def move_to(self, at: int) -> "Bookmark":
        return replace(self, at=at)


@dataclass(frozen=True)
class Offer:
    """What "yes" or "next" would accept: a search of the manual, or the first of some units."""

    question: str = ""
    units: tuple[Unit, ...] = ()


@dataclass(frozen=True)
class DialogueState:
    """A conversation after some utterance. Its `answer` is the reply to that."""

    answer: Answer | None = None
    questions: tuple[str, ...] = ()  # that a follow-up would lean on
    reading: Bookmark | None = None  # the latest answer
    heard: frozenset[int] = frozenset()  # the sentences of its section that have been said
    interrupted: Bookmark | None = None  # a procedure that a side question broke into
    side_questions: int = 0  # since then
    offer: Offer | None = None
    asked_back: bool = False  # so the next utterance narrows the last question

    @property
    def procedure(self) -> Bookmark | None:
        """The procedure under way, whether it is being read or was interrupted."""
        return self.reading if self.reading and self.reading.script.procedure else self.interrupted
