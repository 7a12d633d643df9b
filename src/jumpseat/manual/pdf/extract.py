"""Extracting a PDF's pages, words and bookmarks with PDFium."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.page import WORD_GAP, BoundingBox, PdfPage, TextBox, rotate_rect
from jumpseat.manual.pdf.shapes import add_shapes
from jumpseat.manual.pdf.symbols import IconFilter, decode_glyph
from jumpseat.manual.prose import clean
from jumpseat.manual.source import SourceFile

MAX_PAGES = 10_000
MAX_PAGE_CHARACTERS = 50_000
_MAX_BOOKMARKS = 100_000
_BOLD = re.compile(r"(?i:bold|black|heavy|demi|medium|[-,](bd|md)|cmbx)|(Bd|Hv|Blk)(?![a-z])")


@dataclass(frozen=True, slots=True)
class _Font:
    """The font and orientation of one text object."""

    name: str
    size: float
    bold: bool
    turns: int | None  # quarter turns anticlockwise; None for slanting text such as a watermark


def read_pages(source: SourceFile) -> Iterator[PdfPage]:
    try:
        document = pdfium.PdfDocument(source.path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            complaint = "is protected by a password. Save a copy without one and use that."
        else:
            complaint = "is cut short, damaged or not a PDF. Copy or download it again."
        raise source.error(complaint) from error
    bold_fonts: dict[str, bool] = {}  # whether each font is bold
    icons = IconFilter()
    with document:
        if len(document) > MAX_PAGES:
            raise source.error(f"has more than {MAX_PAGES} pages. Split it into smaller files.")
        bookmarks = _read_bookmarks(document)
        for index in range(len(document)):
            try:
                page = document[index]
                result = _read_page(page, index + 1, source, bold_fonts, icons)
                result.bookmarks = bookmarks[index]
                page.close()
            except pdfium.PdfiumError:
                source.problems.append(f"{source.name}, page {index + 1}: the page is damaged.")
                continue
            yield result
            source.advance(0.8 * (index + 1) / len(document))


def _read_bookmarks(document: Any) -> dict[int, list[tuple[int, str]]]:
    found = defaultdict(list)
    for bookmark in islice(document.get_toc(), _MAX_BOOKMARKS):
        if place := bookmark.get_dest():
            found[place.get_index()].append((bookmark.level, clean(bookmark.get_title())))
    return found


def _read_page(
    page: Any, number: int, source: SourceFile, bold_fonts: dict[str, bool], icons: IconFilter
) -> PdfPage:
    text = page.get_textpage()
    if text.count_chars() > MAX_PAGE_CHARACTERS:
        raise source.error(
            f"has more than {MAX_PAGE_CHARACTERS} characters on page {number}. "
            "Export it with pages of an ordinary size."
        )
    words, unreadable = _read_words(text, bold_fonts)
    letters: Counter[int] = Counter()
    for turns, word in words:
        letters[turns] += len(word.text)
    upright = max(letters, key=letters.__getitem__, default=0)
    x0, y0, x1, y1 = page.get_bbox()
    result = PdfPage(
        number, BoundingBox(*rotate_rect(x0, y0, x1, y1, upright)), [], unreadable=unreadable
    )
    for turns, word in words:
        if turns != upright:
            corners = word.left, -word.bottom, word.right, -word.top
            word.left, word.top, word.right, word.bottom = rotate_rect(*corners, upright - turns)
        if result.bounds.contains(word):
            (result.texts if turns == upright else result.rotated).append(word)
    result.texts = icons.apply(_merge_overprint(result.texts))
    add_shapes(result, page, upright)
    return result


def _read_font(text: Any, index: int, bold_fonts: dict[str, bool]) -> _Font:
    name, matrix = ctypes.create_string_buffer(256), raw.FS_MATRIX()
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    raw.FPDFText_GetMatrix(text, index, matrix)
    family = name.value.decode("latin-1")
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    owner = raw.FPDFText_GetTextObject(text, index)
    outlined = raw.FPDFTextObj_GetTextRenderMode(owner) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    if family not in bold_fonts:
        bold_fonts[family] = bool(_BOLD.search(family)) or _declares_bold(owner)
    colour = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFText_GetFillColor(text, index, *colour)
    red, green, blue, _ = (part.value for part in colour)
    coloured = max(red, green, blue) - min(red, green, blue) > 60
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    return _Font(
        family,
        max(1.0, abs(raw.FPDFText_GetFontSize(text, index)) * scale),
        bold_fonts[family] or outlined or coloured,
        round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else None,
    )


def _declares_bold(owner: Any) -> bool:
    """Whether the embedded TrueType file says bold. A font's name may be just "F1" or "F2"."""
    font, size = raw.FPDFTextObj_GetFont(owner), ctypes.c_size_t()
    if not raw.FPDFFont_GetIsEmbedded(font) or not raw.FPDFFont_GetFontData(font, None, 0, size):
        return False
    buffer = (ctypes.c_uint8 * size.value)()
    raw.FPDFFont_GetFontData(font, buffer, size.value, size)
    data = bytes(buffer)
    entry = data.find(b"head", 12, 1024)  # in the directory: tag, checksum, offset, length
    style = int.from_bytes(data[entry + 8 : entry + 12]) + 44  # macStyle, whose bit 0 is bold
    return entry >= 0 and bool(int.from_bytes(data[style : style + 2]) & 1)


