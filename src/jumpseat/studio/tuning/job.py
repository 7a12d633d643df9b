"""`tune`, from a bundle to a tuned one."""

import logging
import math
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from accelerate.utils import broadcast_object_list

from jumpseat.bundle.manifest import Part
from jumpseat.bundle.staging import check_replaceable, restaging
from jumpseat.bundle.tuning import (
    GENERATING_APPLICATION,
    Style,
    Tuning,
    read_tunings,
    write_tunings,
)
from jumpseat.engine.model import Model
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.generation.prompt import Prompt
from jumpseat.progress import Stages, silent
from jumpseat.quantize.work import Work, working
from jumpseat.studio.evaluation.questions import Question, read_questions
from jumpseat.studio.tuning.adapters import write_adapter, write_merged
from jumpseat.studio.tuning.collate import MAX_TOKENS, batches, lesson
from jumpseat.studio.tuning.comparing import Comparison, Draft, compare, objection
from jumpseat.studio.tuning.examples import Example, read_examples, write_examples
from jumpseat.studio.tuning.plot import write_plot
from jumpseat.studio.tuning.training import Trained, processes, train
from jumpseat.studio.tuning.training_data import FEWEST_PAIRS, USUAL_COUNT, Material, Recipe, key_of

log = logging.getLogger(__name__)

_FEWEST_EXAMPLES = 4
_EXAMPLES_A_MINUTE = 10  # that two slow cores write and train on, with time left to compare
# The shares of the time by which writing, training and comparing must end.
_WRITTEN, _TRAINED, _COMPARED = 0.4, 0.7, 0.97
_LAST_SECONDS = 8  # for writing the bundle
_MOST_COMPARED = 100  # held-out examples


@dataclass(frozen=True)
class Request:
    bundle: Path
    target: Path
    recipe: Recipe
    reports: Path  # the folder for the examples and the plot
    work: Path  # and for the hidden one that a killed run resumes from
    threads: int
    started: float  # on the monotonic clock
    minutes: float | None = None
    examples: int | None = None
    questions: Path | None = None
    merge: bool = False

    def at(self, share: float) -> float:
        """When so much of the time is gone."""
        if self.minutes is None:
            return math.inf
        return self.started + share * (60 * self.minutes - _LAST_SECONDS)

    def report(self, ending: str) -> Path:
        return self.reports / f"{self.target.resolve().name}-{ending}"


@dataclass(frozen=True)
class Tuned:
    tuning: Tuning
    losses: list[float]
    comparison: Comparison
    objection: str


def tune(request: Request, stages: Stages) -> Tuned | None:
    """Of several processes, all train, and the first does the rest. The others return None."""
    if not processes().is_main_process:
        model, updates, steps, checkpoint, seed = broadcast_object_list([None])[0]
        train(model, updates, steps, checkpoint, seed, request.threads, silent(""))
        return None
    check_replaceable(request.target)
    material = Material(request.bundle, request.recipe, request.threads)
    own_questions = read_questions(request.questions) if request.questions else None
    count = _count(request, material.given)
    with working(request.work / request.target.resolve().name, material.key(), keeps=True) as work:
        examples = _examples(request, material, count, work, stages)
        trained = _train(request, material, examples, work, stages)
        write_plot(request.report("loss.png"), trained.losses)
        tuning = Tuning(Style.QUOTED, len(examples), len(trained.losses), request.recipe.seed)
        earlier = read_tunings(material.bundle)
        write_tunings(work.folder, [*earlier, tuning])
        draft = Draft(material.bundle, _parts(request, material, trained, work, stages))

        start, end = time.monotonic(), request.at(_COMPARED)
        comparison = compare(
            draft,
            material.passages,
            own_questions or _held_out(examples),
            request.threads,
            stages,
            lambda: (time.monotonic() - start) / max(end - start, 1e-9),
        )
        if not (reason := objection(comparison)):
            tuning = replace(tuning, style=Style.GENERATED)
            write_tunings(work.folder, [*earlier, tuning])
        oldest = None if reason else GENERATING_APPLICATION
        with restaging(material.bundle, request.target, oldest) as stage:
            for part, path in draft.parts.items():
                (stage / part).unlink(missing_ok=True)
                if path:
                    shutil.copyfile(path, stage / part)
    return Tuned(tuning, trained.losses, comparison, reason)


