"""The reader for Word's DOCX format."""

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

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import apply_label, classify, clean, starts_block
from jumpseat.manual.source import MEGABYTE, SourceFile
from jumpseat.manual.table import MAX_COLUMNS, TableCell, TableRow, table_to_blocks

MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_XML_BYTES = 200 * MEGABYTE
_HEADING_STYLE = re.compile(r"heading (\d)")
_NOTICE_STYLE = re.compile(r"\b(warning|caution|danger|note|tip)\b")
_SPACING = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}

XmlNode = Any  # of lxml, which has no type annotations


def read(source: SourceFile) -> list[Element]:
    try:
        with ZipFile(source.path) as archive:
            parts = archive.infolist()
        source.check_size(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES)
        xml = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
        source.check_size(xml, MAX_XML_BYTES)
        document = docx.Document(str(source.path))
        _inline_footnotes(document)
        return list(_DocxWalker(document).read_children(document.element.body))
    except (BadZipFile, ZlibError, OpcError, KeyError, ValueError, SyntaxError) as error:
        raise source.error(
            "is not a whole Word document, or is protected by a password. "
            "Open it in Word and save it as DOCX without a password."
        ) from error


def _inline_footnotes(document: Any) -> None:
    """Replaces each footnote's mark with its text in brackets."""
    parts = [r.target_part for r in document.part.rels.values() if r.reltype.endswith("/footnotes")]
    notes = {note.get(qn("w:id")): note for part in parts for note in parse_xml(part.blob)}
    for mark in list(document.element.iter(qn("w:footnoteReference"))):
        if (note := notes.pop(mark.get(qn("w:id")), None)) is not None:
            mark.tag, mark.text = qn("w:t"), f" ({' '.join(_read_lines(note)).rstrip('.')})"


class _DocxWalker:
    """Walks a document's body, and yields its headings and blocks."""

    def __init__(self, document: Any) -> None:
        self.styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
        self.levels = _read_list_levels(document)
        self.counts: dict[str, dict[int, int]] = {}  # list: its last number at each depth

    def read_children(self, parent: XmlNode) -> Iterator[Element]:
        for node in parent:
            if node.tag == qn("w:p"):
                yield from self.read_paragraph(node)
            elif node.tag == qn("w:tbl"):
                yield from table_to_blocks(_read_rows(node))
            elif node.tag in (qn("w:sdt"), qn("w:sdtContent")):
                yield from self.read_children(node)

    def read_paragraph(self, node: XmlNode) -> Iterator[Element]:
        style = self.styles.get(_get_value(node, "w:pPr/w:pStyle"))
        name = (_get_value(style, "w:name") or "").lower()
        first, *rest = _read_lines(node) or [""]
        if name.startswith(("toc ", "index ")) or not first:
            return
        if (level := _heading_level(name, style)) is not None:
            yield Heading(level, " ".join([first, *rest]))
            return
        entry = self.read_list_entry(node, style, first)
        if not entry and not rest and _is_bold_title(node, first):
            yield Heading(10, first)
            return
        notice = _NOTICE_STYLE.search(name)
        for block in (entry or classify(first), *map(classify, rest)):
            yield apply_label(notice[1].title(), block) if notice else block

    def read_list_entry(self, node: XmlNode, style: XmlNode, text: str) -> Block | None:
        """Returns the paragraph as a step or an item, or None if it is in no list.

        Word stores only which list a paragraph belongs to, so the numbers are counted here.
        """
        path = "w:pPr/w:numPr/w:numId"
        name = _get_value(node, path) or _get_value(style, path) or ""
        path = "w:pPr/w:numPr/w:ilvl"
        depth = int(_get_value(node, path) or _get_value(style, path) or 0)
        if (name, depth) not in self.levels:
            return None
        form, start = self.levels[name, depth]
        counts = {d: n for d, n in self.counts.get(name, {}).items() if d <= depth}
        counts[depth] = counts.get(depth, start - 1) + 1
        self.counts[name] = counts
        if form == "decimal":
            return Block(BlockKind.STEP, f"{counts[depth]}. {text}", depth=depth)
        return replace(classify(f"• {text}"), depth=depth)


