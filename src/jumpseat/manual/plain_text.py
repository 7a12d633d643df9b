"""The plain-text reader. Only line lengths, blank lines and punctuation show the structure."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import classify, clean, ends_sentence, is_cjk, starts_block, unwrap
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import MAX_COLUMNS, TableCell, table_to_blocks

_UNDERLINE = re.compile(r"={3,}|-{3,}")
_GAP = re.compile(r"(?<! )(?: *+[\t|] *| {3,})")
_TOC_ENTRY = re.compile(r"(?:\. ?){4}(\d{1,3})$")
_DIGITS = re.compile(r"[\d\s]")
_CLAUSE = re.compile("[。，；]")
_NARROW_WRAP = 34  # columns; Chinese beside an icon wraps at this, and no title is as long
_WIDEST_WRAP = 130  # columns; longer lines are whole paragraphs


def read(source: SourceFile) -> Iterator[Element]:
    lines = [
        line.strip(" |") if line.strip() else ""
        for line in _strip_page_furniture(source.read_text())
    ]
    widths = sorted(_display_width(line) for line in lines if line)
    # Lines this long were probably ended by the margin and not by their author.
    full_width = max(40, 0.7 * widths[len(widths) * 9 // 10]) if widths else 0
    for chapter, group in _split_chapters(
        [list(run) for on, run in groupby(lines, key=bool) if on]
    ):
        if chapter:
            yield Heading(2, chapter)
        pages = [int(entry[1]) for line in group if (entry := _TOC_ENTRY.search(line[-20:]))]
        if len(pages) > 2 and pages == sorted(pages):
            group = [line for line in group if not _TOC_ENTRY.search(line[-20:])]
        for is_row, run in groupby(group, key=_is_row):
            rows = list(run)
            if is_row and len(rows) > 1:
                yield from _read_table(rows)
            else:
                yield from _nest_titles(_read_prose([clean(row) for row in rows], full_width))


def _strip_page_furniture(text: str) -> list[str]:
    """Returns the lines without the headers and page numbers that repeat around form feeds."""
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


def _split_chapters(groups: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Yields each group of lines with its chapter's title, or with "".

    If the groups often end in the same title, they are pages, and that title is their footer.
    """
    footers = [clean(g[-1]) if len(g) > 3 and _is_title(clean(g[-1]), 50) else "" for g in groups]
    repeats = sum(bool(a) and a == b for a, b in pairwise(footers))
    if repeats < max(3, len(groups) / 4):
        yield from (("", group) for group in groups)
        return
    for footer, pages in groupby(zip(footers, groups, strict=True), key=lambda page: page[0]):
        yield footer, [line for _, page in pages for line in (page[:-1] if footer else page)]


def _display_width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(map(is_cjk, line))


def _is_row(line: str) -> bool:
    return 0 < len(_GAP.findall(line.strip())) < MAX_COLUMNS and not starts_block(line)


def _read_table(lines: list[str]) -> Iterator[Element]:
    rows = [[clean(text) for text in _GAP.split(line)] for line in lines]
    if len({len(row) for row in rows}) == 1:
        yield from table_to_blocks(
            [[TableCell((text,) if text else ()) for text in row] for row in rows]
        )
    else:  # with cells missing, there is no telling which header a value stands under
        yield from (classify(", ".join(filter(None, row))) for row in rows)


def _read_prose(lines: list[str], full_width: float) -> Iterator[Element]:
    pending: list[str] = []
    for line, after in zip(lines, [*lines[1:], ""], strict=True):
        if not line or _UNDERLINE.fullmatch(line):
            continue
        if not pending and _UNDERLINE.fullmatch(after):
            yield Heading(1 if after[0] == "=" else 2, line)
        elif not pending and _is_title(line, full_width) and not after[:1].islower():
            yield Heading(
                3 if line.isupper() and not any(map(is_cjk, line)) and _has_word(line) else 4, line
            )
        else:
            pending.append(line)
            wrapped = full_width <= _display_width(line) <= _WIDEST_WRAP or _is_cut_off(line)
            new_title = ends_sentence(line) and _is_title(after, full_width)
            if not after or starts_block(after) or new_title or not (wrapped or after[0].islower()):
                yield classify(unwrap(pending))
                pending = []
    if pending:
        yield classify(unwrap(pending))


def _nest_titles(elements: Iterator[Element]) -> Iterator[Element]:
    """Nests each of several consecutive titles in the one before. More than three are a list."""
    for is_title, run in groupby(elements, key=lambda p: isinstance(p, Heading) and p.level == 4):
        group = list(run)
        if not is_title:
            yield from group
        elif len(group) > 3:
            yield from (Block(BlockKind.ITEM, element.text) for element in group[:-1])
            yield group[-1]
        else:
            yield from (Heading(4 + depth, element.text) for depth, element in enumerate(group))


def _has_word(line: str) -> bool:
    return any(word.isalpha() and len(word) > 3 for word in line.split())


def _is_cut_off(line: str) -> bool:
    """Whether a Chinese line stops in mid-sentence. No lower case on the next line can show it."""
    if ends_sentence(line) or not any(map(is_cjk, line)):
        return False
    return (
        _display_width(line) >= _NARROW_WRAP
        or line.count("（") > line.count("）")
        or line[-1] in "，、"
    )


def _is_title(line: str, full_width: float) -> bool:
    if not line or _display_width(line) >= min(full_width, 50) or line[0].islower():
        return False
    if _is_cut_off(line) or _CLAUSE.search(line) or 2 * sum(map(str.isalpha, line)) < len(line):
        return False
    has_value = ": " in line or "：" in line or any(w[0].isdigit() for w in line.split()[1:][-2:])
    return not (ends_sentence(line) or starts_block(line) or has_value)