def _count(request: Request, given: list[Example]) -> int:
    """Of the examples to make. The clock has no say in it, so that a run can be repeated."""
    if request.examples is not None:
        return request.examples
    if any(one.passage for one in given):  # a dataset
        return 0
    planned = _EXAMPLES_A_MINUTE * (request.minutes or USUAL_COUNT)
    return round(min(max(planned, 2 * FEWEST_PAIRS), USUAL_COUNT))


def _examples(
    request: Request, material: Material, count: int, work: Work, stages: Stages
) -> list[Example]:
    saved, end = work.folder / f"{key_of(material.given, count)}.jsonl", request.at(_WRITTEN)
    if not saved.exists():
        examples = material.examples(count, work, stages, lambda: time.monotonic() > end)
        if (usable := sum(one.split == "train" for one in examples)) < _FEWEST_EXAMPLES:
            raise JumpseatError(
                f"Too few examples: the manual supports {usable} of those given or written in the "
                "time. Allow more --minutes, or use --pairs or --endpoint. The work so far is kept."
            )
        if time.monotonic() > end:
            log.warning("The time for writing ran out at %d examples.", len(examples))
        write_examples(saved, examples)
    examples = read_examples([saved])
    if count:
        write_examples(request.report("examples.jsonl"), examples)
    return examples


def _train(
    request: Request, material: Material, examples: list[Example], work: Work, stages: Stages
) -> Trained:
    prompt, seed = Prompt(Model(material.model, 1)), request.recipe.seed
    lessons = [
        lesson(prompt, one.passage, one.question, "" if one.refuses else one.answer, asks=False)
        for one in examples
        if one.split == "train"
    ]
    if not (fitting := [one for one in lessons if len(one.ids) <= MAX_TOKENS]):
        raise JumpseatError(f"Every example has over {MAX_TOKENS} tokens. Shorten them.")
    if len(fitting) < len(lessons):
        log.warning(
            "Left out %d examples of over %d tokens.", len(lessons) - len(fitting), MAX_TOKENS
        )
    steps, end = batches(fitting, seed), request.at(_TRAINED)
    shared = material.model, material.start, steps, work.folder / f"{key_of(examples)}.pt", seed
    broadcast_object_list([shared])
    trained = train(*shared, request.threads, stages("Training"), lambda: time.monotonic() > end)
    if len(trained.losses) < len(steps):
        log.warning("The time ran out at step %d of %d.", len(trained.losses), len(steps))
    return trained


def _parts(
    request: Request, material: Material, trained: Trained, work: Work, stages: Stages
) -> dict[str, Path | None]:
    model, adapter = GgufFile(material.model), work.folder / Part.ADAPTER
    write_adapter(adapter, model, trained.updates)
    parts: dict[str, Path | None] = {Part.TUNING: work.folder / Part.TUNING, Part.ADAPTER: adapter}
    if request.merge:
        merged = work.folder / Part.LANGUAGE_MODEL
        write_merged(merged, model, adapter, stages("Merging"))
        parts |= {Part.ADAPTER: None, Part.LANGUAGE_MODEL: merged}
    return parts


def _held_out(examples: list[Example]) -> list[Question]:
    """A refusal holds only for its own passage, and so is no question for the whole manual."""
    asked = {one.question: one for one in examples if one.split == "test" and not one.refuses}
    found = [Question(one.question, one.kind, expected=one.answer) for one in asked.values()]
    return found[:_MOST_COMPARED]
