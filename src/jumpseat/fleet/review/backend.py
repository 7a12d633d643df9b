"""The interface to the engine and the studio, which the fleet may not import."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.report import ValidationReport
from jumpseat.progress import Stages


class ComparableQuestion(Protocol):
    """A question that has been analyzed. Whoever holds it holds all that is kept of its words."""

    @property
    def vector(self) -> NDArray[np.float32]:
        """Its embedding."""

    def score(self, other: Any) -> float:
        """Returns the log odds that another from the same embedder asks the same.

        They are minus infinity if a rule says that it does not.
        """


class QuestionEmbedder(Protocol):
    """Compares texts by meaning."""

    def embed(self, text: str) -> NDArray[np.float32]:
        """Returns a vector of unit length."""

    def analyze(self, question: str) -> ComparableQuestion: ...


class ReviewBackend(Protocol):
    """The work of a review that needs models. `cli.fleet.backend` implements it."""

    def embedder(self, model: Path, language: str) -> QuestionEmbedder: ...

    def ask(self, bundle: Path, questions: Sequence[str]) -> list[str]:
        """Returns what a device that runs the bundle says to each question."""

    def open_checker(self, bundle: Path) -> Callable[[str, str], str]:
        """Returns a function that quotes what a question's answer contradicts in the manual.

        It needs only the bundle's passages, index and embedder, and only until it has returned.
        """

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
