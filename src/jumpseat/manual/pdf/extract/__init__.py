"""Extraction: what a person sees on each page of a PDF, as words, tables and pictures.

`objects` lists what a page draws, and `damage` takes out what cannot be used. `words` reads the
glyphs, with `symbols` for icon fonts, and `visibility` keeps those that show when `rendering` draws
the page. `shapes` finds rules and tints. `scans` picks the pictures that hold text, for `ocr` to
read. `artwork` renders the figures and symbols that remain, and `labels` finds their captions.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

import pikepdf
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.extract import artwork, damage
from jumpseat.manual.pdf.extract.objects import TEXT, PageObject, list_objects
from jumpseat.manual.pdf.extract.ocr import OcrEngine
from jumpseat.manual.pdf.extract.rendering import PageRenderer
from jumpseat.manual.pdf.extract.scans import ScanReader, estimate_skew
from jumpseat.manual.pdf.extract.shapes import read_shapes
from jumpseat.manual.pdf.extract.symbols import IconFilter
from jumpseat.manual.pdf.extract.visibility import drop_struck, select_visible
from jumpseat.manual.pdf.extract.words import (
    Glyph,
    join_glyphs,
    join_spaced_letters,
    merge_overprint,
    read_glyphs,
)
from jumpseat.manual.pdf.notices import frame_notices
from jumpseat.manual.pdf.page import PdfPage, rotate_rect
from jumpseat.manual.pdf.ruled_tables import extract_tables
from jumpseat.manual.pdf.spans import (
    bridge_symbols,
    group_spans,
    join_stacked_fractions,
    mark_underlined,
)
from jumpseat.manual.pdf.structure_tree import PageMarks, read_structure_tree
from jumpseat.manual.pdf.tagged import check_tags
from jumpseat.manual.pdf.tagged_tables import TaggedTableReader
from jumpseat.manual.prose import clean
from jumpseat.manual.source import SourceFile

MAX_PAGES = 10_000
MAX_PAGE_CHARACTERS = 50_000
_MAX_BOOKMARKS = 100_000
_UNPRINTED_ANNOTATIONS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_TEXT)


def read_pages(source: SourceFile) -> Iterator[PdfPage]:
    try:
        document = pdfium.PdfDocument(source.path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            complaint = "is protected by a password. Save a copy without one and use that."
        else:
            complaint = "is cut short, damaged or not a PDF. Copy or download it again."
        raise source.error(complaint) from error
    with document:
        if len(document) > MAX_PAGES:
            raise source.error(f"has more than {MAX_PAGES} pages. Split it into smaller files.")
        reader = _PageReader(source, document)
        bookmarks = _read_bookmarks(document)
        for index in range(len(document)):
            if page := reader.read(index):
                page.bookmarks, page.label = bookmarks[index], clean(document.get_page_label(index))
                yield page
            else:
                source.problems.append(f"{source.name}, page {index + 1}: the page is damaged.")
            source.advance(0.9 * (index + 1) / len(document))


def _read_bookmarks(document: Any) -> dict[int, list[tuple[int, str]]]:
    found = defaultdict(list)
    for bookmark in islice(document.get_toc(), _MAX_BOOKMARKS):
        if place := bookmark.get_dest():
            found[place.get_index()].append((bookmark.level, clean(bookmark.get_title())))
    return found


class _PageReader:
    """Reads one page at a time, with what is known of the whole file."""

    def __init__(self, source: SourceFile, document: Any) -> None:
        self.source, self.document = source, document
        self.bold_fonts: dict[str, bool] = {}  # whether each font is bold
        self.icons = IconFilter()
        self.tables = TaggedTableReader()
        self.engine = OcrEngine()
        self.marked: dict[int, PageMarks] = {}  # by page
        self.damaged: set[int] = set()
        try:
            with pikepdf.open(source.path) as parsed:
                self.masked = damage.find_heavily_masked(parsed)
                if len(parsed.pages) == len(document):  # repairs may drop a page
                    self.marked = read_structure_tree(parsed)
                    pages = enumerate(parsed.pages)
                    self.damaged = {index for index, page in pages if damage.is_page_damaged(page)}
        except pikepdf.PikepdfError:
            self.masked = set()  # PDFium opens some files that are past qpdf's repairs

    def read(self, index: int) -> PdfPage | None:
        """Returns the page, or None if it is damaged."""
        if index in self.damaged:
            return None
        try:
            with ExitStack() as stack:
                page = self._open(index)
                stack.callback(page.close)
                objects = list_objects(page, self.marked.get(index))
                problems = damage.remove_bad_pictures(page, objects, self.masked)
                glyphs = self._read_glyphs(page, objects, index + 1)
                counts = Counter(glyph.font.turns or 0 for glyph in glyphs)
                turns = max(counts, key=counts.__getitem__, default=page.get_rotation() // 90)
                result = self._read_upright(PageRenderer(page, turns), index + 1, objects, glyphs)
        except pdfium.PdfiumError:
            return None
        result.problems += problems
        return result

    def _open(self, index: int) -> Any:
        """Opens a page with its annotations made part of it, since they cover, strike and add."""
        page = self.document[index]
        for at in reversed(range(raw.FPDFPage_GetAnnotCount(page))):
            annotation = raw.FPDFPage_GetAnnot(page, at)
            subtype = raw.FPDFAnnot_GetSubtype(annotation)
            raw.FPDFPage_CloseAnnot(annotation)
            if subtype in _UNPRINTED_ANNOTATIONS:
                raw.FPDFPage_RemoveAnnot(page, at)
        if not raw.FPDFPage_GetAnnotCount(page):
            return page
        # Rendering gives an appearance to the annotations that lack one. Off the page, it is quick.
        bitmap = pdfium.PdfBitmap.new_native(1, 1, raw.FPDFBitmap_BGR)
        raw.FPDF_RenderPageBitmap(bitmap, page, 10, 10, 100, 100, 0, raw.FPDF_ANNOT)
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        return self.document[index]

    def _read_glyphs(self, page: Any, objects: list[PageObject], number: int) -> list[Glyph]:
        text = page.get_textpage()
        if text.count_chars() > MAX_PAGE_CHARACTERS:
            raise self.source.error(
                f"has more than {MAX_PAGE_CHARACTERS} characters on page {number}. "
                "Export it with pages of an ordinary size."
            )
        return read_glyphs(text, objects, self.bold_fonts)

    def _read_upright(
        self,
        renderer: PageRenderer,
        number: int,
        objects: list[PageObject],
        glyphs: list[Glyph],
        may_turn: bool = True,
    ) -> PdfPage:
        turns = renderer.turns
        page = PdfPage(number, renderer.bounds.grow(0), [])
        texts = [each for each in objects if each.kind == TEXT]
        shapes = read_shapes(objects, turns)
        backdrop = renderer.survey(texts)
        if not glyphs and shapes and (skew := estimate_skew(backdrop)):
            renderer.skew = skew
            backdrop = renderer.survey(texts)
        page.rules = [rule for shape in shapes for rule in shape.rules]
        page.tints = [tint for shape in shapes for tint in shape.tints]
        shown = select_visible(glyphs, objects, renderer, backdrop)
        self._add_words(page, drop_struck(shown, page.rules, backdrop, turns), turns)
        mask = artwork.mask_artwork(page, shapes, objects, renderer, backdrop)
        scans = ScanReader(page, renderer, backdrop, mask)
        if lacking := scans.read(shapes, texts, self.engine, may_turn):
            turned = PageRenderer(renderer.page, (turns + lacking) % 4)
            return self._read_upright(turned, number, objects, glyphs, may_turn=False)
        artwork.take_bullets(page, mask)
        check_tags(page)
        artwork.name_symbols(page, shapes, mask)
        self.tables.extract(page)
        rules = page.rules
        extract_tables(page)
        boxes = artwork.find_artwork(page, shapes, mask)
        page.texts = group_spans(page.texts)
        mark_underlined(page.texts, rules)
        frame_notices(page, rules)
        artwork.add_artwork(page, boxes, shapes, renderer, mask, scans.diagrams)
        bridge_symbols(page.texts, page.artwork)
        return page

    def _add_words(self, page: PdfPage, glyphs: list[Glyph], upright: int) -> None:
        words, page.unreadable = join_glyphs(glyphs)
        for turns, word in words:
            if turns != upright:
                corners = word.left, -word.bottom, word.right, -word.top
                word.left, word.top, word.right, word.bottom = rotate_rect(
                    *corners, upright - turns
                )
            (page.texts if turns == upright else page.rotated).append(word)
        texts = join_spaced_letters(merge_overprint(page.texts))
        page.texts = self.icons.apply(join_stacked_fractions(texts, page.rules))
