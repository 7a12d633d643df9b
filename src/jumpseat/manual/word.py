"""DOCX."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from jumpseat.manual.document import Block, Kind
from jumpseat.manual.outline import Heading, Piece
from jumpseat.manual.prose import classify, clean, labelled, starts_block
from jumpseat.manual.source import MEGABYTE, Source
from jumpseat.manual.table import MAX_COLUMNS, Cell, Row, facts

MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_XML_BYTES = 200 * MEGABYTE
_HEADING_STYLE = re.compile(r"heading (\d)")
_NOTICE_STYLE = re.compile(r"\b(warning|caution|danger|note|tip)\b")
_SPACING = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}

Element = Any  # of lxml, which has no type annotations


def read(source: Source) -> list[Piece]:
    try:
        with ZipFile(source.path) as archive:
            parts = archive.infolist()
        source.check_size(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES)
        xml = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
        source.check_size(xml, MAX_XML_BYTES)
        document = docx.Document(str(source.path))
        _inline_footnotes(document)
        return list(_Body(document).pieces(document.element.body))
    except (BadZipFile, ZlibError, OpcError, KeyError, ValueError, SyntaxError) as error:
        raise source.error(
            "is not a whole Word document, or is protected by a password. "
            "Open it in Word and save it as DOCX without a password."
        ) from error


def _inline_footnotes(document: Any) -> None:
    """Put the words of each footnote in brackets, in the place of its mark."""
    parts = [r.target_part for r in document.part.rels.values() if r.reltype.endswith("/footnotes")]
    notes = {note.get(qn("w:id")): note for part in parts for note in parse_xml(part.blob)}
    for mark in list(document.element.iter(qn("w:footnoteReference"))):
        if (note := notes.pop(mark.get(qn("w:id")), None)) is not None:
            mark.tag, mark.text = qn("w:t"), f" ({' '.join(_lines(note)).rstrip('.')})"


class _Body:
    def __init__(self, document: Any) -> None:
        self.styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
        self.levels = _list_levels(document)
        self.counts: dict[str, dict[int, int]] = {}  # list: its last number at each depth

    def pieces(self, parent: Element) -> Iterator[Piece]:
        for element in parent:
            if element.tag == qn("w:p"):
                yield from self.paragraph(element)
            elif element.tag == qn("w:tbl"):
                yield from facts(_grid(element))
            elif element.tag in (qn("w:sdt"), qn("w:sdtContent")):
                yield from self.pieces(element)

    def paragraph(self, element: Element) -> Iterator[Piece]:
        style = self.styles.get(_setting(element, "w:pPr/w:pStyle"))
        name = (_setting(style, "w:name") or "").lower()
        first, *rest = _lines(element) or [""]
        if name.startswith(("toc ", "index ")) or not first:
            return
        if (level := _heading_level(name, style)) is not None:
            yield Heading(level, " ".join([first, *rest]))
            return
        entry = self.entry(element, style, first)
        if not entry and not rest and _is_bold_title(element, first):
            yield Heading(10, first)
            return
        notice = _NOTICE_STYLE.search(name)
        for block in (entry or classify(first), *map(classify, rest)):
            yield labelled(notice[1].title(), block) if notice else block

    def entry(self, element: Element, style: Element, text: str) -> Block | None:
        """Word stores no numbers, only which list a paragraph belongs to, so count them."""
        path = "w:pPr/w:numPr/w:numId"
        name = _setting(element, path) or _setting(style, path) or ""
        path = "w:pPr/w:numPr/w:ilvl"
        depth = int(_setting(element, path) or _setting(style, path) or 0)
        if (name, depth) not in self.levels:
            return None
        form, start = self.levels[name, depth]
        counts = {d: n for d, n in self.counts.get(name, {}).items() if d <= depth}
        counts[depth] = counts.get(depth, start - 1) + 1
        self.counts[name] = counts
        if form == "decimal":
            return Block(Kind.STEP, f"{counts[depth]}. {text}", depth=depth)
        return replace(classify(f"• {text}"), depth=depth)


def _setting(element: Element, path: str) -> str | None:
    found = None if element is None else element.find("/".join(map(qn, path.split("/"))))
    return None if found is None else str(found.get(qn("w:val"), ""))


def _heading_level(name: str, style: Element) -> int | None:
    if heading := _HEADING_STYLE.fullmatch(name):
        return int(heading[1])
    outline = int(_setting(style, "w:pPr/w:outlineLvl") or 9)  # 9 stands for body text
    return 0 if name == "title" else outline + 1 if outline < 9 else None


def _list_levels(document: Any) -> dict[tuple[str, int], tuple[str | None, int]]:
    """The number format and first number of each list at each depth."""
    try:
        root = document.part.numbering_part.element
    except NotImplementedError:  # python-docx's way to say that the document has no lists
        return {}
    shapes = {shape.get(qn("w:abstractNumId")): shape for shape in root.iter(qn("w:abstractNum"))}
    return {
        (entry.get(qn("w:numId")), int(level.get(qn("w:ilvl"), 0))): (
            _setting(level, "w:numFmt"),
            int(_setting(level, "w:start") or 1),
        )
        for entry in root.iter(qn("w:num"))
        for level in shapes.get(_setting(entry, "w:abstractNumId"), ())
        if level.tag == qn("w:lvl")
    }


def _runs(element: Element) -> Iterator[Element]:
    """A text box is stored twice, the second time as a fallback for old programs."""
    for run in element.iter(qn("w:r")):
        if not any(parent.tag.endswith("}Fallback") for parent in run.iterancestors()):
            yield run


def _lines(element: Element) -> list[str]:
    parts: list[str] = []
    paragraph = None
    for run in _runs(element):
        owner = next(run.iterancestors(qn("w:p")), None)
        if owner is not paragraph:
            parts.append("\n")
            paragraph = owner
        parts += (
            part.text or "" if part.tag == qn("w:t") else _SPACING.get(part.tag, "") for part in run
        )
    return list(filter(None, map(clean, "".join(parts).split("\n"))))


def _is_bold(element: Element) -> bool:
    runs = [run for run in _runs(element) if (run.findtext(qn("w:t")) or "").strip()]
    return bool(runs) and all(_setting(run, "w:rPr/w:b") in ("", "1", "true") for run in runs)


def _is_bold_title(element: Element, text: str) -> bool:
    plain = len(text) <= 60 and not text.endswith((".", "!")) and not starts_block(text)
    return plain and _is_bold(element)


def _grid(table: Element) -> list[Row]:
    grid: list[Row] = []
    for row in table.iterfind(qn("w:tr")):
        repeats = _setting(row, "w:trPr/w:tblHeader") in ("", "1", "true")
        skipped = min(int(_setting(row, "w:trPr/w:gridBefore") or 0), MAX_COLUMNS)
        cells = [Cell() for _ in range(skipped)]
        for element in row.iterfind(qn("w:tc")):
            merged_up = _setting(element, "w:tcPr/w:vMerge") in ("", "continue")
            if merged_up and grid and len(cells) < len(grid[-1]):
                cell = grid[-1][len(cells)]
            else:
                cell = Cell(tuple(_lines(element)), repeats or _is_bold(element))
            cells += [cell] * min(int(_setting(element, "w:tcPr/w:gridSpan") or 1), MAX_COLUMNS)
        grid.append(cells)
    return grid
