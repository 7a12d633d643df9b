"""Writes questions with the bundle's own model, on the engine."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.model import Model
from jumpseat.guide.generation.generator import AnswerGenerator
from jumpseat.studio.teaching.batches import WrittenQuestions
from jumpseat.studio.tuning.examples import isolate_anchor


class LocalWriter:
    """A writer that gives each unit one question, and rewords its anchor sentence as the answer."""

    batch_size = 16

    def __init__(self, model: Path, adapter: Path | None, threads: int, identity: str) -> None:
        self._load, self.identity = partial(Model, model, threads, adapter=adapter), identity

    @cached_property
    def _generator(self) -> AnswerGenerator:
        return AnswerGenerator(self._load(), self.batch_size)

    def write(self, units: Sequence[Unit], wordings: int, seed: int) -> list[WrittenQuestions]:
        passages = list(map(isolate_anchor, units))
        seeds = [(seed + slot) % 2**31 for slot in range(len(units))]
        asked = zip(passages, self._generator.write_questions(passages, seeds), strict=True)
        return [
            WrittenQuestions([text], self._generator.reword(passage, text, slot, anew=True))
            for slot, (passage, text) in enumerate(asked)
        ]
