"""`Guide`, the public entry point for asking a bundle questions."""

import os
from collections.abc import Iterable
from pathlib import Path

from jumpseat.bundle.manifest import Bundle
from jumpseat.guide.answer import Answer
from jumpseat.guide.dialogue.conversation import Conversation
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.vehicle.profile import Profile, read_profile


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
        profile: Profile | None = None,
    ) -> None:
        self.pipeline = Pipeline(bundle, threads, kernels, equipment, style, profile)

    @classmethod
    def open(
        cls,
        bundle: str | os.PathLike[str],
        threads: int | None = None,
        kernels: str | None = None,
        equipment: Iterable[str] = (),
        style: str | None = None,
        profile: str | os.PathLike[str] | None = None,
    ) -> "Guide":
        """Checks every file of the bundle against its hash, and loads the models.

        `equipment` names the product's variant and options, as the manual does. `style` is
        "quoted" or "generated"; by default, the bundle's own. `profile` is a TOML file that
        describes the vehicle, as docs/vehicles.md shows.
        """
        vehicle = None if profile is None else read_profile(Path(profile))
        return cls(Bundle(Path(bundle)), threads, kernels, equipment, style, vehicle)

    def set_signal(self, path: str, value: object) -> bool:
        """Gives a live value by its VSS path, and returns whether the guide can use it.

        A value goes stale unless it is set again. None, or an impossible value, makes it unknown.
        """
        return self.pipeline.vehicle.signals.set(path, value)

    def ask(self, question: str) -> Answer:
        """Answers one question that stands alone."""
        return Conversation(self.pipeline, prompts=False).ask(question)

    def conversation(self) -> Conversation:
        """Starts a conversation, which understands follow-ups and controls such as "next"."""
        return Conversation(self.pipeline)
