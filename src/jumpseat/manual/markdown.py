"""The Markdown reader: CommonMark with tables and front matter, rendered and read as HTML."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TypeVar

from markdown_it import MarkdownIt

from jumpseat.manual.converted import (
    Line,
    Page,
    label_pages,
    mend_elements,
    open_chapters,
    read_guessed_table,
    read_lines,
    split_pages,
)
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.html import Resources, read_inline_markup, read_markup
from jumpseat.manual.markdown_dialects import rewrite_boxes, rewrite_inline
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import mark_minus_signs
from jumpseat.manual.source import MAX_NESTING, SourceFile

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n([\w-]+ ?[:=].*?\n)(?:\1|\.\.\.) *(?:\n|$)", re.S)
_TITLE = re.compile(r"^title ?[:=](.*)$", re.MULTILINE)
_RULE_CELL = re.compile(r":?-+:?")
_PIPE = re.compile(r"(?<!\\)\|")
_ANCHOR = re.compile(r" ?\{#[\w-]+\}$")
_CONVERTER_MARK = re.compile(r'<!-- image -->|<span id="page-\d|\]\(_page_\d|_artifacts/image_\d')
_BROKEN_SENTENCE = re.compile(r"(?<=[\w,‐\xad-])\n\n?(?=[a-zäöü]{2})")
_MARKUP = re.compile(r"^(?:#|```|:::|!!!|>)|\*\*|\]\(", re.MULTILINE)
_INLINE_MARKUP = re.compile(r"[*_`<\[&\\~^$]")
_LOOSE_BOLD = re.compile(r"\*\*([^*\n]{0,200}[^*\s])( ?)\*\*")
_HEADING = re.compile(r"(#{1,6}) +")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_MIN_UNMARKED_LINES = 30
_Item = TypeVar("_Item", bound=Line | Element)


def read(source: SourceFile) -> Iterable[Element]:
    text = source.read_text()
    title = None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[2])
    pages = split_pages(rewrite_inline(mark_minus_signs(text)))
    converted = any(page.number for page in pages) or bool(_CONVERTER_MARK.search(text))
    renderer = _Renderer(source, converted)
    if _keeps_printed_lines(pages):
        is_plain = not _MARKUP.search("\n".join(line for page in pages for line in page.lines))
        items = [
            item
            for page, opening in open_chapters(pages)
            for item in (*(opening if is_plain else ()), *renderer.read_lines(page))
        ]
        elements = read_lines(list(_drop_picture_headings(items)), source)
    else:
        elements = [each for page in pages for each in renderer.read(page.lines, page.number)]
        if converted:
            elements = mend_elements(_drop_picture_headings(elements))
    if title and not any(isinstance(each, Heading) and each.level == 1 for each in elements):
        elements.insert(0, Heading(1, title[1].strip(" \"'")))
    return label_pages(elements, pages)


def _keeps_printed_lines(pages: Sequence[Page]) -> bool:
    """Whether a converter wrote the lines as they were printed, and not as paragraphs."""
    text = "\n".join(line.strip() for page in pages for line in page.lines)
    count = sum(bool(line.strip()) for page in pages for line in page.lines)
    breaks = _BROKEN_SENTENCE.findall(text)
    if 8 * len(breaks) < count or len(breaks) < 2:
        return False
    unmarked = count > _MIN_UNMARKED_LINES and not _MARKUP.search(text)
    return unmarked or pages[-1].number is not None or 2 * breaks.count("\n\n") > len(breaks)


def _drop_picture_headings(items: Sequence[_Item]) -> Iterator[_Item]:
    """Drops a heading that a converter puts over the pictures of page after page."""
    over_pictures: Counter[str] = Counter()
    for item, after in pairwise(items):
        if isinstance(after, Block) and after.kind is BlockKind.FIGURE:
            over_pictures[item.text] += 1
    counts = Counter(item.text for item in items)
    for item in items:
        is_heading = not isinstance(item, Block) and item.level
        if not (is_heading and 2 < counts[item.text] == over_pictures[item.text]):
            yield item


class _Renderer:
    """Reads parts of one Markdown file, by rendering them to HTML."""

    def __init__(self, source: SourceFile, converted: bool) -> None:
        self.converted = converted
        self.source = source
        self.resources = Resources(source)
        # Past its own limit the parser silently drops text, so ours is the lower of the two.
        self.parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2})
        # An indented line in a manual is prose or a list far more often than it is code.
        self.parser.enable(["table", "strikethrough"]).disable("code")
        self.definitions: dict[str, object] = {}  # of links, which the parser collects

    def read(self, lines: Sequence[str], page: int | None) -> Iterator[Element]:
        text = "\n".join(_repair_tables(list(rewrite_boxes(lines)), self.source))
        if self.converted:  # "**Fuse **" would keep its stars
            text = _LOOSE_BOLD.sub(lambda bold: f"**{bold[1]}**{bold[2]}", text)
        tokens = self.parser.parse(text, self.definitions)
        for token in tokens if self.converted else ():
            if token.type == "list_item_open" and token.info:  # the number as it was printed
                token.attrSet("value", token.info)
        self.source.check_nesting(max((token.level for token in tokens), default=0))
        markup = self.parser.renderer.render(tokens, self.parser.options, self.definitions)
        for element in read_markup(markup, self.source, keep_lines=True, resources=self.resources):
            if isinstance(element, Heading):
                yield replace(element, text=_ANCHOR.sub("", element.text))
            else:
                yield replace(element, page=page)

    def read_lines(self, page: Page) -> Iterator[Line | Element]:
        """Yields a page's printed lines as plain text, and its tables and pictures as elements."""
        spaced, text = False, ""
        lines = _COMMENT.sub("", "\n".join(page.lines)).split("\n")
        for markup, run in groupby(map(str.strip, lines), _find_block_markup):
            rows = list(run)
            if markup == "!":
                yield from self.read(rows, page.number)
            elif markup:
                grid = [list(map(self.read_inline, _split_cells(row))) for row in rows]
                grid = [row for row in grid if not _is_rule(row)]
                yield from read_guessed_table(grid, text, page.number, self.source)
            for line in () if markup else rows:
                heading = _HEADING.match(line)
                if plain := self.read_inline(line[heading.end() :] if heading else line):
                    text = plain
                    yield Line(text, page.number, spaced, len(heading[1]) if heading else 0)
                spaced = not plain

    def read_inline(self, text: str) -> str:
        if not _INLINE_MARKUP.search(text):
            return text
        return read_inline_markup(self.parser.renderInline(text, self.definitions), self.resources)


