"""`tune`: makes examples, trains an adapter, compares the styles, and writes the tuned bundle."""

import logging
import math
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from accelerate.utils import broadcast_object_list

from jumpseat.bundle.manifest import Part
from jumpseat.bundle.staging import check_replaceable, restage_bundle
from jumpseat.bundle.tuning import (
    OLDEST_GENERATING_APPLICATION,
    AnswerStyle,
    TuningRecord,
    read_tunings,
    write_tunings,
)
from jumpseat.engine.model import Model
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.generation.prompt import Prompt
from jumpseat.models.plan.adapter import LoraUpdate
from jumpseat.progress import Stages, ignore_progress
from jumpseat.quantize.work import WorkFolder, open_work_folder
from jumpseat.studio.evaluation.questions import EvalQuestion, read_questions
from jumpseat.studio.tuning.adapters import write_adapter, write_merged
from jumpseat.studio.tuning.collate import MAX_TOKENS, encode_example, make_batches
from jumpseat.studio.tuning.comparison import (
    DraftBundle,
    StyleComparison,
    compare_styles,
    find_objection,
)
from jumpseat.studio.tuning.examples import Example, read_examples, sample_likely, write_examples
from jumpseat.studio.tuning.plot import write_loss_plot
from jumpseat.studio.tuning.training import TrainingResult, get_process_group, train
from jumpseat.studio.tuning.training_data import (
    DEFAULT_EXAMPLE_COUNT,
    MIN_PAIRS,
    DatasetOptions,
    TrainingData,
    hash_settings,
)

log = logging.getLogger(__name__)

_MIN_EXAMPLES = 4
_EXAMPLES_PER_MINUTE = 10  # that two slow cores write and train on, with time left to compare
# The shares of the time by which writing, training and comparing must end.
_WRITING_ENDS, _TRAINING_ENDS, _COMPARING_ENDS = 0.4, 0.7, 0.97
_RESERVED_SECONDS = 8  # for writing the bundle
_MAX_COMPARED = 100  # held-out examples


@dataclass(frozen=True)
class TuneOptions:
    """The options of one `tune` run."""

    bundle: Path
    target: Path
    recipe: DatasetOptions
    reports: Path  # the folder for the examples and the plot
    work: Path  # the parent of the hidden folder that a killed run resumes from
    threads: int
    started: float  # on the monotonic clock
    minutes: float | None = None
    examples: int | None = None
    questions: Path | None = None
    merge: bool = False

    def deadline_at(self, share: float) -> float:
        """Returns the monotonic time at which `share` of the time budget is gone."""
        if self.minutes is None:
            return math.inf
        return self.started + share * (60 * self.minutes - _RESERVED_SECONDS)

    def get_report_path(self, ending: str) -> Path:
        return self.reports / f"{self.target.resolve().name}-{ending}"


@dataclass(frozen=True)
class TuneResult:
    """The result of a `tune` run. `objection` says why `quoted` stayed the default, or is ""."""

    tuning: TuningRecord
    losses: list[float]
    comparison: StyleComparison
    objection: str


def tune(options: TuneOptions, stages: Stages) -> TuneResult | None:
    """Tunes a bundle, and writes the result to `options.target`.

    With several processes, all train, and the main one does the rest. The others return None.
    """
    if not get_process_group().is_main_process:
        model, updates, steps, checkpoint, seed = broadcast_object_list([None])[0]
        train(model, updates, steps, checkpoint, seed, options.threads, ignore_progress(""))
        return None
    check_replaceable(options.target)
    data = TrainingData(options.bundle, options.recipe, options.threads)
    data.check_trainable()
    initial = data.read_initial_updates()  # here, so that an error comes before the long work
    own_questions = read_questions(options.questions) if options.questions else None
    count = _plan_example_count(options, data.given)
    with open_work_folder(
        options.work / options.target.resolve().name, data.compute_key(), keeps=True
    ) as work:
        examples = _prepare_examples(options, data, count, work, stages)
        trained = _train_adapter(options, data, initial, examples, work, stages)
        write_loss_plot(options.get_report_path("loss.png"), trained.losses)
        tuning = TuningRecord(
            AnswerStyle.QUOTED, len(examples), len(trained.losses), options.recipe.seed
        )
        earlier = read_tunings(data.bundle)
        write_tunings(work.folder, [*earlier, tuning])
        draft = DraftBundle(data.bundle, _write_parts(options, data, trained, work, stages))

        start, end = time.monotonic(), options.deadline_at(_COMPARING_ENDS)
        comparison = compare_styles(
            draft,
            data.units,
            own_questions or _to_held_out_questions(examples),
            options.threads,
            stages,
            lambda: (time.monotonic() - start) / max(end - start, 1e-9),
        )
        if not (reason := find_objection(comparison)):
            tuning = replace(tuning, style=AnswerStyle.GENERATED)
            write_tunings(work.folder, [*earlier, tuning])
        oldest = None if reason else OLDEST_GENERATING_APPLICATION
        with restage_bundle(data.bundle, options.target, oldest) as stage:
            for part, path in draft.parts.items():
                (stage / part).unlink(missing_ok=True)
                if path:
                    shutil.copyfile(path, stage / part)
    return TuneResult(tuning, trained.losses, comparison, reason)


