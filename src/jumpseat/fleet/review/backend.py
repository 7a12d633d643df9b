"""What the fleet needs of the engine and the studio, which it may not import."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.report import Report
from jumpseat.progress import Stages


class QuestionEmbedder(Protocol):
    def embed(self, question: str) -> NDArray[np.float32]:
        """A vector of unit length."""

    def may_agree(self, one: str, other: str) -> bool:
        """False for what an embedding blurs, such as front and rear."""


class ReviewBackend(Protocol):
    def embedder(self, model: Path, language: str) -> QuestionEmbedder: ...

    def amend(
        self,
        source: Path,
        target: Path,
        answers: Mapping[str, str],
        retired: Collection[str],
        stages: Stages,
    ) -> list[str]:
        """Writes a bundle with these approved answers, less the retired. Returns warnings."""

    def validate(self, bundle: Path, device: str, stages: Stages, earlier: Report) -> None:
        """Holds it to the `earlier` report's limit on memory. Leaves a passing report in the
        bundle, or raises JumpseatError with what failed."""
