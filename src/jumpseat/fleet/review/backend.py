"""The interface to the engine and the studio, which the fleet may not import."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.report import ValidationReport
from jumpseat.progress import Stages


class QuestionEmbedder(Protocol):
    """Compares questions by meaning."""

    def embed(self, question: str) -> NDArray[np.float32]:
        """Returns a vector of unit length."""

    def may_agree(self, one: str, other: str) -> bool:
        """False if the questions differ in a way that embeddings blur, such as front and rear."""


class ReviewBackend(Protocol):
    """The work of a review that needs models. `cli.fleet.backend` implements it."""

    def embedder(self, model: Path, language: str) -> QuestionEmbedder: ...

    def ask(self, bundle: Path, questions: Sequence[str]) -> list[str]:
        """Returns what a device that runs the bundle says to each question."""

    def amend(
        self,
        source: Path,
        target: Path,
        answers: Mapping[str, str],
        retired: Collection[str],
        stages: Stages,
    ) -> list[str]:
        """Copies a bundle, adding approved `answers` and removing `retired`. Returns warnings."""

    def validate(
        self, bundle: Path, device: str, stages: Stages, earlier: ValidationReport
    ) -> None:
        """Validates the bundle for a device, with the memory limit of the `earlier` report.

        It leaves a passing report in the bundle, or raises JumpseatError with what failed.
        """
