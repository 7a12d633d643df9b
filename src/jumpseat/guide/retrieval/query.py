"""What is searched for: a question, with what the conversation adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.passages import Section
from jumpseat.bundle.units.unit import Unit

MAX_EARLIER_TURNS = 2


@dataclass(frozen=True)
class Query:
    """A question for retrieval. Only a follow-up has `earlier`, `section` and `under_way`."""

    question: str
    earlier: tuple[str, ...] = ()  # the questions that it leans on
    section: Section | None = None  # the one under way
    wants_procedure: float = 0  # the router's probability that it asks how to do something
    under_way: Unit | None = None  # the procedure that it asks about, and so does not ask for

    @property
    def text(self) -> str:
        return join_turns(self.earlier, self.question)


def join_turns(earlier: Sequence[str], question: str) -> str:
    """Puts the questions that a follow-up leans on in front of it, as the encoders learned it."""
    return " | ".join([*earlier[-MAX_EARLIER_TURNS:], question])
