"""The reranker's training data: questions about invented manuals, with hard negatives from search.

A manual has a sentence a line, under "# Chapter > Heading". The questions that a sentence answers
follow it after " | ". A line that starts with "? " is a question that the manual does not answer.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jumpseat.bundle.passages import Passage
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.retrieval.query_expansion import expand_query
from jumpseat.guide.retrieval.search import HybridSearch, deduplicate, rank_sentences
from jumpseat.manual import Block, BlockKind, ManualSection
from jumpseat.studio.build.indexing import make_index
from jumpseat.studio.build.passages import chunk_section

_NEGATIVES = 3  # texts in an example that do not answer
_SHARE_OF_PASSAGES = 0.2  # the other examples are of single sentences, which cost half as much


@dataclass(frozen=True)
class RankingExample:
    """A question with the texts to rank for it: the right one, if any, and then hard negatives."""

    question: str
    texts: list[str]
    answered: bool  # by the first text


def read_practice_manual(path: Path) -> tuple[list[Passage], list[tuple[str, str]]]:
    """Returns the passages, and each question with the line that answers it, or with ""."""
    passages, questions = [], []
    for part in ("\n" + path.read_text("utf-8")).split("\n# ")[1:]:
        heading, *lines = filter(None, map(str.strip, part.splitlines()))
        blocks = []
        for line in lines:
            text, *asked = ["", line[2:]] if line.startswith("? ") else line.split(" | ")
            questions += [(question, text) for question in asked]
            blocks += [Block(BlockKind.TEXT, text)] if text else []
        passages += chunk_section(
            ManualSection(path.name, tuple(heading.split(" > ")), tuple(blocks))
        )
    return passages, questions


def make_examples(path: Path, embedder: Path, rng: random.Random) -> Iterator[RankingExample]:
    """Yields an example for each question of a manual. The negatives are its top search hits."""
    passages, questions = read_practice_manual(path)
    index = make_index(passages, embedder, "en", 1, lambda done, total: None)
    search = HybridSearch(passages, index, Embedder(embedder, 1), "en")
    for asked, answer in questions:
        question = expand_query(asked, search.count_phrase)
        hits = search.find_hits(question)
        right = [passage for passage in passages if answer and answer in passage.quote]
        if rng.random() < _SHARE_OF_PASSAGES:
            found = [hit.passage for hit in deduplicate(hits)[:5]]
            right = rng.sample(right, len(right))
        else:
            found = [hit.sentence for hit in rank_sentences(hits)[:7]]
            right = [Passage(p.section, (i,)) for p in right[:1] for i in p.indices]
            right = [sentence for sentence in right if sentence.quote == answer]
        wrong = [text for text in found if not answer or answer not in text.quote]
        wrong[1:] = rng.sample(wrong[1:], len(wrong[1:]))  # the nearest always takes part
        if wrong and bool(right) == bool(answer):
            texts = [text.search_text for text in (*right[:1], *wrong[:_NEGATIVES])]
            yield RankingExample(question, texts, bool(answer))
