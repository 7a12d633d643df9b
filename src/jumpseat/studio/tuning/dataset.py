"""Generates training examples from a bundle's manual, and finds passages for a maker's pairs."""

import logging
import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from jumpseat.bundle.index import SearchIndex
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage, as_single_sentences
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.model import Model
from jumpseat.guide.generation.candidates import make_candidates
from jumpseat.guide.generation.generator import AnswerGenerator
from jumpseat.guide.generation.rewording import may_reword
from jumpseat.guide.generation.verifier import find_fault
from jumpseat.guide.retrieval.prohibitions import is_prohibition
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.progress import Progress
from jumpseat.quantize.work import WorkFolder
from jumpseat.studio.spreadsheets.records import normalize_text
from jumpseat.studio.tuning import augmentation
from jumpseat.studio.tuning.examples import Example, assign_splits, make_example
from jumpseat.text.analyzer import search_words
from jumpseat.text.length import spoken_words
from jumpseat.text.quantities import find_quantities

log = logging.getLogger(__name__)

_WRITTEN_SHARE = 0.55  # of the examples; the others are derived, in three kinds
_MAX_TRIES = 6  # for each written example that is wanted
_MIN_PASSAGES = 30
_TABLE_EVERY = 5  # every fifth passage is a table row, if the manual has any
_SENTENCE_WORDS = range(8, 45)  # of a sentence that is worth asking about
_QUESTION_WORDS = range(3, 25)
_MIN_RERANK_LOGIT = -4.0  # the reranker was trained to score a non-answer below this
_STATEMENT = re.compile(r"(?!.*\b(?:i|my|me)\b).*\.", re.IGNORECASE)  # but not "My key is stuck."
_CANDIDATES = 5  # passages, for a maker's pair
_YES_OR_NO = re.compile(r"^(?:yes|no)[,.] ", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_MIN_SUPPORT = 0.5  # the share of a maker's answer's words that its passage or question has


class ExampleWriter(Protocol):
    """A language model that writes questions and answers, `batch_size` passages at a time."""

    batch_size: int

    def write(self, passages: Sequence[Passage], seeds: Sequence[int]) -> list[tuple[str, str]]:
        """Returns a question and its answer for each passage. Either may be empty."""


class LocalExampleWriter:
    """An example writer that runs the bundle's own model on the engine."""

    batch_size = 16

    def __init__(self, model: Path, adapter: Path | None, threads: int) -> None:
        self._load = partial(Model, model, threads, adapter=adapter)

    @cached_property
    def _generator(self) -> AnswerGenerator:
        return AnswerGenerator(self._load(), self.batch_size)

    def write(self, passages: Sequence[Passage], seeds: Sequence[int]) -> list[tuple[str, str]]:
        questions = self._generator.write_questions(passages, seeds)
        asked = enumerate(zip(passages, questions, strict=True))
        return [
            (text, self._generator.reword(passage, text, slot, anew=True))
            for slot, (passage, text) in asked
        ]


def make_examples(
    passages: Sequence[Passage],
    writer: ExampleWriter,
    rerank: Callable[[str, str], float],
    count: int,
    seed: int,
    work: WorkFolder,
    progress: Progress,
    must_stop: Callable[[], bool] = lambda: False,
) -> list[Example]:
    """Returns up to `count` examples, some written by `writer` and the rest derived by rules.

    Each written batch is saved in `work`, so an interrupted run resumes.
    """
    rng, wanted = random.Random(seed), round(_WRITTEN_SHARE * count)
    sources = list(_sample_passages(passages, _MAX_TRIES * wanted, rng))
    written: dict[str, Example] = {}
    for start in range(0, len(sources), writer.batch_size):
        batch = sources[start : start + writer.batch_size]
        seeds = [(seed * 1_000_003 + start + number) % 2**31 for number in range(len(batch))]

        write = partial(_write_batch, writer, batch, seeds)
        pairs = work.load_or_compute(f"written-{start}-{len(batch)}", write)["pairs"]
        for passage, pair in zip(batch, pairs, strict=True):
            one = _to_valid_example(passage, *map(str, pair))
            if one and rerank(one.question, one.passage) >= _MIN_RERANK_LOGIT:
                written.setdefault(normalize_text(one.question), one)
        progress(min(len(written), wanted), wanted)
        if len(written) >= wanted or must_stop():
            break
    own = list(written.values())[:wanted]
    derived_count = (count - wanted) * len(own) // max(1, wanted)
    found = list(own)
    for left, make in zip(
        (3, 2, 1),
        (
            augmentation.make_leading_questions,
            augmentation.make_refusals,
            augmentation.add_distractors,
        ),
        strict=True,
    ):
        made = list(make(passages, own, rng))
        found += rng.sample(made, min(len(made), (len(own) + derived_count - len(found)) // left))
    return assign_splits(found, passages)


def _write_batch(
    writer: ExampleWriter, passages: list[Passage], seeds: list[int]
) -> dict[str, object]:
    return {"pairs": writer.write(passages, seeds)}


def _sample_passages(
    passages: Sequence[Passage], count: int, rng: random.Random
) -> Iterator[Passage]:
    """Yields passages to write about. Table rows and prose each repeat only once used up."""
    eligible = [
        line
        for line in as_single_sentences(list(passages))
        if may_reword(line.sentences[0]) and spoken_words(line.quote) in _SENTENCE_WORDS
    ]
    # A sentence with only one candidate wording would teach the model to copy.
    rewordable = [
        line for line in eligible if _is_table(line) or len(make_candidates(line.quote)) > 1
    ]
    eligible = rewordable if len(rewordable) >= _MIN_PASSAGES else eligible
    kinds = [[part for part in eligible if _is_table(part) == table] for table in (False, True)]
    queues: list[list[Passage]] = [[], []]
    for number in range(count if eligible else 0):
        table = not kinds[False] or (bool(kinds[True]) and number % _TABLE_EVERY == 0)
        queues[table] = queues[table] or rng.sample(kinds[table], len(kinds[table]))
        yield queues[table].pop()


def _is_table(passage: Passage) -> bool:
    return passage.sentences[-1].kind == "fact"


def _to_valid_example(passage: Passage, question: str, answer: str) -> Example | None:
    """Makes an example of a written pair, or None if its question or answer fails the checks."""
    answer = _YES_OR_NO.sub("", answer)
    if len(question.split()) not in _QUESTION_WORDS or not answer or "the manual" in question:
        return None
    if _STATEMENT.fullmatch(question) or find_fault(answer, passage.quote):
        return None
    answer = answer[0].upper() + answer[1:]
    return make_example(question, answer, passage, "table" if _is_table(passage) else "answer")


def ground_pairs(
    given: Sequence[Example], bundle: Bundle, passages: list[Passage], threads: int
) -> list[Example]:
    """Finds the supporting passage for each of a maker's pairs, and drops those with none."""
    found, pairs = [one for one in given if one.passage], [one for one in given if not one.passage]
    if not pairs:
        return found
    embedder = Embedder(bundle.path(Part.EMBEDDER), threads)
    search = HybridSearch(passages, SearchIndex.read(bundle.path(Part.INDEX)), embedder, "en")
    placed, dropped = [], []
    for pair in pairs:
        near = search.top_passages(f"{pair.question} {pair.answer}", _CANDIDATES)
        best = max(near, key=lambda passage: _score_support(pair, passage))
        if pair.is_refusal or _score_support(pair, best) >= _MIN_SUPPORT:
            placed.append(make_example(pair.question, pair.answer, best, "pair", pair.label))
        else:
            dropped.append(pair.question)
    if dropped:
        log.warning(
            'Dropped %d of %d pairs that no passage supports, such as "%s". '
            "Give them to `build --approved` instead.",
            *(len(dropped), len(pairs), dropped[0]),
        )
    return found + assign_splits(placed, passages)


def _score_support(pair: Example, passage: Passage) -> float:
    """Returns the share of an answer's words that are in the passage or the question.

    A maker may word an answer freely, but it scores 0 if it has another figure or drops a
    prohibition.
    """
    text = f"{passage.search_text} {pair.question}"
    if not {f.number for f in find_quantities(pair.answer)} <= {
        f.number for f in find_quantities(text)
    }:
        return 0
    words = set(search_words(_YES_OR_NO.sub("", pair.answer)))
    nearest = max(passage.sentences, key=lambda s: len(words.intersection(search_words(s.text))))
    if is_prohibition(nearest.text) and not (
        is_prohibition(pair.answer) or _NEGATION.search(pair.answer)
    ):
        return 0
    return len(words.intersection(search_words(text))) / max(1, len(words))