def _read_words(
    textpage: Any, bold_fonts: dict[str, bool]
) -> tuple[list[tuple[int, TextBox]], int]:
    """Returns the words with their quarter turns, and the number of unreadable glyphs.

    Each word's box is in the coordinates in which that word is upright.
    """
    text = textpage.raw
    words: list[tuple[int, TextBox]] = []
    fonts: dict[bytes, _Font] = {}
    rect, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    word: TextBox | None = None
    previous: _Font | None = None
    start = 0.0  # the left edge of the glyph before
    tracking = 0.0  # the gap before that glyph, which is wide in letter-spaced text
    unreadable = 0
    for index in range(textpage.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        if code in (9, 10, 13, 32, 0xA0, 0x3000):
            if word and not raw.FPDFText_IsGenerated(text, index):
                word.spaced = True
            word = None
            continue
        key = bytes(raw.FPDFText_GetTextObject(text, index))
        font = fonts.get(key) or fonts.setdefault(key, _read_font(text, index, bold_fonts))
        if font.turns is None:
            continue
        if code == 2 and raw.FPDFText_IsHyphen(text, index):
            code = ord("-")
        glyph = decode_glyph(code, font.name, starts_word=word is None)
        if glyph is None:
            unreadable += 1
            continue
        raw.FPDFText_GetLooseCharBox(text, index, rect)
        left, right = rect.left, rect.right
        if font.turns:
            left, _, right, _ = rotate_rect(left, rect.bottom, right, rect.top, font.turns)
        if word and word.text[-1] == glyph and 0 < abs(left - start) < 0.3 * (right - left):
            word.bold = True  # the same glyph again, a hair to the side
            continue
        gap = (left - word.right) / font.size if word else 0.0
        is_first = word and len(word.text) == 1
        adjoins = left >= start - 0.1 * font.size and gap < (
            2 * WORD_GAP if is_first else WORD_GAP + max(0.0, tracking)
        )
        if (
            word
            and adjoins
            and (font is previous or font == previous)
            and glyph != "•" != word.text
        ):
            tracking = gap
            word.text += glyph
            word.right = max(word.right, right)
        else:
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            base = rotate_rect(x.value, y.value, x.value, y.value, font.turns)[1]
            top, bottom = base - 0.8 * font.size, base + 0.2 * font.size
            word = TextBox(left, top, right, bottom, glyph, font.size, font.bold, index, font.name)
            words.append((font.turns, word))
        start, previous = left, font
    return words, unreadable


def _merge_overprint(words: list[TextBox]) -> list[TextBox]:
    """Merges a word that is printed twice in nearly the same place into one bold word."""
    kept: list[TextBox] = []
    seen: dict[tuple[str, int], list[TextBox]] = {}
    for word in words:
        strip = round(word.y / 4)
        near = (w for s in (strip - 1, strip, strip + 1) for w in seen.get((word.text, s), ()))
        reach = min(1.5, 0.4 * word.width)
        twin = next((w for w in near if abs(w.x - word.x) < reach > abs(w.y - word.y)), None)
        if twin:
            twin.bold = True
        else:
            seen.setdefault((word.text, strip), []).append(word)
            kept.append(word)
    return kept
