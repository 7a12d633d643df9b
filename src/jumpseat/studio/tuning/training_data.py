"""What `dataset` and `tune` share: the examples that are given, and those that are made."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part, digest_of, sha256_of
from jumpseat.bundle.text import read_passages
from jumpseat.engine.encoders import Reranker
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.adapter import read_adapter
from jumpseat.progress import Stages
from jumpseat.quantize.work import Work, working
from jumpseat.studio.tuning.adapters import adapter_to_go_on_from
from jumpseat.studio.tuning.dataset import LocalWriter, Writer, grounded, make_examples
from jumpseat.studio.tuning.endpoint import Endpoint
from jumpseat.studio.tuning.examples import Example, read_examples, write_examples

log = logging.getLogger(__name__)

USUAL_COUNT = 1000
FEWEST_PAIRS = 10


@dataclass(frozen=True)
class Recipe:
    pairs: Sequence[Path] = ()
    endpoint: str | None = None
    endpoint_model: str | None = None
    adapter: Path | None = None  # to start from
    seed: int = 0

    @cached_property
    def given(self) -> list[Example]:
        return read_examples(self.pairs)

    def check_enough_to_tune(self) -> None:
        if self.pairs and len(self.given) < FEWEST_PAIRS:
            raise JumpseatError(
                f"Too few pairs: {len(self.given)}, and tuning takes {FEWEST_PAIRS} or more. Add "
                "some, or join them to written examples with `jumpseat dataset --pairs`."
            )


class Material:
    """Whatever is wrong with the input is found in making one."""

    def __init__(self, folder: Path, recipe: Recipe, threads: int) -> None:
        self._recipe, self._threads = recipe, threads
        self.given = recipe.given
        self.bundle = bundle = Bundle(folder)
        if bundle.manifest.language != "en":
            raise JumpseatError(
                f"{folder} is not in English, and only English wording can be checked. "
                "Its guide goes on quoting."
            )
        self.passages = read_passages(bundle.path(Part.PASSAGES))
        self.model = bundle.path(Part.LANGUAGE_MODEL)
        self._adapter = adapter_to_go_on_from(bundle, recipe.adapter)
        self.start = read_adapter(self._adapter, GgufFile(self.model)) if self._adapter else {}
        self._endpoint = recipe.endpoint and Endpoint(recipe.endpoint, recipe.endpoint_model)

    def key(self) -> str:
        """Stands for all that decides what the writer writes."""
        recipe, start = self._recipe, self._adapter and sha256_of(self._adapter)
        writer = recipe.endpoint, recipe.endpoint_model
        return key_of(digest_of(self.bundle.folder), start, writer, recipe.seed)

    def examples(
        self, count: int, work: Work, stages: Stages, must_stop: Callable[[], bool] = lambda: False
    ) -> list[Example]:
        found = grounded(self.given, self.bundle, self.passages, self._threads)
        if not count:
            return found
        writer: Writer = self._endpoint or LocalWriter(self.model, self._adapter, self._threads)
        progress, seed = stages("Writing examples"), self._recipe.seed
        rerank = Reranker(self.bundle.path(Part.RERANKER), self._threads).score
        made = make_examples(self.passages, writer, rerank, count, seed, work, progress, must_stop)
        return made + found


def key_of(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def write_dataset(
    folder: Path, target: Path, recipe: Recipe, count: int, threads: int, stages: Stages
) -> list[Example]:
    if target.is_dir() or any(target.resolve() == path.resolve() for path in recipe.pairs):
        raise JumpseatError(f"{target} is a folder or holds your pairs. Name another file.")
    material = Material(folder, recipe, threads)
    with working(target, material.key(), keeps=True) as work:
        examples = material.examples(count, work, stages)
        if examples:
            write_examples(target, examples)
    if not examples:
        raise JumpseatError(
            "The writer wrote nothing that the passages support. Use another with --endpoint."
        )
    if len(examples) < count:
        log.warning("The writer found only %d examples that the manual supports.", len(examples))
    return examples
