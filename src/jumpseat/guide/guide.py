"""`Guide`, the public entry point for asking a bundle questions."""

import os
from collections.abc import Iterable
from pathlib import Path

from jumpseat.bundle.manifest import Bundle
from jumpseat.guide.answer import Answer
from jumpseat.guide.dialogue.conversation import Conversation
from jumpseat.guide.pipeline import Pipeline


class Guide:
    """Answers questions about one manual. Make it with `Guide.open`.

    It is thread-safe: questions from several threads run one at a time.
    """

    def __init__(
        self,
        bundle: Bundle,
        threads: int | None = None,
        kernels: str | None = None,
        equipment: Iterable[str] = (),
        style: str | None = None,
    ) -> None:
        self.pipeline = Pipeline(bundle, threads, kernels, equipment, style)

    @classmethod
    def open(
        cls,
        bundle: str | os.PathLike[str],
        threads: int | None = None,
        kernels: str | None = None,
        equipment: Iterable[str] = (),
        style: str | None = None,
    ) -> "Guide":
        """Checks every file of the bundle against its hash, and loads the models.

        `equipment` names the product's variant and options, as the manual does. `style` is
        "quoted" or "generated"; by default, the bundle's own.
        """
        return cls(Bundle(Path(bundle)), threads, kernels, equipment, style)

    def ask(self, question: str) -> Answer:
        """Answers one question that stands alone."""
        return Conversation(self.pipeline, prompts=False).ask(question)

    def conversation(self) -> Conversation:
        """Starts a conversation, which understands follow-ups and controls such as "next"."""
        return Conversation(self.pipeline)
