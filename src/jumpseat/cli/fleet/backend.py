"""Implements the fleet's `ReviewBackend` with the engine and the studio."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from jumpseat.bundle.report import ValidationReport
from jumpseat.cli.fleet.paraphrases import EngineQuestionEmbedder
from jumpseat.cli.validate import (
    DEFAULT_MEMORY_MB,
    DEFAULT_MIN_SCORE,
    DEFAULT_SAFETY_SAMPLE,
    DEFAULT_TYPED_QUESTIONS,
    as_text,
)
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.guide.guide import Guide
from jumpseat.progress import Stages


class StudioBackend:
    """Asks, amends and validates bundles. It imports the studio only when that is needed."""

    def __init__(self, threads: int | None = 1) -> None:
        self._threads = threads

    def embedder(self, model: Path, language: str) -> EngineQuestionEmbedder:
        return EngineQuestionEmbedder(model, language)

    def ask(self, bundle: Path, questions: Sequence[str]) -> list[str]:
        guide = Guide.open(bundle, self._threads)
        return [guide.ask(question).answer for question in questions]

    def open_checker(self, bundle: Path) -> Callable[[str, str], str]:
        with require_extras("studio"):
            from jumpseat.studio.faq.conflicts import ConflictChecker
        return ConflictChecker(bundle, self._threads).find_conflict

    def amend(
        self,
        source: Path,
        target: Path,
        answers: Mapping[str, str],
        retired: Collection[str],
        stages: Stages,
    ) -> list[str]:
        with require_extras("studio"):
            from jumpseat.studio.faq.amend import amend_bundle
        return amend_bundle(source, target, answers, retired, self._threads, stages)

    def validate(
        self, bundle: Path, device: str, stages: Stages, earlier: ValidationReport | None = None
    ) -> None:
        with require_extras("studio"):
            from jumpseat.studio.validation import run

        steps = {step.name: step.details for step in earlier.steps} if earlier else {}
        memory = steps.get("memory", {}).get("budget_mb", DEFAULT_MEMORY_MB)
        options = run.ValidationOptions(
            device,
            memory,
            DEFAULT_SAFETY_SAMPLE,
            DEFAULT_TYPED_QUESTIONS,
            None,
            DEFAULT_MIN_SCORE,
            None,
            self._threads,
            checks_conflicts=not earlier,  # the fleet checks the corrections that it adds
        )
        report = run.validate(bundle, options, stages)
        if not report.passed:
            raise JumpseatError(f"The bundle failed validation.\n{as_text(report).rstrip()}")
