"""Walking a page's tree, from which all that is not read has gone, for its headings and blocks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jumpseat.manual.cues import mentions_hazard
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.figures import says_something
from jumpseat.manual.html.styles import read_attribute
from jumpseat.manual.html.tables import TableReader, is_all_inside, read_integer
from jumpseat.manual.html.text import BLOCKS, BREAK, HEADINGS, InlineReader, split_pictures
from jumpseat.manual.outline import Element, Heading, SectionEnd
from jumpseat.manual.prose import (
    SUPERSCRIPTS,
    apply_label,
    classify,
    clean,
    ends_sentence,
    is_lead_in,
    parse_bare_label,
    starts_block,
    unwrap,
)
from jumpseat.manual.table import table_to_blocks

_MINOR_HEADING, _PANEL_HEADING = 7, 8
_NOTICE_CLASSES = (
    "danger",
    "warning",
    "caution",
    "attention",
    "important",
    "notice",
    "note",
    "tip",
)
# "warning-box" is a notice, and "warning-lights" is not.
_NOTICE_CLASS = re.compile(
    rf"(?:^|[\s_-])({'|'.join(_NOTICE_CLASSES)})"
    r"(?:[_-]*(?:box|block|panel|message|text|note|notice|container|callout|admonition))?(?=\s|$)"
)
_NAME_AND_VALUE = re.compile(r"[A-Z][^:.]{1,40}: \S")
_NOTE_LINKS = "sup a[href^='#'], a[href^='#']:has(sup)"
_NAMES_A_LETTER = re.compile(r"\b(?i:steps?|schritte?) \(?[a-zA-Z]\b")


class DomWalker:
    """Walks the HTML tree, and yields its headings and blocks."""

    def __init__(self, inline: InlineReader, panels: Mapping[int, str]) -> None:
        self.inline = inline
        self.tables = TableReader(inline)
        self.panels = panels  # their labels
        self.notes: dict[str, str] = {}  # the raised mark of each footnote, by its id
        self.open_panels = 0
        self.open_entries = 0
        self.open_notices = 0

    def read_page(self, tree: LexborHTMLParser) -> Iterator[Element]:
        for link in tree.css(_NOTE_LINKS):
            if link.text().strip("[() ]").isdecimal():
                self.notes[read_attribute(link, "href")[1:]] = (
                    link.text().strip("[() ]").translate(SUPERSCRIPTS)
                )
        if tree.body is not None:
            yield from self.read_children(tree.body, 0)

    def read_children(self, parent: LexborNode, depth: int) -> Iterator[Element]:
        self.inline.source.check_nesting(depth)
        run = [self.inline.read_generated(parent, "before")]
        for node in parent.iter(include_text=True):
            if self.is_block(node):
                yield from self.split_paragraphs("".join(run))
                run.clear()
                yield from self.read_node(node, depth + 1)
            else:
                run.append(self.inline.read(node, depth + 1))
        yield from self.split_paragraphs("".join(run) + self.inline.read_generated(parent, "after"))

    def is_block(self, node: LexborNode) -> bool:
        """Whether an element is a block, or stands around whole paragraphs as <font> may."""
        if not node.is_element_node or node.tag in ("svg", "math"):
            return False
        if self.panels.get(node.mem_id):
            return True
        return any(self.inline.find_tag(inner) in BLOCKS for inner in node.traverse())

    def read_node(self, node: LexborNode, depth: int) -> Iterable[Element]:
        if label := self.panels.get(node.mem_id):
            return self.read_panel(label, self.read_element(node, depth))
        return self.read_element(node, depth)

    def read_element(self, node: LexborNode, depth: int) -> Iterator[Element]:
        tag = self.inline.find_tag(node)
        summary = (
            next((n for n in node.iter() if n.tag == "summary"), None) if tag == "details" else None
        )
        if tag in HEADINGS:
            yield from self.read_heading(node, HEADINGS[tag], depth)
        elif mark := self.find_note_mark(node):
            text = split_pictures(self.inline.read(node, depth))[0].strip("↩︎↑^ ")
            number = re.match(r"\W?[\d⁰¹²³⁴-⁹]+[\]).]? ?", text) if tag != "li" else None
            yield Block(BlockKind.TEXT, f"{mark} {text[number.end() if number else 0 :]}")
        elif (label := _find_notice_class(node)) and not self.open_notices:
            self.open_notices += 1
            inner = (
                self.read_element(node, depth) if tag != "p" else self.read_children(node, depth)
            )
            yield from _label_notice(label, list(inner))
            self.open_notices -= 1
        elif tag in ("ul", "ol"):
            yield from () if _is_menu(node) else self.read_list(node, depth)
        elif tag == "table":
            yield from self.read_table(node, depth)
        elif tag == "figure":
            yield from self.read_figure(node, depth)
        elif tag == "pre":
            yield from self.split_paragraphs(node.text())
        elif (
            summary is not None
            and not self.open_notices
            and summary.css_first("h1, h2, h3, h4") is None
        ):
            label = split_pictures(self.inline.read(summary, depth))[0]
            summary.decompose(recursive=False)
            yield from self.read_panel(label, self.read_children(node, depth))
        elif tag == "dt" or (tag == "p" and _is_bold_title(node)):
            yield from self.read_heading(node, _MINOR_HEADING, depth)
        elif tag in ("blockquote", "aside"):
            yield from _label_notice(None, list(self.read_children(node, depth)))
        else:
            yield from self.read_children(node, depth)

    def find_note_mark(self, node: LexborNode) -> str:
        """Returns the mark that links to this element, if it is a footnote."""
        if not self.notes or node.tag not in ("li", "p", "aside", "div"):
            return ""
        first = node.first_child
        names = [node.id or ""]
        if node.tag == "p" and first is not None and first.tag == "a":
            names += first.id or "", read_attribute(first, "name")
        return next((self.notes[name] for name in names if name and name in self.notes), "")

    def read_heading(self, node: LexborNode, level: float, depth: int) -> Iterator[Element]:
        text, pictures = split_pictures(self.inline.read(node, depth))
        if self.open_panels:  # whatever its rank, it stays under the panel's label
            level = _PANEL_HEADING + self.open_panels - 1 + level / 10
        if text:
            yield Heading(level, text)
        yield from map(self.make_figure, pictures)

    def read_panel(self, label: str, elements: Iterable[Element]) -> Iterator[Element]:
        """Yields a tab or a folded panel under its label. What follows is not under the label."""
        if word := parse_bare_label(label):
            yield from _label_notice(word, list(elements))
        elif self.open_entries:  # a heading would cut the list in two
            yield from (_put_label_first(label, element) for element in elements)
        else:
            level = _PANEL_HEADING + self.open_panels
            self.open_panels += 1
            yield from (Heading(level, label), *elements, SectionEnd(level))
            self.open_panels -= 1

    def read_figure(self, node: LexborNode, depth: int) -> Iterator[Element]:
        found = next((child for child in node.iter() if child.tag == "figcaption"), None)
        caption = ""
        if found is not None and node.css_first("img, svg") is not None:
            caption = split_pictures(self.inline.read(found, depth))[0]
            found.decompose(recursive=False)
        for element in self.read_children(node, depth):
            if caption and isinstance(element, Block) and element.kind is BlockKind.FIGURE:
                pictures = tuple(replace(each, caption=caption) for each in element.pictures)
                yield replace(element, text=caption, pictures=pictures)
            else:
                yield element
        if says_something(caption):
            yield classify(caption)

    def read_list(self, node: LexborNode, depth: int) -> Iterator[Element]:
        style = read_attribute(node, "type") or "1"
        numbered = node.tag == "ol" and style == "1"
        keeps_letters = style in ("a", "A") and bool(_NAMES_A_LETTER.search(node.text()))
        number = read_integer(node, "start", 1)
        for entry in list(node.iter()):
            if self.inline.find_tag(entry) != "li" or self.find_note_mark(entry):
                yield from self.read_node(entry, depth + 1)
                continue
            number = read_integer(entry, "value", number)
            self.open_entries += 1
            elements = list(self.read_node(entry, depth + 1))
            self.open_entries -= 1
            first = next(
                (at for at, e in enumerate(elements) if e.text and not _is_figure(e)), None
            )
            if first is None:
                yield from elements
            elif not is_all_inside(entry, "a[href^='#']"):  # as in a contents list
                opening = _as_entry(elements.pop(first), number if numbered else None)
                if keeps_letters and 0 < number <= 26:
                    opening = replace(
                        opening, text=f"{chr(ord(style) + number - 1)}) {opening.text}"
                    )
                yield from (opening, *map(_indent, elements))
            number += 1

    def read_table(self, node: LexborNode, depth: int) -> Iterator[Element]:
        rows = self.tables.find_rows(node, depth)
        if self.tables.is_layout(node, rows):
            yield from self.read_children(node, depth + 1)
            return
        for caption in (part for part in node.iter() if part.tag == "caption"):
            name = split_pictures(self.inline.read(caption, depth))[0]
            plain = len(name) < 90 and not name.startswith("Tab")
            yield Block(BlockKind.TEXT, f"Table: {name}" if plain and name else name)
        if 2 * sum(map(_is_toc_row, rows)) <= len(rows):
            grid = self.tables.read_rows(rows, depth + 1)
            cells = [cell.text for cell in grid[0] if cell.lines] if len(grid) == 1 else []
            if len(cells) == 2 and "?" in cells[0][-2:] and len(cells[1]) < 20:
                yield Heading(_MINOR_HEADING, cells[0])  # a question and its reference number
            else:
                yield from table_to_blocks(grid)

    def split_paragraphs(self, text: str) -> Iterator[Block]:
        """Joins lines into blocks. A list or notice marker starts one, unless in mid-sentence."""
        lines: list[str] = []
        pictures: list[int] = []
        for line, own in map(split_pictures, text.split(BREAK)):
            if lines and (not (line or own) or (line and _opens_block(lines, line))):
                yield from self.make_paragraph(lines, pictures)
                lines, pictures = [], []
            if len(lines) == 1 and (label := parse_bare_label(lines[0])) and not line[:1].islower():
                lines = [f"{label}:"]
            if not (lines or line):
                yield from map(self.make_figure, own)
                continue
            lines += [line] if line else []
            pictures += own
        if lines:
            yield from self.make_paragraph(lines, pictures)

    def make_paragraph(self, lines: Sequence[str], pictures: Sequence[int]) -> Iterator[Block]:
        found = self.inline.pictures
        icons = tuple(found[at].picture for at in pictures if found[at].is_icon)
        yield replace(classify(unwrap(lines)), pictures=icons)
        yield from (self.make_figure(at) for at in pictures if not found[at].is_icon)

    def make_figure(self, index: int) -> Block:
        picture = self.inline.pictures[index].picture
        return Block(BlockKind.FIGURE, picture.caption, pictures=(picture,))


def _opens_block(lines: list[str], line: str) -> bool:
    if parse_bare_label(lines[-1]):
        return starts_block(line)
    if not starts_block(line):
        return bool(_NAME_AND_VALUE.match(lines[-1]) and _NAME_AND_VALUE.match(line))
    return not line[0].isdigit() or ends_sentence(lines[-1]) or starts_block(lines[0])


def _is_figure(element: Element) -> bool:
    return isinstance(element, Block) and element.kind is BlockKind.FIGURE


def _as_entry(element: Element, number: int | None) -> Block:
    block = element if isinstance(element, Block) else Block(BlockKind.TEXT, element.text)
    if block.kind is BlockKind.STEP:  # the page writes its own numbers
        return block
    if number is not None:
        return replace(block, kind=BlockKind.STEP, text=f"{number}. {block.text}")
    return replace(block, kind=BlockKind.ITEM) if block.kind is BlockKind.TEXT else block


def _indent(element: Element) -> Element:
    return replace(element, depth=element.depth + 1) if isinstance(element, Block) else element


def _put_label_first(label: str, element: Element) -> Element:
    if isinstance(element, Heading) or element.kind is BlockKind.FIGURE:
        return element
    separator = {BlockKind.STEP: ". ", BlockKind.WARNING: ": ", BlockKind.NOTE: ": "}.get(
        element.kind
    )
    opening, separator, rest = (
        element.text.partition(separator) if separator else ("", "", element.text)
    )
    return replace(element, text=f"{opening}{separator}{label}: {rest}")


def _find_notice_class(node: LexborNode) -> str | None:
    names = _NOTICE_CLASS.findall(read_attribute(node, "class").lower())
    return min(names, key=_NOTICE_CLASSES.index).title() if names else None


def _label_notice(label: str | None, elements: Sequence[Element]) -> Iterator[Element]:
    """Labels every block of a notice's box. Without a `label`, from where the box has one."""
    steps = [e for e in elements if isinstance(e, Block) and e.kind is BlockKind.STEP]
    lists_hazards = 2 * sum(mentions_hazard(step.text) for step in steps) > len(steps)
    for at, element in enumerate(elements):
        if isinstance(element, Block) and element.kind is BlockKind.FIGURE:
            yield element
        elif word := parse_bare_label(
            element.text.capitalize() if element.text.islower() else element.text
        ):
            label = word
        elif isinstance(element, Heading):
            is_title = label and element.text and (at < 2 or element.level >= _MINOR_HEADING)
            yield classify(f"{label}: {element.text}") if is_title else element
        elif element.kind in (BlockKind.WARNING, BlockKind.NOTE):
            label = element.text.partition(":")[0]
            yield element
        elif label and lists_hazards and element.kind is BlockKind.STEP:
            text = element.text.partition(". ")[2]
            yield apply_label(label, replace(element, kind=BlockKind.ITEM, text=text))
        else:
            yield apply_label(label, element) if label else element


def _is_bold_title(node: LexborNode) -> bool:
    text = clean(node.text())
    if len(text) > 60 or text.endswith((".", "!", "。")) or starts_block(text) or is_lead_in(text):
        return False
    return is_all_inside(node, "b, strong") and not any(map(str.isdigit, text))


def _is_menu(node: LexborNode) -> bool:
    """Whether a list only points to other pages, and no sentence introduces it."""
    before = node.prev.prev if node.prev and not node.prev.text().strip() else node.prev
    introduced = before is not None and before.text().rstrip().endswith(":")
    return not introduced and len(node.css("li")) > 2 and is_all_inside(node, "a[href]")


def _is_toc_row(row: LexborNode) -> bool:
    return any(
        link.text().strip().isdecimal() for link in row.css("a[href^='#']:not(sup a, :has(sup))")
    )
