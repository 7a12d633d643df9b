"""Plain text, where only line lengths, blank lines and punctuation show the structure."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from jumpseat.manual.document import Block, Kind
from jumpseat.manual.outline import Heading, Piece
from jumpseat.manual.prose import classify, clean, ends_sentence, is_cjk, starts_block, unwrap
from jumpseat.manual.source import Source
from jumpseat.manual.table import MAX_COLUMNS, Cell, facts

_UNDERLINE = re.compile(r"={3,}|-{3,}")
_GAP = re.compile(r"(?<! )(?: *+[\t|] *| {3,})")
_ENTRY = re.compile(r"(?:\. ?){4}(\d{1,3})$")  # of a table of contents
_DIGITS = re.compile(r"[\d\s]")
_CLAUSE = re.compile("[。，；]")
_NARROW_WRAP = 34  # columns; Chinese beside an icon wraps at this, and no title is as long
_WIDEST_WRAP = 130  # columns; longer lines are whole paragraphs


def read(source: Source) -> Iterator[Piece]:
    lines = [line.strip(" |") if line.strip() else "" for line in _unpaged(source.text())]
    widths = sorted(_width(line) for line in lines if line)
    # Lines this long were probably ended by the margin and not by their author.
    full = max(40, 0.7 * widths[len(widths) * 9 // 10]) if widths else 0
    for chapter, group in _chapters([list(run) for on, run in groupby(lines, key=bool) if on]):
        if chapter:
            yield Heading(2, chapter)
        pages = [int(entry[1]) for line in group if (entry := _ENTRY.search(line[-20:]))]
        if len(pages) > 2 and pages == sorted(pages):
            group = [line for line in group if not _ENTRY.search(line[-20:])]
        for is_row, run in groupby(group, key=_is_row):
            rows = list(run)
            if is_row and len(rows) > 1:
                yield from _table(rows)
            else:
                yield from _stacked(_prose([clean(row) for row in rows], full))


def _unpaged(text: str) -> list[str]:
    """The lines, less the headers and page numbers that repeat around form feeds."""
    pages = [page.strip("\n").splitlines() for page in text.split("\f")]
    edges = Counter(_DIGITS.sub("", line) for page in pages for line in {*page[:1], *page[-1:]})
    lines: list[str] = []
    for page in pages:
        body = [
            line
            for y, line in enumerate(page)
            if 0 < y < len(page) - 1 or edges[_DIGITS.sub("", line)] < 3
        ]
        if lines and ends_sentence(lines[-1]):
            lines.append("")
        lines += "\n".join(body).strip("\n").splitlines()
    return lines


def _chapters(groups: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Where runs of lines often end in the same title, they are pages and it is their footer."""
    footers = [clean(g[-1]) if len(g) > 3 and _is_title(clean(g[-1]), 50) else "" for g in groups]
    repeats = sum(bool(a) and a == b for a, b in pairwise(footers))
    if repeats < max(3, len(groups) / 4):
        yield from (("", group) for group in groups)
        return
    for footer, pages in groupby(zip(footers, groups, strict=True), key=lambda page: page[0]):
        yield footer, [line for _, page in pages for line in (page[:-1] if footer else page)]


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(map(is_cjk, line))


def _is_row(line: str) -> bool:
    return 0 < len(_GAP.findall(line.strip())) < MAX_COLUMNS and not starts_block(line)


def _table(lines: list[str]) -> Iterator[Piece]:
    rows = [[clean(text) for text in _GAP.split(line)] for line in lines]
    if len({len(row) for row in rows}) == 1:
        yield from facts([[Cell((text,) if text else ()) for text in row] for row in rows])
    else:  # with cells missing, there is no telling which header a value stands under
        yield from (classify(", ".join(filter(None, row))) for row in rows)


def _prose(lines: list[str], full: float) -> Iterator[Piece]:
    held: list[str] = []
    for line, after in zip(lines, [*lines[1:], ""], strict=True):
        if not line or _UNDERLINE.fullmatch(line):
            continue
        if not held and _UNDERLINE.fullmatch(after):
            yield Heading(1 if after[0] == "=" else 2, line)
        elif not held and _is_title(line, full) and not after[:1].islower():
            yield Heading(
                3 if line.isupper() and not any(map(is_cjk, line)) and _is_word(line) else 4, line
            )
        else:
            held.append(line)
            wrapped = full <= _width(line) <= _WIDEST_WRAP or _breaks_off(line)
            new_title = ends_sentence(line) and _is_title(after, full)
            if not after or starts_block(after) or new_title or not (wrapped or after[0].islower()):
                yield classify(unwrap(held))
                held = []
    if held:
        yield classify(unwrap(held))


def _stacked(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """Of titles in a row, each is within the one before. Many of them are a list."""
    for is_title, run in groupby(pieces, key=lambda p: isinstance(p, Heading) and p.level == 4):
        group = list(run)
        if not is_title:
            yield from group
        elif len(group) > 3:
            yield from (Block(Kind.ITEM, piece.text) for piece in group[:-1])
            yield group[-1]
        else:
            yield from (Heading(4 + depth, piece.text) for depth, piece in enumerate(group))


def _is_word(line: str) -> bool:
    return any(word.isalpha() and len(word) > 3 for word in line.split())


def _breaks_off(line: str) -> bool:
    """Chinese has no small letters to show that the next line goes on with a sentence."""
    if ends_sentence(line) or not any(map(is_cjk, line)):
        return False
    return _width(line) >= _NARROW_WRAP or line.count("（") > line.count("）") or line[-1] in "，、"


def _is_title(line: str, full: float) -> bool:
    if not line or _width(line) >= min(full, 50) or line[0].islower():
        return False
    if _breaks_off(line) or _CLAUSE.search(line) or 2 * sum(map(str.isalpha, line)) < len(line):
        return False
    has_value = ": " in line or "：" in line or any(w[0].isdigit() for w in line.split()[1:][-2:])
    return not (ends_sentence(line) or starts_block(line) or has_value)
