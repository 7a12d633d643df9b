"""Classifying a document's lines and tables as headings, paragraphs, notices and facts."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.pdf import table_cells
from jumpseat.manual.pdf.bookmarks import Bookmarks
from jumpseat.manual.pdf.dehyphenation import Dehyphenator
from jumpseat.manual.pdf.headings import (
    CHAPTER_LEVEL,
    BodyFont,
    HeadingCandidate,
    assign_levels,
    make_candidate,
)
from jumpseat.manual.pdf.labels_and_notes import extract_footnotes, is_small_label
from jumpseat.manual.pdf.page import PdfPage, TableGrid
from jumpseat.manual.pdf.paragraphs import estimate_leading, group_paragraphs
from jumpseat.manual.pdf.reading_order import TextLine, sort_reading_order
from jumpseat.manual.pdf.toc import DOT_LEADER
from jumpseat.manual.prose import (
    STEP,
    apply_label,
    classify,
    ends_sentence,
    parse_bare_label,
    parse_notice,
)
from jumpseat.manual.table import TableRow, table_to_blocks

_FlowItem = TextLine | tuple[TableGrid, int] | Heading
_MAX_INTERRUPTION = 12  # elements that may stand between the halves of a sentence


def read_elements(pages: list[PdfPage]) -> Iterator[Element]:
    """Returns the headings and blocks of the cleaned pages, in reading order."""
    bookmarks = Bookmarks(pages)
    notes: list[list[TextLine]] = []
    parts = list(_iter_flow(pages, bookmarks, notes))
    reader = _LayoutReader([part for part in parts if isinstance(part, TextLine)], pages, bookmarks)
    found: list[Element | HeadingCandidate] = []
    for kind, run in groupby(parts, key=type):
        group = list(run)
        if kind is TextLine:
            for element in reader.read_prose(
                [part for part in group if isinstance(part, TextLine)]
            ):
                reader.add(element, found)
        elif kind is tuple:
            for rows in reader.read_tables([part for part in group if isinstance(part, tuple)]):
                found += _make_table_heading(rows, found)
                found += table_to_blocks(rows)
        else:
            found += (part for part in group if isinstance(part, Heading))
    return _insert_notes(assign_levels(found, len(pages)), list(map(reader.read_note, notes)))


def _iter_flow(
    pages: list[PdfPage], bookmarks: Bookmarks, notes: list[list[TextLine]]
) -> Iterator[_FlowItem]:
    """Yields lines, tables and chapter headings in reading order, and adds footnotes to `notes`."""
    chapter = ""
    printed: list[str] = []  # the lines of the page before
    outlined = bool(bookmarks.depths)
    for page in pages:
        yield from (
            Heading(CHAPTER_LEVEL + d, title)
            for d, title in bookmarks.unprinted_chapters(page.number)
        )
        if page.title and page.title != chapter and not outlined:
            chapter = page.title
            # A chapter whose first page shows its name in large type has begun already.
            if chapter.casefold() not in printed:
                yield Heading(CHAPTER_LEVEL, chapter)
        printed = [] if page.title else [span.text.casefold() for span in page.texts]
        parts = list(sort_reading_order([*page.texts, *page.grids], page.number))
        notes += extract_footnotes(parts, page)
        yield from (part if isinstance(part, TextLine) else (part, page.number) for part in parts)


def _insert_notes(elements: Iterable[Element], notes: list[Block]) -> Iterator[Element]:
    """Puts each footnote after the last block of its page."""
    waiting = deque(notes)
    headings: list[Element] = []
    for element in elements:
        headings.append(element)
        if isinstance(element, Block):
            while waiting and (waiting[0].page or 0) < (element.page or 0):
                yield waiting.popleft()
            yield from headings
            headings.clear()
    yield from waiting


class _LayoutReader:
    """Reads lines and grids with the document's body font, leading, bookmarks and spellings."""

    def __init__(self, lines: list[TextLine], pages: list[PdfPage], bookmarks: Bookmarks) -> None:
        self.body = BodyFont(lines)
        self.leading = estimate_leading(lines)
        self.bookmarks = bookmarks
        grid_cells = (cell for page in pages for grid in page.grids for cell in grid.cells)
        in_tables = [word.text for cell in grid_cells for word in cell.texts]
        self.dehyphenator = Dehyphenator([line.text.text for line in lines] + in_tables)

    def read_note(self, lines: list[TextLine]) -> Block:
        return Block(
            BlockKind.TEXT, self.dehyphenator.join(n.text.text for n in lines), lines[0].page
        )

    def add(
        self, element: Block | HeadingCandidate, found: list[Element | HeadingCandidate]
    ) -> None:
        """Appends an element. A sentence's tail joins its start, across a table, box or caption."""
        if (
            isinstance(element, Block)
            and element.kind is BlockKind.TEXT
            and _is_sentence_tail(element.text)
        ):
            for index in reversed(range(max(0, len(found) - _MAX_INTERRUPTION), len(found))):
                start = found[index]
                if not isinstance(start, Block) or (element.page or 0) - (start.page or 0) > 1:
                    break
                if start.kind is not BlockKind.FACT and _is_cut_off(start.text, start is found[-1]):
                    text = self.dehyphenator.join([start.text, element.text])
                    found[index] = replace(start, text=text)
                    return
        found.append(element)

    def read_prose(self, lines: list[TextLine]) -> Iterator[Block | HeadingCandidate]:
        label = None  # of the boxed notice that is being read
        entry: TextLine | None = None  # the first line of the last step or item at the margin
        groups = list(group_paragraphs(lines, self.leading))
        for index, group in enumerate(groups):
            first, following = group[0], groups[index + 1 : index + 2]
            text = self.dehyphenator.join(line.text.text for line in group)
            if _is_callout(text) or is_small_label(text, first.text.size / self.body.size):
                continue
            if not first.text.boxed:
                label = None
            around = groups[max(0, index - 2) : index + 3]
            listed = sum(bool(STEP.match(other[0].text.text)) for other in around) > 1
            title = self.body.detect_heading(group, text, among_steps=listed)
            if word := parse_bare_label(text):
                label = word if following and following[0][0].text.boxed else None
                if not label:
                    yield Block(BlockKind.TEXT, text, first.page)
            elif (depth := self.bookmarks.pop_depth(first.page, text)) is not None:
                label = entry = None
                yield make_candidate(first, text, depth)
            elif title and not (label and title.size < 1.15 * self.body.size):
                label = entry = None
                yield title
            else:
                block = _make_block(text, first.page)
                if entry and _hangs_under(entry, first):
                    block = replace(block, depth=1)
                else:
                    entry = first if block.kind in (BlockKind.STEP, BlockKind.ITEM) else None
                if first.text.boxed and (found := parse_notice(block.text)):
                    label = found[1]
                yield apply_label(label, block) if label else block

    def read_tables(self, grids: list[tuple[TableGrid, int]]) -> list[list[TableRow]]:
        tables: list[list[TableRow]] = []
        for index, (grid, page) in enumerate(grids):
            rows = table_cells.read_rows(grid, page, self.dehyphenator, self.leading)
            last, last_page = grids[index - 1]
            broken = index and (last_page != page or grid.top < last.bottom)
            if broken and table_cells.is_continuation(last, tables[-1], grid, rows):
                table_cells.append_continuation(tables[-1], rows)
            else:
                tables.append(rows)
        return tables


