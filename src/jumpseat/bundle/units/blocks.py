"""A section's sentences, grouped again into the blocks that the reader found."""

from dataclasses import dataclass
from itertools import groupby

from jumpseat.bundle.passages import Section, Sentence
from jumpseat.text.roles import Role

LIST_KINDS = ("step", "item", "fact")
NOTICE_KINDS = ("warning", "note")


@dataclass(frozen=True, eq=False)
class SentenceBlock:
    """One paragraph, list entry, table row or notice."""

    indices: tuple[int, ...]
    sentences: tuple[Sentence, ...]

    @property
    def kind(self) -> str:
        return self.sentences[0].kind

    @property
    def depth(self) -> int:
        return self.sentences[0].depth

    def has(self, role: Role) -> bool:
        return any(role in sentence.roles for sentence in self.sentences)


def list_blocks(section: Section) -> list[SentenceBlock]:
    """Returns the blocks in order, without the headings that govern the section."""
    rows = (row for row in enumerate(section.sentences) if row[1].kind != "heading")
    runs = (zip(*run, strict=True) for _, run in groupby(rows, lambda row: row[1].block))
    return [SentenceBlock(*run) for run in runs]
