"""The HTML reader. Markdown is rendered to HTML and read here too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import (
    SUPERSCRIPTS,
    apply_label,
    classify,
    clean,
    ends_sentence,
    is_lead_in,
    parse_bare_label,
    starts_block,
)
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import MAX_COLUMNS, TableCell, TableRow, table_to_blocks

_BOILERPLATE = (
    "script, style, template, noscript, nav, svg, iframe, form select, del, s, [hidden], "
    "[role=navigation], [role=search], [role=contentinfo], body > footer, main ~ footer, "
    ".toc, #toc, .breadcrumb, .breadcrumbs, .related-links, .skip-link, .headerlink, .pagenum"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_MINOR_HEADING = 7
_BLOCKS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "pre"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th", "caption", "hr", "center"),
    *("figure", "figcaption", "details", "summary", "address", *_HEADINGS),
}
_CONTAINER_TAG = re.compile(r"<(/?)(?:div|section|blockquote|ul|ol|dl|table)\b", re.IGNORECASE)
_NOTICE_CLASSES = ("warning", "caution", "danger", "note", "tip", "important")
_NAME_AND_VALUE = re.compile(r"[A-Z][^:.]{1,40}: \S")
_MAX_REPEATED = 200_000  # characters, since each row repeats a cell that is merged over it
_BOLD = "b, strong"
_BREAK = "\n"


def read(source: SourceFile) -> Iterable[Element]:
    return read_markup(source.read_text(), source)


def read_markup(markup: str, source: SourceFile, keep_lines: bool = False) -> Iterable[Element]:
    """Reads HTML. With `keep_lines`, a line break may start a step or a notice, as a <br> may."""
    # The parser's time grows with the square of the depth, so this check comes first.
    steps = (-1 if tag[1] else 1 for tag in _CONTAINER_TAG.finditer(markup))
    source.check_nesting(max(accumulate(steps), default=0))
    tree = LexborHTMLParser(markup)
    for node in reversed(tree.css(_BOILERPLATE)):
        node.decompose(recursive=False)
    return _DomWalker(source, keep_lines).read_children(tree.body, 0) if tree.body else ()


class _DomWalker:
    """Walks the HTML tree, and yields its headings and blocks."""

    def __init__(self, source: SourceFile, keep_lines: bool) -> None:
        self.source = source
        self.keep_lines = keep_lines

    def read_children(self, parent: LexborNode, depth: int) -> Iterator[Element]:
        self.source.check_nesting(depth)
        run: list[str] = []
        for node in parent.iter(include_text=True):
            if node.tag in _BLOCKS or _wraps_blocks(node):
                yield from _split_paragraphs("".join(run))
                run.clear()
                yield from self.read_node(node, depth + 1)
            else:
                run.append(self.read_text(node, depth + 1))
        yield from _split_paragraphs("".join(run))

    def read_node(self, node: LexborNode, depth: int) -> Iterable[Element]:
        if node.tag in _HEADINGS:
            return [Heading(_HEADINGS[node.tag], clean(self.read_text(node, depth)))]
        if node.tag in ("ul", "ol"):
            return () if _is_menu(node) else self.read_list(node, depth)
        if node.tag == "figcaption" and len(node.text().split()) < 5 and node.text().isascii():
            return ()
        if node.tag == "table":
            return self.read_table(node, depth)
        if node.tag == "pre":
            return _split_paragraphs(node.text())
        if node.tag in ("dt", "summary") or (node.tag == "p" and _is_bold_title(node)):
            return [Heading(_MINOR_HEADING, clean(self.read_text(node, depth)))]
        return _as_notice(node, self.read_children(node, depth))

    def read_text(self, node: LexborNode, depth: int) -> str:
        self.source.check_nesting(depth)
        if node.is_text_node:
            text = node.text_content or ""
            return text if self.keep_lines else text.replace("\n", " ")
        if node.tag == "br":
            return _BREAK
        if node.tag == "img":
            return _icon_name(node)
        inner = "".join(self.read_text(child, depth + 1) for child in node.iter(include_text=True))
        if node.tag == "sup" and inner.strip(" [()]").isdecimal():  # "35¹" must not become 351
            return inner.strip("[()]").translate(SUPERSCRIPTS)
        return f"{_BREAK}{inner}{_BREAK}" if node.tag in _BLOCKS else inner

    def read_list(self, node: LexborNode, depth: int) -> Iterator[Element]:
        numbered = node.tag == "ol" and (node.attributes.get("type") or "1") == "1"
        number = _read_integer(node, "start", 1)
        for entry in node.iter():
            if entry.tag != "li":
                yield from self.read_node(entry, depth + 1)
                continue
            number = _read_integer(entry, "value", number)
            elements = [element for element in self.read_children(entry, depth + 1) if element.text]
            if elements and not _is_all_inside(entry, "a[href^='#']"):  # as in a contents list
                yield _as_entry(elements[0], number if numbered else None)
                yield from map(_indent, elements[1:])
            number += 1

    def read_table(self, node: LexborNode, depth: int) -> Iterator[Element]:
        parts = list(node.iter())
        for caption in (part for part in parts if part.tag == "caption"):
            name = clean(self.read_text(caption, depth))
            plain = len(name) < 90 and not name.startswith("Tab")
            yield Block(BlockKind.TEXT, f"Table: {name}" if plain and name else name)
        rows = [row for part in parts for row in part.iter() if row.tag == "tr"]
        if node.css_first("td table, td h1, td h2"):  # it lays out the page and holds no data
            for row in rows:
                yield from self.read_children(row, depth + 1)
        elif 2 * sum(map(_is_toc_row, rows)) <= len(rows):
            grid = self.read_rows(rows, depth + 1)
            cells = [cell.text for cell in grid[0] if cell.lines] if len(grid) == 1 else []
            if len(cells) == 2 and "?" in cells[0][-2:] and len(cells[1]) < 20:
                yield Heading(_MINOR_HEADING, cells[0])  # a question and its reference number
            else:
                yield from table_to_blocks(grid)

    def read_rows(self, rows: list[LexborNode], depth: int) -> list[TableRow]:
        grid: list[TableRow] = []
        hanging: dict[
            int, tuple[TableCell, int]
        ] = {}  # column: a cell from above, and its last row
        for y, row in enumerate(rows):
            places = {x: cell for x, (cell, last) in hanging.items() if last >= y}
            x = 0
            for node in (node for node in row.iter() if node.tag in ("td", "th")):
                lines = tuple(filter(None, map(clean, self.read_text(node, depth).split(_BREAK))))
                cell = TableCell(lines, node.tag == "th" or _is_all_inside(node, _BOLD))
                while x in places:
                    x += 1
                self.source.check_columns(x + 1)
                height = min(_read_integer(node, "rowspan", 1) or len(rows), len(rows) - y)
                if (height - 1) * len(cell.text) > _MAX_REPEATED:
                    raise self.source.error(
                        f"has a long cell merged over {height} rows. Move its text above the table."
                    )
                span = max(1, min(_read_integer(node, "colspan", 1), MAX_COLUMNS - x))
                for column in range(x, x + span):
                    places[column] = cell
                    hanging[column] = cell, y + height - 1
                x += span
            grid.append([places.get(x) or TableCell() for x in range(max(places, default=-1) + 1)])
        return grid


def _split_paragraphs(text: str) -> Iterator[Block]:
    """Joins lines into blocks. A list or notice marker starts a new one, unless in mid-sentence."""
    lines: list[str] = []
    for line in map(clean, text.split(_BREAK)):
        if lines and (not line or _opens_block(lines, line)):
            yield classify(" ".join(lines))
            lines = []
        if len(lines) == 1 and (label := parse_bare_label(lines[0])) and not line[0].islower():
            lines = [f"{label}:"]
        if line:
            lines.append(line)
    if lines:
        yield classify(" ".join(lines))


def _opens_block(lines: list[str], line: str) -> bool:
    if parse_bare_label(lines[-1]):
        return starts_block(line)
    if not starts_block(line):
        return bool(_NAME_AND_VALUE.match(lines[-1]) and _NAME_AND_VALUE.match(line))
    return not line[0].isdigit() or ends_sentence(lines[-1]) or starts_block(lines[0])


def _as_entry(element: Element, number: int | None) -> Element:
    if number is not None:
        return Block(BlockKind.STEP, f"{number}. {element.text}")
    if isinstance(element, Heading) or element.kind is BlockKind.TEXT:
        return Block(BlockKind.ITEM, element.text)
    return element


def _indent(element: Element) -> Element:
    return replace(element, depth=element.depth + 1) if isinstance(element, Block) else element


def _as_notice(node: LexborNode, elements: Iterable[Element]) -> Iterator[Element]:
    """Labels every block in a box that is styled as a notice, or in a quote that opens with one."""
    classes = (
        (node.attributes.get("class") or "").lower().replace("-", " ").replace("_", " ").split()
    )
    label = next((name.title() for name in _NOTICE_CLASSES if name in classes), None)
    boxed = label or node.tag in ("blockquote", "aside")
    for element in elements:
        if boxed and (word := parse_bare_label(element.text)):
            label = word
        elif boxed and isinstance(element, Block):
            if element.kind in (BlockKind.WARNING, BlockKind.NOTE):
                label = element.text.partition(":")[0]
            yield apply_label(label, element) if label else element
        else:
            yield element


def _wraps_blocks(node: LexborNode) -> bool:
    """Whether an inline or custom element, such as <font>, stands around whole paragraphs."""
    return node.is_element_node and any(inner.tag in _BLOCKS for inner in node.traverse())


def _is_all_inside(node: LexborNode, selector: str) -> bool:
    """Whether all of the node's text is inside elements that match the selector."""
    inside = "".join(inner.text() for inner in node.css(selector))
    return bool(inside) and "".join(inside.split()) == "".join(node.text().split())


