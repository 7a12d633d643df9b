"""The manual's text as a bundle holds it: sections of sentences, and passages of those."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from jumpseat.text.roles import Role

MAX_ANSWER_WORDS = 70  # of one turn: about 25 seconds of speech


@dataclass(frozen=True)
class Sentence:
    """One sentence or table row of the manual, with its place, its roles and what it applies to."""

    text: str
    kind: str  # of its block: text, step, item, fact, warning, note or heading
    block: int  # counted within the section
    page: int | None
    variants: tuple[str, ...] = ()  # it holds only for a product that is each of these
    extras: tuple[str, ...] = ()  # options that it needs; "" is one that has no name
    roles: tuple[Role, ...] = ()
    depth: int = 0  # how many list entries its block stands inside
    page_label: str = ""  # the page's printed number
    ocr: bool = False  # it was recognised from a picture
    pictures: tuple[str, ...] = ()  # keys of the bundle's picture parts

    @property
    def introduces(self) -> bool:
        """Whether it is a lead-in, which ends in a colon."""
        return self.text.endswith((":", "："))

    @property
    def forbids(self) -> bool:
        return Role.PROHIBITION in self.roles


@dataclass(frozen=True)
class Section:
    """The sentences under one heading path of one file."""

    file: str
    headings: tuple[str, ...]
    sentences: tuple[Sentence, ...]

    @property
    def topic(self) -> str:
        """The nearest headings, which often name the subject of the sentences."""
        return ", ".join(self.headings[1:][-3:] if len(self.headings) > 2 else self.headings)


@dataclass(frozen=True)
class Passage:
    """Some sentences of one section."""

    section: Section
    indices: tuple[int, ...]

    @property
    def sentences(self) -> list[Sentence]:
        return [self.section.sentences[index] for index in self.indices]

    @property
    def quote(self) -> str:
        """The text that is spoken."""
        return join_sentences(sentence.text for sentence in self.sentences)

    @cached_property
    def search_text(self) -> str:
        """What the embedder and the reranker read."""
        return f"{self.section.topic}: {self.quote}".removeprefix(": ")


def join_sentences(texts: Iterable[str]) -> str:
    """Joins with a space, except after Chinese punctuation."""
    return re.sub("(?<=[。！？：；]) ", "", " ".join(filter(None, texts)))


def list_sections(passages: Iterable[Passage]) -> list[Section]:
    """Returns the passages' sections, distinct by identity, since a manual may repeat a section."""
    return list({id(passage.section): passage.section for passage in passages}.values())
