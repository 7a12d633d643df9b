"""Storage of the manual's text: sections of sentences, and the passages that may be quoted."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

MAX_ANSWER_WORDS = 70  # about 25 seconds of speech
APPLICABILITY_WORDS = 5  # of those, reserved for the guide to name a variant or an extra


@dataclass(frozen=True)
class Sentence:
    """One sentence or table row of the manual, with the variants and extras that it applies to."""

    text: str
    kind: str  # of its block: text, step, item, fact, warning, note or heading
    block: int  # counted within the section
    page: int | None
    variants: tuple[str, ...] = ()  # it holds only for a product that is each of these
    extras: tuple[str, ...] = ()  # options that it needs; "" is one that has no name

    @property
    def introduces(self) -> bool:
        """Whether it is a lead-in, which ends in a colon."""
        return self.text.endswith((":", "："))


@dataclass(frozen=True)
class Section:
    """The sentences under one heading path of one file."""

    file: str
    headings: tuple[str, ...]
    sentences: tuple[Sentence, ...]


@dataclass(frozen=True)
class Passage:
    """Sentences of one section that make sense when spoken alone. Passages overlap."""

    section: Section
    indices: tuple[int, ...]

    @property
    def sentences(self) -> list[Sentence]:
        return [self.section.sentences[index] for index in self.indices]

    @property
    def quote(self) -> str:
        """The text that is spoken."""
        return re.sub("(?<=[。！？：；]) ", "", " ".join(s.text for s in self.sentences))

    @cached_property
    def search_text(self) -> str:
        """The quote after its two nearest headings, which often name its subject."""
        return f"{', '.join(self.section.headings[-2:])}: {self.quote}".removeprefix(": ")


def list_sections(passages: Iterable[Passage]) -> list[Section]:
    """Returns the passages' sections, distinct by identity, since a manual may repeat a section."""
    return list({id(passage.section): passage.section for passage in passages}.values())


def as_single_sentences(passages: list[Passage]) -> list[Passage]:
    """Returns each sentence as a passage, in order. These are searched, but never spoken."""
    return [
        Passage(s, (index,)) for s in list_sections(passages) for index in range(len(s.sentences))
    ]


def write_passages(path: Path, passages: list[Passage]) -> None:
    """Writes one line for each section, with its passages. Their order gives their ids."""
    groups: list[tuple[Section, list[tuple[int, ...]]]] = []
    for passage in passages:
        if not groups or groups[-1][0] is not passage.section:
            groups.append((passage.section, []))
        groups[-1][1].append(passage.indices)
    with path.open("w", encoding="utf-8") as file:
        for section, indices in groups:
            print(
                json.dumps(asdict(section) | {"passages": indices}, ensure_ascii=False), file=file
            )


def read_passages(path: Path) -> list[Passage]:
    passages = []
    for line in path.read_bytes().splitlines():
        row = json.loads(line)
        sentences = tuple(map(_parse_sentence, row["sentences"]))
        section = Section(row["file"], tuple(row["headings"]), sentences)
        passages += [Passage(section, tuple(indices)) for indices in row["passages"]]
    return passages


def _parse_sentence(row: dict[str, Any]) -> Sentence:
    tags = (tuple(row.get(name, ())) for name in ("variants", "extras"))  # format 1 has neither
    return Sentence(row["text"], row["kind"], row["block"], row["page"], *tags)