def _plan_example_count(options: TuneOptions, given: list[Example]) -> int:
    """Returns how many examples to make. It ignores the clock, so that a run can be repeated."""
    if options.examples is not None:
        return options.examples
    is_dataset = any(one.passage or one.evidence for one in given)
    return 0 if is_dataset else _count_affordable(options)


def _count_affordable(options: TuneOptions) -> int:
    planned = _EXAMPLES_PER_MINUTE * (options.minutes or DEFAULT_EXAMPLE_COUNT)
    return round(min(max(planned, 2 * MIN_PAIRS), DEFAULT_EXAMPLE_COUNT))


def _prepare_examples(
    options: TuneOptions, data: TrainingData, count: int, work: WorkFolder, stages: Stages
) -> list[Example]:
    saved = work.folder / f"{hash_settings(data.given, count)}.jsonl"
    end = options.deadline_at(_WRITING_ENDS)
    if not saved.exists():
        examples = data.collect_examples(count, work, stages, lambda: time.monotonic() > end)
        if (usable := sum(one.split == "train" for one in examples)) < _MIN_EXAMPLES:
            raise JumpseatError(
                f"Too few examples: the manual supports {usable} of those given or written in the "
                "time. Allow more --minutes, or use --pairs or --endpoint. The work so far is kept."
            )
        if time.monotonic() > end:
            log.warning("The time for writing ran out at %d examples.", len(examples))
        write_examples(saved, examples)
    examples = sample_likely(
        read_examples([saved]), _count_affordable(options), options.recipe.seed
    )
    if count:
        write_examples(options.get_report_path("examples.jsonl"), examples)
    return examples


def _train_adapter(
    options: TuneOptions,
    data: TrainingData,
    initial: dict[str, LoraUpdate],
    examples: list[Example],
    work: WorkFolder,
    stages: Stages,
) -> TrainingResult:
    prompt, seed = Prompt(Model(data.model, 1)), options.recipe.seed
    encoded = [
        encode_example(
            prompt, one.passage, one.question, "" if one.is_refusal else one.answer, asks=False
        )
        for one in examples
        if one.split == "train"
    ]
    if not (fitting := [one for one in encoded if len(one.ids) <= MAX_TOKENS]):
        raise JumpseatError(f"Every example has over {MAX_TOKENS} tokens. Shorten them.")
    if len(fitting) < len(encoded):
        log.warning(
            "Left out %d examples of over %d tokens.", len(encoded) - len(fitting), MAX_TOKENS
        )
    steps, end = make_batches(fitting, seed), options.deadline_at(_TRAINING_ENDS)
    checkpoint = work.folder / f"{hash_settings(examples)}.pt"
    shared = data.model, initial, steps, checkpoint, seed
    broadcast_object_list([shared])
    trained = train(*shared, options.threads, stages("Training"), lambda: time.monotonic() > end)
    if len(trained.losses) < len(steps):
        log.warning("The time ran out at step %d of %d.", len(trained.losses), len(steps))
    return trained


def _write_parts(
    options: TuneOptions,
    data: TrainingData,
    trained: TrainingResult,
    work: WorkFolder,
    stages: Stages,
) -> dict[str, Path | None]:
    model, adapter = GgufFile(data.model), work.folder / Part.ADAPTER
    write_adapter(adapter, model, trained.updates)
    parts: dict[str, Path | None] = {Part.TUNING: work.folder / Part.TUNING, Part.ADAPTER: adapter}
    if options.merge:
        merged = work.folder / Part.LANGUAGE_MODEL
        write_merged(merged, model, adapter, stages("Merging"))
        parts |= {Part.ADAPTER: None, Part.LANGUAGE_MODEL: merged}
    return parts


def _to_held_out_questions(examples: list[Example]) -> list[EvalQuestion]:
    """Turns the test examples into questions to compare on.

    Refusals are left out: one is right for its own passage, but not for the whole manual.
    """
    asked = {one.question: one for one in examples if one.split == "test" and not one.is_refusal}
    found = [EvalQuestion(one.question, one.kind, expected=one.answer) for one in asked.values()]
    return found[:_MAX_COMPARED]
