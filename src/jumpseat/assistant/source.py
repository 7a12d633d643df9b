"""Where a front end gets its assistant, and where it reports each answer."""

from jumpseat.assistant.assistant import Assistant
from jumpseat.guide.answer import Answer


class AssistantSource:
    """The source for a plain bundle: its assistant never changes, and no answer is recorded.

    A device's subclass follows the active release, and makes an event of each answer.
    """

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def current(self) -> Assistant:
        """Returns the assistant for the next turn. Call it between turns only."""
        return self._assistant

    def record(self, answer: Answer, asker: str = "") -> None:
        """Reports an answer of the current assistant, in the background.

        A repeat or a complaint flags only an answer to the same `asker`, which is never sent.
        """

    def flush(self) -> None:
        """Returns when every recorded answer is on the disk."""

    def take_announcement(self) -> str | None:
        """Returns the version of a release that the driver has not been told of, once."""
        return None

    @property
    def needs_restart(self) -> bool:
        """Whether a new release needs the program to start again, in another application."""
        return False

    def close(self) -> None:
        """Flushes, and stops any background work."""
