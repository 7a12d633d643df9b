"""The practice manuals, as groups of texts that search confuses and the reranker must tell apart.

A manual has a sentence a line, under "# Chapter > Heading". The questions that a sentence answers
follow it after " | ". A line that starts with "? " is a question that the manual does not answer.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jumpseat.bundle.text import Passage
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.retrieval.query_expansion import in_manuals_words
from jumpseat.guide.retrieval.search import Search, apart, best_lines
from jumpseat.manual import Block, Kind, Section
from jumpseat.studio.build.indexing import make_index
from jumpseat.studio.build.passages import cut_passages

_WRONG = 3  # texts in a group that do not answer
_SHARE_OF_PASSAGES = 0.2  # the other groups are of single sentences, which cost half as much


@dataclass(frozen=True)
class Group:
    question: str
    texts: list[str]
    answered: bool  # by the first text


def read(path: Path) -> tuple[list[Passage], list[tuple[str, str]]]:
    """The passages, and each question with the line that answers it, or with ""."""
    passages, questions = [], []
    for part in ("\n" + path.read_text("utf-8")).split("\n# ")[1:]:
        heading, *lines = filter(None, map(str.strip, part.splitlines()))
        blocks = []
        for line in lines:
            text, *asked = ["", line[2:]] if line.startswith("? ") else line.split(" | ")
            questions += [(question, text) for question in asked]
            blocks += [Block(Kind.TEXT, text)] if text else []
        passages += cut_passages(Section(path.name, tuple(heading.split(" > ")), tuple(blocks)))
    return passages, questions


def groups(path: Path, embedder: Path, chance: random.Random) -> Iterator[Group]:
    passages, questions = read(path)
    index = make_index(passages, embedder, "en", 1, lambda done, total: None)
    search = Search(passages, index, Embedder(embedder, 1), "en")
    for asked, answer in questions:
        question = in_manuals_words(asked, search.uses)
        nears = search.near(question)
        right = [passage for passage in passages if answer and answer in passage.quote]
        if chance.random() < _SHARE_OF_PASSAGES:
            found = [near.passage for near in apart(nears)[:5]]
            right = chance.sample(right, len(right))
        else:
            found = [line.sentence for line in best_lines(nears)[:7]]
            right = [Passage(p.section, (i,)) for p in right[:1] for i in p.indices]
            right = [sentence for sentence in right if sentence.quote == answer]
        wrong = [text for text in found if not answer or answer not in text.quote]
        wrong[1:] = chance.sample(wrong[1:], len(wrong[1:]))  # the nearest always takes part
        if wrong and bool(right) == bool(answer):
            texts = [text.titled for text in (*right[:1], *wrong[:_WRONG])]
            yield Group(question, texts, bool(answer))
