"""From a bundle's manual to training examples."""

import logging
import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from jumpseat.bundle.index import Index
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage, lines_of
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.model import Model
from jumpseat.guide.generation.candidates import ways_of
from jumpseat.guide.generation.generator import Author
from jumpseat.guide.generation.rewording import may_reword
from jumpseat.guide.generation.verifier import fault_in
from jumpseat.guide.retrieval.prohibitions import forbids
from jumpseat.guide.retrieval.search import Search
from jumpseat.progress import Progress
from jumpseat.quantize.work import Work
from jumpseat.studio.spreadsheets.records import comparable
from jumpseat.studio.tuning import derived
from jumpseat.studio.tuning.examples import Example, example, split
from jumpseat.text.analyzer import search_words
from jumpseat.text.length import spoken_words
from jumpseat.text.quantities import find_quantities

log = logging.getLogger(__name__)

_WRITTEN = 0.55  # of the examples; the others are derived, in three kinds
_MOST_TRIES = 6  # for each written example that is wanted
_FEWEST_SOURCES = 30
_TABLES = 5  # one passage in so many is a table's, if the manual has any
_WORDS = range(8, 45)  # of a sentence that is worth asking about
_QUESTION_WORDS = range(3, 25)
_UNRELATED = -4.0  # the reranker learned to put what does not answer under this logit
_STATEMENT = re.compile(r"(?!.*\b(?:i|my|me)\b).*\.", re.IGNORECASE)  # but not "My key is stuck."
_CANDIDATES = 5  # passages, for a maker's pair
_VERDICT = re.compile(r"^(?:yes|no)[,.] ", re.IGNORECASE)
_DENIES = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_SUPPORTED = 0.5  # of the words of a maker's answer are its passage's or its question's


class Writer(Protocol):
    batch: int

    def write(self, passages: Sequence[Passage], seeds: Sequence[int]) -> list[tuple[str, str]]:
        """A question and its answer for each passage. Either may be empty."""


class LocalWriter:
    batch = 16

    def __init__(self, model: Path, adapter: Path | None, threads: int) -> None:
        self._load = partial(Model, model, threads, adapter=adapter)

    @cached_property
    def _author(self) -> Author:
        return Author(self._load(), self.batch)

    def write(self, passages: Sequence[Passage], seeds: Sequence[int]) -> list[tuple[str, str]]:
        questions = self._author.questions(passages, seeds)
        asked = enumerate(zip(passages, questions, strict=True))
        return [
            (text, self._author.answer(passage, text, slot, anew=True))
            for slot, (passage, text) in asked
        ]


def make_examples(
    passages: Sequence[Passage],
    writer: Writer,
    rerank: Callable[[str, str], float],
    count: int,
    seed: int,
    work: Work,
    progress: Progress,
    must_stop: Callable[[], bool] = lambda: False,
) -> list[Example]:
    """Up to `count`. Each batch of the writer's is saved, so a second run takes up from there."""
    chance, wanted = random.Random(seed), round(_WRITTEN * count)
    sources = list(_sources(passages, _MOST_TRIES * wanted, chance))
    written: dict[str, Example] = {}
    for start in range(0, len(sources), writer.batch):
        some = sources[start : start + writer.batch]
        seeds = [(seed * 1_000_003 + start + number) % 2**31 for number in range(len(some))]

        write = partial(_written, writer, some, seeds)
        pairs = work.kept(f"written-{start}-{len(some)}", write)["pairs"]
        for passage, pair in zip(some, pairs, strict=True):
            one = _supported(passage, *map(str, pair))
            if one and rerank(one.question, one.passage) >= _UNRELATED:
                written.setdefault(comparable(one.question), one)
        progress(min(len(written), wanted), wanted)
        if len(written) >= wanted or must_stop():
            break
    own = list(written.values())[:wanted]
    room = (count - wanted) * len(own) // max(1, wanted)
    found = list(own)
    for left, make in zip(
        (3, 2, 1), (derived.leading, derived.refusals, derived.distracted), strict=True
    ):
        made = list(make(passages, own, chance))
        found += chance.sample(made, min(len(made), (len(own) + room - len(found)) // left))
    return split(found, passages)


def _written(writer: Writer, passages: list[Passage], seeds: list[int]) -> dict[str, object]:
    return {"pairs": writer.write(passages, seeds)}


def _sources(passages: Sequence[Passage], count: int, chance: random.Random) -> Iterator[Passage]:
    """Each table and each other passage comes once before any comes again."""
    shown = [
        line
        for line in lines_of(list(passages))
        if may_reword(line.sentences[0]) and spoken_words(line.quote) in _WORDS
    ]
    # A sentence that has only one way would teach the model to copy.
    pliable = [line for line in shown if _is_table(line) or len(ways_of(line.quote)) > 1]
    shown = pliable if len(pliable) >= _FEWEST_SOURCES else shown
    kinds = [[part for part in shown if _is_table(part) == table] for table in (False, True)]
    piles: list[list[Passage]] = [[], []]
    for number in range(count if shown else 0):
        table = not kinds[False] or (bool(kinds[True]) and number % _TABLES == 0)
        piles[table] = piles[table] or chance.sample(kinds[table], len(kinds[table]))
        yield piles[table].pop()


def _is_table(passage: Passage) -> bool:
    return passage.sentences[-1].kind == "fact"


def _supported(passage: Passage, question: str, answer: str) -> Example | None:
    answer = _VERDICT.sub("", answer)
    if len(question.split()) not in _QUESTION_WORDS or not answer or "the manual" in question:
        return None
    if _STATEMENT.fullmatch(question) or fault_in(answer, passage.quote):
        return None
    answer = answer[0].upper() + answer[1:]
    return example(question, answer, passage, "table" if _is_table(passage) else "answer")


def grounded(
    given: Sequence[Example], bundle: Bundle, passages: list[Passage], threads: int
) -> list[Example]:
    """Finds each pair its passage. A maker words freely, but not a figure or a prohibition."""
    found, pairs = [one for one in given if one.passage], [one for one in given if not one.passage]
    if not pairs:
        return found
    embedder = Embedder(bundle.path(Part.EMBEDDER), threads)
    search = Search(passages, Index.read(bundle.path(Part.INDEX)), embedder, "en")
    placed, dropped = [], []
    for pair in pairs:
        near = search.passages(f"{pair.question} {pair.answer}", _CANDIDATES)
        best = max(near, key=lambda passage: _support(pair, passage))
        if pair.refuses or _support(pair, best) >= _SUPPORTED:
            placed.append(example(pair.question, pair.answer, best, "pair", pair.label))
        else:
            dropped.append(pair.question)
    if dropped:
        log.warning(
            'Dropped %d of %d pairs that no passage supports, such as "%s". '
            "Give them to `build --approved` instead.",
            *(len(dropped), len(pairs), dropped[0]),
        )
    return found + split(placed, passages)


def _support(pair: Example, passage: Passage) -> float:
    text = f"{passage.titled} {pair.question}"
    if not {f.number for f in find_quantities(pair.answer)} <= {
        f.number for f in find_quantities(text)
    }:
        return 0
    words = set(search_words(_VERDICT.sub("", pair.answer)))
    nearest = max(passage.sentences, key=lambda s: len(words.intersection(search_words(s.text))))
    if forbids(nearest.text) and not (forbids(pair.answer) or _DENIES.search(pair.answer)):
        return 0
    return len(words.intersection(search_words(text))) / max(1, len(words))