def _find_block_markup(line: str) -> str:
    """Returns "|" for a table's row, "!" for a picture, or ""."""
    is_row = line.startswith("|") and line != "|"
    return line[0] if is_row or (line.startswith("![") and line.endswith(")")) else ""


def _repair_tables(lines: list[str], source: SourceFile) -> Iterator[str]:
    """Gives each run of table rows the header, rule and blank lines that the parser requires."""
    for is_table, run in groupby(lines, key=lambda line: line.lstrip().startswith("|")):
        rows = list(run)
        if not is_table:
            yield from rows
            continue
        indent = rows[0][: rows[0].index("|")]
        grid = [_split_cells(row) for row in rows]
        if not (len(grid) > 1 and _is_rule(grid[1])):
            grid.insert(0, [])
        grid = [row for y, row in enumerate(grid) if y != 1 or not _is_rule(row)]
        width = max(map(len, grid))
        source.check_columns(width)
        grid[:1] = [grid[0] + [""] * (width - len(grid[0])), ["-"] * width]
        yield from ("", *(f"{indent}|{'|'.join(row)}|" for row in grid), "")


def _split_cells(row: str) -> list[str]:
    cells = [cell.strip() for cell in _PIPE.split(row)[1:]]
    return cells if cells[-1] else cells[:-1]


def _is_rule(cells: list[str]) -> bool:
    return bool(cells) and all(map(_RULE_CELL.fullmatch, cells))