def _make_table_heading(
    rows: list[TableRow], before: list[Element | HeadingCandidate]
) -> list[HeadingCandidate]:
    """Makes a heading of the first header of a table of several pages that nothing introduces."""
    header, lead = rows[0][0], before[-1] if before else None
    pages = {cell.page for row in rows for cell in row if cell.page}
    if len(pages) < 3 or not header.strong or not header.text.replace(" ", "").isalpha():
        return []
    if not isinstance(lead, Block) or lead.kind is BlockKind.TEXT or lead.page in pages:
        return []
    titles = (
        element for element in reversed(before[-50:]) if isinstance(element, HeadingCandidate)
    )
    last = next(titles, None)
    return (
        [replace(last, text=header.text, page=min(pages), depth=None)]
        if last and " " in header.text
        else []
    )


def _hangs_under(entry: TextLine, line: TextLine) -> bool:
    below = line.page == entry.page and line.text.top > entry.text.top
    indent = (line.text.left - entry.text.left) / entry.text.size
    return below and line.text.boxed == entry.text.boxed and 0.8 < indent < 4


def _is_sentence_tail(text: str) -> bool:
    first = text.partition(" ")[0]
    return first.islower() and first[0].isalpha() and first[-1] != ")" and "." in text


def _is_cut_off(text: str, adjoins: bool) -> bool:
    if adjoins:
        return not ends_sentence(text)
    return text.endswith(("-", ",")) or (text.count(" ") > 5 and text[-1].isalpha())


def _is_callout(text: str) -> bool:
    """Whether the text is only the numbers and letters that label a picture."""
    words = [word.strip("().") for word in text.split()]
    return all(len(word) < 2 or (len(word) == 2 and word.isdecimal()) for word in words)


def _make_block(text: str, page: int) -> Block:
    name, *values = DOT_LEADER.split(text.removeprefix(": "))  # the colon followed an icon
    if name and len(values) == 1 and values[0]:
        return Block(BlockKind.FACT, f"{name.rstrip(':')}: {values[0].rstrip('.')}.", page)
    return classify(" ".join(filter(None, [name, *values])), page)
