"""Taking a page's footnotes out of its flow of text."""

import re
from collections import defaultdict
from dataclasses import replace

from jumpseat.manual.document import Block
from jumpseat.manual.footnotes import FOOTNOTE
from jumpseat.manual.outline import Element
from jumpseat.manual.pdf.page import PdfPage, TableGrid, TextBox
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.pdf.spans import group_spans
from jumpseat.manual.prose import FOOTNOTE_MARK, SUPERSCRIPTS, starts_block
from jumpseat.manual.table import TableFact

_AFTER_WORD = re.compile(rf"(?<=[^*])({FOOTNOTE_MARK})(?![\w*])")
_RAISED_LETTER = re.compile("[ᵃᵇᶜᵈᵉᶠᵍʰ] ?\\w")
_NUMBERED = re.compile(r"(\d)\)? ?(?=[A-Z][a-z])")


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


def number_lettered_notes(elements: list[Element]) -> list[Element]:
    """Gives each note with a raised letter, and its marks, a number that no page has of its own."""
    tables: dict[int | None, dict[int, str]] = defaultdict(dict)
    for block in elements:
        if isinstance(block, Block) and _RAISED_LETTER.match(block.text):
            table = tables[block.page]
            table.setdefault(ord(block.text[0]), str(99 - len(table)).translate(SUPERSCRIPTS))

    def renumber(block: Block) -> Block:
        table = tables[block.page]
        if isinstance(block, TableFact):
            block = replace(block, english=block.english.translate(table))
        return replace(block, text=block.text.translate(table))

    return [renumber(e) if isinstance(e, Block) and e.page in tables else e for e in elements]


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
