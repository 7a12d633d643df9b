"""The plain-text reader. Only line lengths, blank lines and punctuation show the structure."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from jumpseat.manual.converted import (
    Line,
    Page,
    label_pages,
    open_chapters,
    read_lines,
    split_pages,
)
from jumpseat.manual.converted.reflow import is_cut_off
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import classify, clean, ends_sentence, mark_minus_signs, starts_block
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import MAX_COLUMNS, TableCell, table_to_blocks

_UNDERLINE = re.compile(r"={3,}|-{3,}")
_GAP = re.compile(r"(?<! )(?: *+[\t|] *| {3,})")
_TOC_ENTRY = re.compile(r"(?:\. ?){4} ?(\d{1,3})$")
_MAX_FOOTER = 50  # characters


def read(source: SourceFile) -> Iterator[Element]:
    pages = split_pages(mark_minus_signs(source.read_text()))
    items = [
        item for page, opening in open_chapters(pages) for item in (*opening, *_read_page(page))
    ]
    return label_pages(read_lines(items, source), pages)


def _read_page(page: Page) -> Iterator[Line | Element]:
    lines = [line.strip(" |") if line.strip() else "" for line in page.lines]
    groups = [list(run) for filled, run in groupby(lines, key=bool) if filled]
    for at, (chapter, group) in enumerate(_split_chapters(groups)):
        if chapter:
            yield Heading(2, chapter)
        numbers = [int(entry[1]) for line in group if (entry := _TOC_ENTRY.search(line[-20:]))]
        if len(numbers) > 2 and numbers == sorted(numbers):
            group = [line for line in group if not _TOC_ENTRY.search(line[-20:])]
        spaced = at > 0
        for is_row, run in groupby(group, key=_is_row):
            rows = list(run)
            if is_row and len(rows) > 1:
                yield from _read_table(rows, page.number)
                continue
            for line, after in pairwise([*rows, ""]):
                level = (1 if after[0] == "=" else 2) if _UNDERLINE.fullmatch(after) else 0
                if not _UNDERLINE.fullmatch(line):
                    yield Line(line, page.number, spaced, 0 if ends_sentence(line) else level)
                spaced = bool(_UNDERLINE.fullmatch(line))


def _split_chapters(groups: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Yields each group of lines with its chapter's title, or with "".

    If the groups often end in the same title, they are pages, and that title is their footer.
    """
    footers = [clean(g[-1]) if len(g) > 3 and _is_footer(clean(g[-1])) else "" for g in groups]
    repeats = sum(bool(a) and a == b for a, b in pairwise(footers))
    if repeats < max(3, len(groups) / 4):
        yield from (("", group) for group in groups)
        return
    for footer, pages in groupby(zip(footers, groups, strict=True), key=lambda page: page[0]):
        yield footer, [line for _, page in pages for line in (page[:-1] if footer else page)]


def _is_footer(line: str) -> bool:
    if len(line) > _MAX_FOOTER or 2 * sum(map(str.isalpha, line)) <= len(line):
        return False
    return not (ends_sentence(line) or starts_block(line) or is_cut_off(line))


def _is_row(line: str) -> bool:
    return 0 < len(_GAP.findall(line.strip())) < MAX_COLUMNS and not starts_block(line)


def _read_table(lines: Sequence[str], page: int | None) -> Iterator[Element]:
    rows = [[clean(text) for text in _GAP.split(line)] for line in lines]
    if len({len(row) for row in rows}) == 1:
        yield from table_to_blocks(
            [[TableCell((text,) if text else (), page=page) for text in row] for row in rows]
        )
    else:  # with cells missing, there is no telling which header a value stands under
        yield from (classify(", ".join(filter(None, row)), page) for row in rows)
