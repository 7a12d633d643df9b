"""Classifying a document's lines and tables as headings, paragraphs, notices, facts and figures."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.pdf import table_cells
from jumpseat.manual.pdf.bookmarks import Bookmarks
from jumpseat.manual.pdf.dehyphenation import Dehyphenator
from jumpseat.manual.pdf.headings import (
    CHAPTER_LEVEL,
    LETTER_LEVEL,
    BodyFont,
    HeadingCandidate,
    assign_levels,
    make_candidate,
)
from jumpseat.manual.pdf.legends import extract_legends, read_legend_table
from jumpseat.manual.pdf.notes import extract_footnotes, number_lettered_notes
from jumpseat.manual.pdf.notices import NoticeScope
from jumpseat.manual.pdf.page import Artwork, PdfPage, TableGrid
from jumpseat.manual.pdf.paragraphs import estimate_leading, group_paragraphs
from jumpseat.manual.pdf.pictures import place_artwork
from jumpseat.manual.pdf.reading_order import TextLine, sort_reading_order
from jumpseat.manual.pdf.tagged import sort_by_tags
from jumpseat.manual.pdf.toc import DOT_LEADER
from jumpseat.manual.prose import STEP, classify, ends_sentence, parse_bare_label, starts_block
from jumpseat.manual.table import TableRow, table_to_blocks

_PagedGrid = tuple[TableGrid, int]
_FlowItem = TextLine | _PagedGrid | Heading | Block  # a block here is a figure
_MAX_INTERRUPTION = 12  # elements that may stand between the halves of a sentence
_SALUTATION = re.compile(r"(?:Dear|Sehr geehrte[r]?|Liebe[r]?) [^.]{3,50}|(?:尊敬|亲爱)的.{2,20}")


def read_elements(pages: list[PdfPage]) -> Iterator[Element]:
    """Returns the headings and blocks of the cleaned pages, in reading order."""
    bookmarks = Bookmarks(pages)
    notes: list[list[TextLine]] = []
    parts: list[_FlowItem] = []
    figures: dict[int, list[Block]] = defaultdict(list)  # by the id of the part before them
    for part in _iter_flow(pages, bookmarks, notes):
        if isinstance(part, Block) and parts and isinstance(parts[-1], TextLine | tuple):
            figures[id(parts[-1])].append(part)  # so that it cuts no paragraph or table
        else:
            parts.append(part)
    lines = [part for part in parts if isinstance(part, TextLine)]
    reader = _LayoutReader(lines, pages, bookmarks, figures)
    found: list[Element | HeadingCandidate] = []
    for kind, run in groupby(parts, key=type):
        group = list(run)
        if kind is TextLine:
            for element in reader.read_prose([p for p in group if isinstance(p, TextLine)]):
                reader.add(element, found)
        elif kind is tuple:
            reader.add_tables([part for part in group if isinstance(part, tuple)], found)
        else:
            found += (part for part in group if isinstance(part, Heading | Block))
    elements = extract_legends(list(assign_levels(found, len(pages))))
    return _insert_notes(number_lettered_notes(elements), list(map(reader.read_note, notes)))


def _iter_flow(
    pages: list[PdfPage], bookmarks: Bookmarks, notes: list[list[TextLine]]
) -> Iterator[_FlowItem]:
    """Yields what the pages hold in reading order, with chapters. Footnotes go to `notes`."""
    chapter = ""
    printed: list[str] = []  # the lines of the page before
    tags = (span.tag for page in pages for span in page.texts)
    outlined = bool(bookmarks.depths) or any(tag and tag.heading is not None for tag in tags)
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
        parts = _sort_page(page)
        notes += extract_footnotes(parts, page)
        first = parts[0] if parts and not page.title else None
        if isinstance(first, TextLine) and _SALUTATION.fullmatch(first.text.text):
            # A letter that opens a page is no part of the chapter before, nor the next of it.
            chapter = ""
            del parts[0]
            yield Heading(LETTER_LEVEL, first.text.text.rstrip(",，!！"))
        for part in place_artwork(parts, page):
            if isinstance(part, Artwork):
                yield _make_figure(part.picture, page.number)
            else:
                yield part if isinstance(part, TextLine) else (part, page.number)


def _sort_page(page: PdfPage) -> list[TextLine | TableGrid]:
    if page.tagged:
        return sort_by_tags(page)
    parts = list(sort_reading_order([*page.texts, *page.grids], page.number))
    if parts and isinstance(last := parts[-1], TextLine):
        last.ends_early = page.bounds.bottom - last.text.bottom > 0.3 * page.bounds.height
    return parts


def _make_figure(picture: Picture, page: int) -> Block:
    return Block(BlockKind.FIGURE, picture.caption, page, pictures=(picture,))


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

    def __init__(
        self,
        lines: list[TextLine],
        pages: list[PdfPage],
        bookmarks: Bookmarks,
        figures: dict[int, list[Block]],
    ) -> None:
        self.body = BodyFont(lines)
        self.notice = NoticeScope(self.body.font)
        self.figures = figures
        self.illustrated = {page.number for page in pages if page.artwork}
        self.symbols: list[Picture] = []  # of a heading or a label, which await the next block
        self.leading = estimate_leading(lines)
        self.bookmarks = bookmarks
        grid_cells = (cell for page in pages for grid in page.grids for cell in grid.cells)
        in_tables = [word.text for cell in grid_cells for word in cell.texts]
        self.dehyphenator = Dehyphenator([line.text.text for line in lines] + in_tables)

    def read_note(self, lines: list[TextLine]) -> Block:
        text = self.dehyphenator.join(line.text.text for line in lines)
        return Block(BlockKind.TEXT, text, lines[0].page, ocr=lines[0].text.ocr)

    def add(
        self, element: Block | HeadingCandidate, found: list[Element | HeadingCandidate]
    ) -> None:
        """Appends an element. A sentence's tail joins its start, across a table, box or caption."""
        if (
            isinstance(element, Block)
            and element.kind is BlockKind.TEXT
            and _is_sentence_tail(element.text)
        ):
            adjoins = True
            for index in reversed(range(max(0, len(found) - _MAX_INTERRUPTION), len(found))):
                start = found[index]
                if not isinstance(start, Block) or (element.page or 0) - (start.page or 0) > 1:
                    break
                if start.kind is BlockKind.FIGURE:
                    continue
                if start.kind is not BlockKind.FACT and _is_cut_off(start.text, adjoins):
                    found[index] = replace(
                        start,
                        text=self.dehyphenator.join([start.text, element.text]),
                        pictures=start.pictures + element.pictures,
                        ocr=start.ocr or element.ocr,
                    )
                    return
                adjoins = False
        found.append(element)

    def read_prose(self, lines: list[TextLine]) -> Iterator[Block | HeadingCandidate]:
        entry: TextLine | None = None  # the first line of the last step or item at the margin
        following = -1  # the number that would go on with a series of numbered headings
        groups = list(group_paragraphs(lines, self.leading))
        for index, group in enumerate(groups):
            around = groups[max(0, index - 2) : index + 3]
            listed = sum(bool(STEP.match(other[0].text.text)) for other in around) > 1
            explained = self.is_parted(groups, index - 1) and self.is_parted(groups, index)
            step = STEP.match(group[0].text.text)
            number = int(step[1] or step[2]) if step else None
            element = self.read_paragraph(group, listed, explained or number == following)
            if number is not None:
                following = number + 1 if isinstance(element, HeadingCandidate) else -1
            if isinstance(element, Block):
                first, tag = group[0], group[0].text.tag
                if tag and (tag.entry or tag.depth):
                    element = replace(element, depth=tag.depth)
                elif entry and _hangs_under(entry, first):
                    element = replace(element, depth=1)
                else:
                    entry = first if element.kind in (BlockKind.STEP, BlockKind.ITEM) else None
                yield self.notice.apply(group, element)
            elif element:
                entry = None
                yield element
            yield from (figure for line in group for figure in self.figures.get(id(line), ()))

    def is_parted(self, groups: list[list[TextLine]], index: int) -> bool:
        """Whether a paragraph and the next are anything but two bold, numbered lines in a row."""
        pair = groups[index : index + 2] if index >= 0 else []
        entries = sum(
            bool(STEP.match(lines[0].text.text)) and lines[-1].text.bold for lines in pair
        )
        return entries < 2 or id(pair[0][-1]) in self.figures

    def read_paragraph(
        self, lines: list[TextLine], among_steps: bool, explained: bool
    ) -> Block | HeadingCandidate | None:
        first = lines[0]
        text = self.dehyphenator.join(line.text.text for line in lines)
        if label := parse_bare_label(text):  # any symbol beside it is the usual triangle
            self.notice.open(label, lines)
            return None
        self.symbols += (symbol for line in lines for symbol in line.symbols)
        if _is_callout(text) or _is_small_label(text, first.text.size / self.body.size):
            return None
        if (depth := self.bookmarks.pop_depth(first.page, text)) is not None:
            self.notice.close()
            tag = first.text.tag
            return make_candidate(first, text, tag.heading if tag and tag.heading else depth)
        block = _make_block(text, first.page)
        if title := self.body.detect_heading(lines, text, among_steps, explained):
            minor = title.size < 1.15 * self.body.size and title.depth is None
            if not (minor and first.text.boxed and self.notice.reaches(lines, block)):
                self.notice.close()
                return title
        if first.text.tag and first.text.tag.entry and block.kind is BlockKind.TEXT:
            block = replace(block, kind=BlockKind.ITEM)
        pictures, self.symbols = tuple(dict.fromkeys(self.symbols)), []
        return replace(block, pictures=pictures, ocr=any(line.text.ocr for line in lines))

    def add_tables(self, grids: list[_PagedGrid], found: list[Element | HeadingCandidate]) -> None:
        """Appends the facts of neighbouring grids, some of which may be parts of one table."""
        self.notice.close()
        tables: list[tuple[list[TableRow], list[_PagedGrid]]] = []
        for index, part in enumerate(grids):
            (grid, page), (last, last_page) = part, grids[index - 1]
            rows = table_cells.read_rows(grid, page, self.dehyphenator, self.leading)
            broken = index and (last_page != page or grid.top < last.bottom)
            if broken and table_cells.is_continuation(last, tables[-1][0], grid, rows):
                table_cells.append_continuation(tables[-1][0], rows)
                tables[-1][1].append(part)
            else:
                tables.append((rows, [part]))
        for rows, parts in tables:
            scanned = {page for grid, page in parts if grid.ocr}
            found += _make_table_heading(rows, found)
            legend = read_legend_table(rows) if parts[0][1] in self.illustrated else []
            for block in legend or table_to_blocks(rows):
                pictures, self.symbols = (*self.symbols, *block.pictures), []
                found.append(replace(block, pictures=pictures, ocr=block.page in scanned))
            found += (figure for part in parts for figure in self.figures.get(id(part), ()))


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


def _is_small_label(text: str, scale: float) -> bool:
    """Whether a paragraph is a few words in small type, as the labels of a drawing are."""
    plain = not (ends_sentence(text) or starts_block(text) or any(map(str.isdigit, text)))
    return plain and scale < 0.8 and len(text.split()) <= 4 and len(text) <= 40


def _make_block(text: str, page: int) -> Block:
    name, *values = DOT_LEADER.split(text.removeprefix(": "))  # the colon followed an icon
    if name and len(values) == 1 and values[0]:
        return Block(BlockKind.FACT, f"{name.rstrip(':')}: {values[0].rstrip('.')}.", page)
    return classify(" ".join(filter(None, [name, *values])), page)