def _get_value(node: XmlNode, path: str) -> str | None:
    """Returns the `w:val` of the child at `path`, "" if it has none, or None for no child."""
    found = None if node is None else node.find("/".join(map(qn, path.split("/"))))
    return None if found is None else str(found.get(qn("w:val"), ""))


def _heading_level(name: str, style: XmlNode) -> int | None:
    if heading := _HEADING_STYLE.fullmatch(name):
        return int(heading[1])
    outline = int(_get_value(style, "w:pPr/w:outlineLvl") or 9)  # 9 stands for body text
    return 0 if name == "title" else outline + 1 if outline < 9 else None


def _read_list_levels(document: Any) -> dict[tuple[str, int], tuple[str | None, int]]:
    """Returns the number format and first number of each list at each depth."""
    try:
        root = document.part.numbering_part.element
    except NotImplementedError:  # python-docx's way to say that the document has no lists
        return {}
    shapes = {shape.get(qn("w:abstractNumId")): shape for shape in root.iter(qn("w:abstractNum"))}
    return {
        (entry.get(qn("w:numId")), int(level.get(qn("w:ilvl"), 0))): (
            _get_value(level, "w:numFmt"),
            int(_get_value(level, "w:start") or 1),
        )
        for entry in root.iter(qn("w:num"))
        for level in shapes.get(_get_value(entry, "w:abstractNumId"), ())
        if level.tag == qn("w:lvl")
    }


def _iter_runs(node: XmlNode) -> Iterator[XmlNode]:
    """Yields the text runs, except the second copy of a text box that is kept for old programs."""
    for run in node.iter(qn("w:r")):
        if not any(parent.tag.endswith("}Fallback") for parent in run.iterancestors()):
            yield run


def _read_lines(node: XmlNode) -> list[str]:
    parts: list[str] = []
    paragraph = None
    for run in _iter_runs(node):
        owner = next(run.iterancestors(qn("w:p")), None)
        if owner is not paragraph:
            parts.append("\n")
            paragraph = owner
        parts += (
            part.text or "" if part.tag == qn("w:t") else _SPACING.get(part.tag, "") for part in run
        )
    return list(filter(None, map(clean, "".join(parts).split("\n"))))


def _is_bold(node: XmlNode) -> bool:
    runs = [run for run in _iter_runs(node) if (run.findtext(qn("w:t")) or "").strip()]
    return bool(runs) and all(_get_value(run, "w:rPr/w:b") in ("", "1", "true") for run in runs)


def _is_bold_title(node: XmlNode, text: str) -> bool:
    plain = len(text) <= 60 and not text.endswith((".", "!")) and not starts_block(text)
    return plain and _is_bold(node)


def _read_rows(table: XmlNode) -> list[TableRow]:
    grid: list[TableRow] = []
    for row in table.iterfind(qn("w:tr")):
        repeats = _get_value(row, "w:trPr/w:tblHeader") in ("", "1", "true")
        skipped = min(int(_get_value(row, "w:trPr/w:gridBefore") or 0), MAX_COLUMNS)
        cells = [TableCell() for _ in range(skipped)]
        for node in row.iterfind(qn("w:tc")):
            merged_up = _get_value(node, "w:tcPr/w:vMerge") in ("", "continue")
            if merged_up and grid and len(cells) < len(grid[-1]):
                cell = grid[-1][len(cells)]
            else:
                cell = TableCell(tuple(_read_lines(node)), repeats or _is_bold(node))
            cells += [cell] * min(int(_get_value(node, "w:tcPr/w:gridSpan") or 1), MAX_COLUMNS)
        grid.append(cells)
    return grid
