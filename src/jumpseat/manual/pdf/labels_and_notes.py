"""Text outside the main flow of a page: the labels of pictures, and footnotes."""

import re

from jumpseat.manual.footnotes import FOOTNOTE
from jumpseat.manual.pdf.page import BoundingBox, PdfPage, TableGrid, TextBox
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.pdf.spans import group_spans
from jumpseat.manual.prose import FOOTNOTE_MARK, SUPERSCRIPTS, ends_sentence, starts_block

_MAX_LABEL_WORDS = 4  # a longer caption may be the only place that tells where a part is
_MEASURE = re.compile(r"\d ?(?:[a-z°%]|[AVWLN]\b)")
_AFTER_WORD = re.compile(rf"(?<=[^*])({FOOTNOTE_MARK})(?![\w*])")
_NUMBERED = re.compile(r"(\d)\)? ?(?=[A-Z][a-z])")
_STOCK_NUMBER = re.compile(r"(?=(?:\D*\d){4})[A-Z][A-Za-z\d_-]{5,15}")  # of a picture


def strip_labels(page: PdfPage, body: float) -> None:
    """Removes the labels and stock numbers of pictures. `body` is the font size of body text."""
    area = page.bounds.width * page.bounds.height
    # A large picture is a scan or a background, and a small one is an icon.
    pictures = [
        p for p in page.pictures if min(p.width, p.height) > 45 and p.width * p.height < 0.55 * area
    ][:100]
    prose = [span for span in page.texts if len(span.text.split()) > _MAX_LABEL_WORDS]
    pictures = [p for p in pictures if sum(map(p.contains, prose)) < 2]
    page.texts = [
        span
        for span in page.texts
        if not (_STOCK_NUMBER.fullmatch(span.text) and span.size < 0.8 * body)
        and not (
            any(_is_label_of(span, p, body) for p in pictures)
            and not _is_in_paragraph(span, page.texts)
        )
    ]


def _is_label_of(span: TextBox, picture: BoundingBox, body: float) -> bool:
    text = span.text
    if len(text.split()) > _MAX_LABEL_WORDS or len(text) > 40 or span.size > 1.1 * body:
        return False
    if ends_sentence(text) or (starts_block(text) and text[0] != "■") or _MEASURE.search(text):
        return False
    below = 0 < span.y - picture.bottom < 2 * span.size and picture.left < span.x < picture.right
    centred = abs(span.x - picture.x) < span.size < span.left - picture.left
    return picture.contains(span) or (
        below and not span.bold and (centred or span.size < 0.9 * body)
    )


def is_small_label(text: str, scale: float) -> bool:
    """Whether a paragraph labels a drawing, which unlike a picture has no known outline."""
    plain = not (ends_sentence(text) or starts_block(text) or any(map(str.isdigit, text)))
    return plain and scale < 0.8 and len(text.split()) <= _MAX_LABEL_WORDS and len(text) <= 40


def _is_in_paragraph(span: TextBox, others: list[TextBox]) -> bool:
    """Whether a span is a line of a paragraph."""
    return any(
        abs(other.left - span.left) < 2 and 0 < abs(other.y - span.y) < 1.5 * span.size
        for other in others
        if len(other.text.split()) > _MAX_LABEL_WORDS
    )


def extract_footnotes(parts: list[TextLine | TableGrid], page: PdfPage) -> list[list[TextLine]]:
    """Takes each footnote's lines out of `parts`, so that they interrupt nothing."""
    notes: list[list[TextLine]] = []
    flow: list[TextLine | TableGrid] = []
    references = _find_references(page)
    for part in parts:
        if isinstance(part, TextLine) and _opens_note(part.text, references):
            notes.append([part])
        elif (
            isinstance(part, TextLine) and notes and _continues_note(notes[-1][-1].text, part.text)
        ):
            notes[-1].append(part)
        else:
            flow.append(part)
    parts[:] = flow
    return notes


def _find_references(page: PdfPage) -> dict[str, float]:
    """Returns each footnote mark that follows a word, with that word's font size."""
    areas = (area for grid in page.grids for area in grid.cells)
    texts = page.texts + [span for area in areas for span in group_spans(area.texts)]
    return {mark: t.size for t in texts for mark in _AFTER_WORD.findall(t.text)}


def _opens_note(line: TextBox, references: dict[str, float]) -> bool:
    if number := _NUMBERED.match(line.text):  # its mark may not be raised, but its type is small
        mark = number[1].translate(SUPERSCRIPTS)
        if line.size < references.get(mark, 0.0) - 0.3:
            line.text = f"{mark} {line.text[number.end() :]}"
    opening = FOOTNOTE.match(line.text)
    return bool(opening and (opening[1] in references or opening[1] == "#"))


def _continues_note(last: TextBox, line: TextBox) -> bool:
    close = 0 < line.y - last.y < 1.45 * line.size and abs(line.size - last.size) < 0.3
    return close and abs(line.left - last.left) < 3 * line.size and not starts_block(line.text)