def _is_bold_title(node: LexborNode) -> bool:
    text = clean(node.text())
    if len(text) > 60 or text.endswith((".", "!", "。")) or starts_block(text) or is_lead_in(text):
        return False
    return _is_all_inside(node, _BOLD) and not any(map(str.isdigit, text))


def _is_menu(node: LexborNode) -> bool:
    """Whether a list only points to other pages, and no sentence introduces it."""
    before = node.prev.prev if node.prev and not node.prev.text().strip() else node.prev
    introduced = before is not None and before.text().rstrip().endswith(":")
    return not introduced and len(node.css("li")) > 2 and _is_all_inside(node, "a[href]")


def _is_toc_row(row: LexborNode) -> bool:
    return any(link.text().strip().isdecimal() for link in row.css("a[href^='#']"))


def _icon_name(image: LexborNode) -> str:
    """Returns the alt text of a small picture inside a sentence, as in "Press [Menu] twice"."""
    name, before = image.attributes.get("alt") or "", image.prev
    in_sentence = before and before.is_text_node and before.text().rstrip(" ")[-1:].isalpha()
    return f" {name}" if in_sentence and len(name) <= 30 and "." not in name else ""


def _read_integer(node: LexborNode, attribute: str, default: int) -> int:
    value = (node.attributes.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
