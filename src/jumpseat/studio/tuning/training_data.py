"""The data that `dataset` and `tune` share: a maker's examples and written ones."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part, bundle_digest, sha256_of
from jumpseat.bundle.units.storage import read_units
from jumpseat.engine.encoders import Reranker
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan.adapter import LoraUpdate, read_adapter
from jumpseat.progress import Stages
from jumpseat.quantize.work import WorkFolder, open_work_folder
from jumpseat.studio.teaching.batches import QuestionWriter
from jumpseat.studio.tuning.adapters import choose_initial_adapter
from jumpseat.studio.tuning.dataset import WritingPlan, cover_manual, plan_writing, sample_manual
from jumpseat.studio.tuning.endpoint import EndpointWriter
from jumpseat.studio.tuning.examples import Example, read_examples, write_examples
from jumpseat.studio.tuning.grounding import ground_pairs
from jumpseat.studio.tuning.local_writer import LocalWriter

log = logging.getLogger(__name__)

DEFAULT_EXAMPLE_COUNT = 1000
MIN_PAIRS = 10


@dataclass(frozen=True)
class DatasetOptions:
    """Where examples come from: a maker's files, an endpoint, an initial adapter and a seed."""

    pairs: Sequence[Path] = ()
    endpoint: str | None = None
    endpoint_model: str | None = None
    adapter: Path | None = None  # to start from
    seed: int = 0
    concurrency: int = 4  # of requests to the endpoint

    @cached_property
    def given(self) -> list[Example]:
        return read_examples(self.pairs)

    def check_enough_to_tune(self) -> None:
        if self.pairs and len(self.given) < MIN_PAIRS:
            raise JumpseatError(
                f"Too few pairs: {len(self.given)}, and tuning takes {MIN_PAIRS} or more. Add "
                "some, or join them to written examples with `jumpseat dataset --pairs`."
            )


class TrainingData:
    """A bundle's units and model, and the source of examples for them."""

    def __init__(self, folder: Path, options: DatasetOptions, threads: int) -> None:
        self._options, self._threads = options, threads
        self.given = options.given
        self.bundle = Bundle(folder)
        self.units, self.model = read_units(self.bundle), self.bundle.path(Part.LANGUAGE_MODEL)
        self.gaps = 0  # units that the writer left out
        self._endpoint = options.endpoint and EndpointWriter(
            options.endpoint, options.endpoint_model
        )

    @cached_property
    def _adapter(self) -> Path | None:
        return choose_initial_adapter(self.bundle, self._options.adapter)

    def read_initial_updates(self) -> dict[str, LoraUpdate]:
        return read_adapter(self._adapter, GgufFile(self.model)) if self._adapter else {}

    def check_trainable(self) -> None:
        if self.bundle.manifest.language != "en":
            raise JumpseatError(
                f"{self.bundle.folder} is not in English, and only English wording can be checked. "
                "Its guide goes on quoting. For its likely questions, run `jumpseat dataset` with "
                "--endpoint and without --examples."
            )

    def compute_key(self) -> str:
        """Hashes everything that decides the writer's output, to tell if a run can be resumed."""
        options, start = self._options, self._adapter and sha256_of(self._adapter)
        writer = options.endpoint, options.endpoint_model
        return hash_settings(bundle_digest(self.bundle.folder), start, writer, options.seed)

    def plan_writing(self, count: int | None, work: WorkFolder) -> WritingPlan:
        """Plans `count` training examples, or with None, likely questions for every unit."""
        if count:
            self.check_trainable()
        options = self._options
        concurrency = options.concurrency if options.endpoint else 1
        writer: QuestionWriter = self._endpoint or LocalWriter(
            self.model, self._adapter, self._threads, self.compute_key()
        )
        return plan_writing(self.units, writer, count, options.seed, concurrency, work)

    def collect_examples(
        self,
        count: int | None,
        work: WorkFolder,
        stages: Stages,
        must_stop: Callable[[], bool] = lambda: False,
    ) -> list[Example]:
        """Returns the written examples, then the maker's own with their passages."""
        found = ground_pairs(self.given, self.bundle, self.units, self._threads)
        if count == 0:
            return found
        plan = self.plan_writing(count, work)
        if self._options.endpoint:
            log.warning("%s", plan.describe_cost())
        if count is None:
            made = cover_manual(plan, self.bundle.manifest.language, stages("Writing questions"))
            self.gaps = sum(len(batch.missing) for batch in plan.batches)
        else:
            rerank = Reranker(self.bundle.path(Part.RERANKER), self._threads).score
            made = sample_manual(plan, count, rerank, stages("Writing examples"), must_stop)
        return made + found


class _UnfinishedError(JumpseatError):
    """Leaves the work folder in place, though the file is written."""


def hash_settings(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def _choose_count(count: int | None, options: DatasetOptions) -> int | None:
    """Only an endpoint's model writes well and fast enough to cover a whole manual."""
    return DEFAULT_EXAMPLE_COUNT if count is None and not options.endpoint else count


def estimate_dataset(folder: Path, target: Path, options: DatasetOptions, count: int | None) -> str:
    """Returns what `write_dataset` would still cost, and sends nothing."""
    if not options.endpoint:
        raise JumpseatError("Only an endpoint costs tokens. Name one with --endpoint.")
    work = WorkFolder(target.with_name(f".{target.name}.work"))
    return TrainingData(folder, options, 1).plan_writing(count, work).describe_cost()


def write_dataset(
    folder: Path,
    target: Path,
    options: DatasetOptions,
    count: int | None,
    threads: int,
    stages: Stages,
) -> list[Example]:
    if target.is_dir() or any(target.resolve() == path.resolve() for path in options.pairs):
        raise JumpseatError(f"{target} is a folder or holds your pairs. Name another file.")
    data, count = TrainingData(folder, options, threads), _choose_count(count, options)
    # Each batch is saved under its own settings, so no change of those discards the folder.
    with suppress(_UnfinishedError), open_work_folder(target, "dataset", keeps=True) as work:
        examples = data.collect_examples(count, work, stages)
        if examples:
            write_examples(target, examples)
        if data.gaps:
            log.warning(
                "The writer left out %d of %d units. Run the same command again, before you edit "
                "the file, to ask for only those.",
                *(data.gaps, len(data.units)),
            )
            raise _UnfinishedError
    if not examples:
        raise JumpseatError(
            "The writer wrote nothing that the passages support. Use another with --endpoint."
        )
    if count and len(examples) < count:
        log.warning("The writer found only %d examples that the manual supports.", len(examples))
    return examples
