"""Extracting a page's glyphs with PDFium, and joining them into words."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.extract.objects import PageObject
from jumpseat.manual.pdf.extract.symbols import decode_glyph
from jumpseat.manual.pdf.page import WORD_GAP, TextBox, merge_texts, rotate_rect

_MAX_TRACKING = 0.75  # ems between the letters of a letter-spaced word
_BOLD = re.compile(r"(?i:bold|black|heavy|demi|medium|[-,](bd|md)|cmbx)|(Bd|Hv|Blk)(?![a-z])")


@dataclass(frozen=True, slots=True)
class _Font:
    """The font and orientation of one text object."""

    name: str
    size: float
    bold: bool
    invisible: bool  # it is meant to be searched and not seen, as an OCR layer is
    turns: int | None  # quarter turns anticlockwise; None for slanting text such as a watermark


@dataclass(slots=True)
class Glyph:
    """One printed character. Its edges and baseline are in the coordinates where it is upright."""

    code: int
    index: int  # in the file's own sequence of characters
    font: _Font
    owner: PageObject
    left: float
    right: float
    base: float
    ink: tuple[float, float, float, float]  # its tight rectangle, in PDF coordinates
    spaced: bool = False  # the file has a space after it
    last: bool = False  # it ends a word, by a space of the file's or one that PDFium infers
    ocr: bool = False


def read_glyphs(
    textpage: Any, objects: list[PageObject], bold_fonts: dict[str, bool]
) -> list[Glyph]:
    """Returns the glyphs that do not slant. `bold_fonts` remembers which fonts are bold."""
    text = textpage.raw
    owners = {bytes(owner.handle): owner for owner in objects}
    fonts: dict[bytes, _Font] = {}
    glyphs: list[Glyph] = []
    rect, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    x0, y0, x1, y1 = (ctypes.c_double() for _ in range(4))
    for index in range(textpage.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        if code in (9, 10, 13, 32, 0xA0, 0x3000):
            if glyphs:
                glyphs[-1].last = True
                glyphs[-1].spaced |= not raw.FPDFText_IsGenerated(text, index)
            continue
        key = bytes(raw.FPDFText_GetTextObject(text, index))
        font = fonts.get(key) or fonts.setdefault(key, _read_font(text, index, bold_fonts))
        if font.turns is None or key not in owners:
            continue
        if code == 2 and raw.FPDFText_IsHyphen(text, index):
            code = ord("-")
        raw.FPDFText_GetLooseCharBox(text, index, rect)
        raw.FPDFText_GetCharBox(text, index, x0, x1, y0, y1)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        left, _, right, _ = rotate_rect(rect.left, rect.bottom, rect.right, rect.top, font.turns)
        base = rotate_rect(x.value, y.value, x.value, y.value, font.turns)[1]
        ink = x0.value, y0.value, x1.value, y1.value
        glyphs.append(Glyph(code, index, font, owners[key], left, right, base, ink))
    return glyphs


def _read_font(text: Any, index: int, bold_fonts: dict[str, bool]) -> _Font:
    name, matrix = ctypes.create_string_buffer(256), raw.FS_MATRIX()
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    raw.FPDFText_GetMatrix(text, index, matrix)
    family = name.value.decode("latin-1")
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    owner = raw.FPDFText_GetTextObject(text, index)
    mode = raw.FPDFTextObj_GetTextRenderMode(owner)
    outlined = mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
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
        mode in (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP),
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


def join_glyphs(glyphs: list[Glyph]) -> tuple[list[tuple[int, TextBox]], int]:
    """Returns the words with their quarter turns, and the number of unreadable glyphs.

    Each word's box is in the coordinates in which that word is upright.
    """
    words: list[tuple[int, TextBox]] = []
    word: TextBox | None = None
    previous: Glyph | None = None
    tracking = 0.0  # the gap before the previous glyph, which is wide in letter-spaced text
    unreadable = 0
    for glyph in glyphs:
        font, left, right = glyph.font, glyph.left, glyph.right
        text = decode_glyph(glyph.code, font.name, starts_word=word is None)
        if text is None:
            unreadable += 1
        elif word and previous and _is_overprint(previous, glyph):
            word.bold = True
        elif (
            word
            and previous
            and text != "•" != word.text
            and _adjoins(word, previous, glyph, tracking)
        ):
            tracking, previous = (left - word.right) / font.size, glyph
            word.text += text
            word.right = max(word.right, right)
        else:
            top, bottom = glyph.base - 0.8 * font.size, glyph.base + 0.2 * font.size
            word = TextBox(
                left, top, right, bottom, text, font.size, font.bold, glyph.index, font.name
            )
            word.ocr, word.tag, word.artifact = glyph.ocr, glyph.owner.tag, glyph.owner.artifact
            words.append((font.turns or 0, word))
            previous = glyph
        if word and glyph.last:
            word.spaced, word = glyph.spaced, None
    return words, unreadable


def _is_overprint(previous: Glyph, glyph: Glyph) -> bool:
    """Whether this is the same glyph again, a hair to the side."""
    shift = abs(glyph.left - previous.left)
    return glyph.code == previous.code and 0 < shift < 0.3 * (glyph.right - glyph.left)


def _adjoins(word: TextBox, previous: Glyph, glyph: Glyph, tracking: float) -> bool:
    size = glyph.font.size
    reach = 2 * WORD_GAP if len(word.text) == 1 else WORD_GAP + max(0.0, tracking)
    return (
        (glyph.font is previous.font or glyph.font == previous.font)
        and glyph.owner.tag is previous.owner.tag
        and abs(glyph.base - previous.base) < 0.2 * size
        and glyph.left >= previous.left - 0.1 * size
        and glyph.left - word.right < reach * size
    )


def join_spaced_letters(words: list[TextBox]) -> list[TextBox]:
    """Makes words of letter-spaced text, such as "W A R N I N G"."""
    has_spaces = any(word.spaced for word in words)
    joined: list[TextBox] = []
    for run in _iter_font_runs(words):
        for short, group in groupby(run, key=lambda word: len(word.text) + word.spaced <= 2):
            pieces = list(group)
            # Where a file has no spaces of its own, "P R N D" looks letter-spaced.
            alone = has_spaces or len(pieces) == len(run)
            joined += _join_pieces(pieces, alone) if short else pieces
    return joined


def _iter_font_runs(words: list[TextBox]) -> Iterator[list[TextBox]]:
    """Yields the runs of neighbouring words that share a line and a font."""
    run: list[TextBox] = []
    for word in words:
        if run and not (
            (word.font, word.size) == (run[-1].font, run[-1].size)
            and abs(word.bottom - run[-1].bottom) < 0.1 * word.size
            and -0.1 < (word.left - run[-1].right) / word.size < 2.5
        ):
            yield run
            run = []
        run.append(word)
    if run:
        yield run


def _join_pieces(pieces: list[TextBox], alone: bool) -> list[TextBox]:
    letters = "".join(piece.text for piece in pieces if piece.text.isalpha())
    if len(letters) < 3 or 3 * sum(len(piece.text) == 1 for piece in pieces) < 2 * len(pieces):
        return pieces
    gaps = [(b.left - a.right) / a.size for a, b in pairwise(pieces)]
    usual = median(gaps)
    typed = 3 * sum(piece.spaced for piece in pieces[:-1]) > 2 * len(gaps)  # a space after each
    if usual > _MAX_TRACKING or not (_is_word(letters) and len(letters) > 3 if typed else alone):
        return pieces
    groups = [pieces[:1]]
    for (before, piece), gap in zip(pairwise(pieces), gaps, strict=True):
        if gap > usual + 0.18 or (before.spaced and not typed):
            groups.append([])
        groups[-1].append(piece)
    words = []
    for group in groups:
        text = "".join(piece.text for piece in group)
        words.append(word := merge_texts(group))
        word.text, word.spaced = text, True
        word.right += usual * word.size
    return words


def _is_word(letters: str) -> bool:
    """Whether letters can be pronounced, unlike the positions of a lever or "A B C D"."""
    vowels = sum(letter in "aeiouyäöü" for letter in letters.lower())
    return 6 * vowels >= len(letters) and list(letters) != sorted(letters)


def merge_overprint(words: list[TextBox]) -> list[TextBox]:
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
