"""The training data that `dataset` and `tune` share: a maker's examples and generated ones."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part, bundle_digest, sha256_of
from jumpseat.bundle.passages import read_passages
from jumpseat.engine.encoders import Reranker
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan.adapter import read_adapter
from jumpseat.progress import Stages
from jumpseat.quantize.work import WorkFolder, open_work_folder
from jumpseat.studio.tuning.adapters import choose_initial_adapter
from jumpseat.studio.tuning.dataset import (
    ExampleWriter,
    LocalExampleWriter,
    ground_pairs,
    make_examples,
)
from jumpseat.studio.tuning.endpoint import EndpointWriter
from jumpseat.studio.tuning.examples import Example, read_examples, write_examples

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
    """A bundle's passages and model, and the source of examples for them.

    The constructor checks the input, so that errors come before the long work.
    """

    def __init__(self, folder: Path, options: DatasetOptions, threads: int) -> None:
        self._options, self._threads = options, threads
        self.given = options.given
        self.bundle = bundle = Bundle(folder)
        if bundle.manifest.language != "en":
            raise JumpseatError(
                f"{folder} is not in English, and only English wording can be checked. "
                "Its guide goes on quoting."
            )
        self.passages = read_passages(bundle.path(Part.PASSAGES))
        self.model = bundle.path(Part.LANGUAGE_MODEL)
        self._adapter = choose_initial_adapter(bundle, options.adapter)
        self.initial_updates = (
            read_adapter(self._adapter, GgufFile(self.model)) if self._adapter else {}
        )
        self._endpoint = options.endpoint and EndpointWriter(
            options.endpoint, options.endpoint_model
        )

    def compute_key(self) -> str:
        """Hashes everything that decides the writer's output, to tell if a run can be resumed."""
        options, start = self._options, self._adapter and sha256_of(self._adapter)
        writer = options.endpoint, options.endpoint_model
        return hash_settings(bundle_digest(self.bundle.folder), start, writer, options.seed)

    def collect_examples(
        self,
        count: int,
        work: WorkFolder,
        stages: Stages,
        must_stop: Callable[[], bool] = lambda: False,
    ) -> list[Example]:
        """Returns up to `count` generated examples, then the maker's own with their passages."""
        found = ground_pairs(self.given, self.bundle, self.passages, self._threads)
        if not count:
            return found
        writer: ExampleWriter = self._endpoint or LocalExampleWriter(
            self.model, self._adapter, self._threads
        )
        progress, seed = stages("Writing examples"), self._options.seed
        rerank = Reranker(self.bundle.path(Part.RERANKER), self._threads).score
        made = make_examples(self.passages, writer, rerank, count, seed, work, progress, must_stop)
        return made + found


def hash_settings(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def write_dataset(
    folder: Path, target: Path, options: DatasetOptions, count: int, threads: int, stages: Stages
) -> list[Example]:
    if target.is_dir() or any(target.resolve() == path.resolve() for path in options.pairs):
        raise JumpseatError(f"{target} is a folder or holds your pairs. Name another file.")
    data = TrainingData(folder, options, threads)
    with open_work_folder(target, data.compute_key(), keeps=True) as work:
        examples = data.collect_examples(count, work, stages)
        if examples:
            write_examples(target, examples)
    if not examples:
        raise JumpseatError(
            "The writer wrote nothing that the passages support. Use another with --endpoint."
        )
    if len(examples) < count:
        log.warning("The writer found only %d examples that the manual supports.", len(examples))
    return examples
