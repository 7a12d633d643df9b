"""Deciding which of a Word document's paragraphs are headings, steps, items and notices."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import (
    apply_label,
    classify,
    clean,
    end_with_stop,
    ends_sentence,
    is_lead_in,
    parse_bare_label,
    parse_notice,
    starts_block,
)
from jumpseat.manual.word.content import Content, WordFigure, WordParagraph, WordTable, WordTextBox
from jumpseat.manual.word.figures import attach_captions
from jumpseat.manual.word.lines import is_wrapped, split_lines
from jumpseat.manual.word.tables import find_typed_tables, is_layout, list_cells, read_table

_BOLD_LEVEL = 10  # below every heading style
_MAX_TITLE = 60
_MIN_WRAPPED_LINE = 40  # characters of a paragraph that may be a line wrapped by hand
_STYLE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_NOTICE_STYLES = frozenset(
    ("danger", "warning", "caution", "note", "tip", "gefahr", "warnung", "vorsicht", "hinweis")
)
_BOX_STYLES = frozenset(("safety", "hazard", "admonition", "alert", "notice", "box"))
_STATEMENT = re.compile(r"(?<=\D )\d[\d.,]* ?[^\W\d]|^(?i:do not|don['’]t|never|always)\b")
_CALLOUT = re.compile(r"\(?(?:\d\d?|[A-Z])[.)]?")


def content_to_elements(content: list[Content]) -> list[Element]:
    builder = _ElementBuilder()
    builder.add_content(content)
    return list(_demote_empty_titles(builder.finish()))


def _demote_empty_titles(elements: list[Element]) -> Iterator[Element]:
    """Keeps a bold line with nothing under it as text, since a heading alone would be lost."""
    for element, following in pairwise([*elements, Heading(0, "")]):
        level = element.level if isinstance(element, Heading) else 0
        if level > _BOLD_LEVEL and isinstance(following, Heading) and following.level <= level:
            yield classify(element.text)
        else:
            yield element


class _ElementBuilder:
    """Collects the elements of the body, a text box or a table that only frames its text."""

    def __init__(self, in_box: bool = False) -> None:
        self.in_box = in_box
        self.elements: list[Element] = []
        self.open_entries: list[WordParagraph] = []  # of the lists around, outermost first
        self.frame = ""
        self.label = ""  # of the notice in force
        self.label_is_bare = False  # it stood alone, and no text has followed yet
        self.is_listing = False  # in a list that a label or a colon has introduced
        self.symbols: tuple[Picture, ...] = ()  # that wait for the next block

    def finish(self) -> list[Element]:
        self.end_notice()
        self.add_figures(self.symbols)
        last = self.elements[-1] if self.elements else None
        is_notice = last and (notice := parse_notice(last.text)) and notice[2]
        if self.in_box and last and is_notice and not ends_sentence(last.text):
            # Without a stop, it would pass for the title of the paragraph after the box.
            self.elements[-1] = replace(last, text=end_with_stop(last.text))
        return self.elements

    def add_content(self, content: list[Content]) -> None:
        for item in find_typed_tables(attach_captions(content)):
            if isinstance(item, WordParagraph):
                self.add_paragraph(item)
            elif isinstance(item, WordFigure):
                self.add_figures((item.picture,))
            elif isinstance(item, WordTextBox):
                self.add_text_box(item)
            else:
                self.add_table(item)

    def add_figures(self, pictures: tuple[Picture, ...]) -> None:
        self.elements += (Block(BlockKind.FIGURE, p.caption, pictures=(p,)) for p in pictures)

    def add_table(self, table: WordTable) -> None:
        if not is_layout(table):
            self.add_finished(list(read_table(table)))
            return
        builder = _ElementBuilder(in_box=True)
        is_column = all(len({*row}) == 1 for row in table.rows)
        for cell in list_cells(table):
            if not (is_column or builder.label_is_bare):
                builder.end_notice()
            builder.add_content(cell.content)
        self.add_finished(builder.finish())

    def add_text_box(self, box: WordTextBox) -> None:
        builder = _ElementBuilder(in_box=True)
        builder.add_content(box.content)
        elements = [e for e in builder.finish() if not _CALLOUT.fullmatch(e.text)]
        if any(isinstance(element, Block) for element in elements):
            # The text after the box does not belong under the box's title.
            elements = [classify(e.text) if isinstance(e, Heading) else e for e in elements]
        self.add_finished(elements)

    def add_finished(self, elements: list[Element]) -> None:
        for element in elements:
            if isinstance(element, Heading):
                self.add_heading(element)
            elif self.in_box and self.label and element.kind is not BlockKind.FIGURE:
                self.label_is_bare = False
                self.elements.append(apply_label(self.label, element))
            else:
                self.end_notice()
                self.elements.append(element)

    def add_heading(self, heading: Heading) -> None:
        self.end_notice()
        self.open_entries.clear()
        self.elements.append(heading)

    def add_paragraph(self, paragraph: WordParagraph) -> None:
        lines = split_lines(paragraph)
        self.symbols += paragraph.symbols
        if not lines:
            if not (self.label_is_bare or self.in_box or _describe_frame(paragraph)):
                self.end_notice()
            self.add_figures(() if self.in_box or self.label else self.take_symbols())
            return
        title, is_label = " ".join(lines), bool(parse_bare_label(lines[0]))
        if paragraph.heading_level is not None and (not is_label or title.lower().endswith("s")):
            self.add_heading(Heading(paragraph.heading_level, title))
            return
        depth = self.find_depth(paragraph)
        blocks = [_make_entry(paragraph, lines[0]), *map(classify, lines[1:])]
        self.enter_frame(paragraph, blocks[0])
        in_step = any(entry.label and entry.label.number for entry in self.open_entries)
        if not (self.label or lines[1:] or in_step) and _is_bold_title(paragraph, title):
            self.add_heading(Heading(_BOLD_LEVEL + 1 / paragraph.bold_size, title))
            return
        for index, block in enumerate(blocks):
            is_inner = index > 0 and paragraph.label is not None
            self.add_block(replace(block, depth=depth + is_inner))

    def add_block(self, block: Block) -> None:
        if notice := parse_notice(block.text):
            self.label, self.label_is_bare = notice[1], not notice[2]
            if self.label_is_bare:
                return
        self.label_is_bare = False
        block = replace(block, pictures=self.take_symbols())
        last = self.elements[-1] if self.elements else None
        if isinstance(last, Block) and _runs_on(last, block):
            text, pictures = f"{last.text} {block.text}", last.pictures + block.pictures
            self.elements[-1] = replace(last, text=text, pictures=pictures)
        else:
            self.elements.append(apply_label(self.label, block) if self.label else block)

    def take_symbols(self) -> tuple[Picture, ...]:
        symbols, self.symbols = self.symbols, ()
        return symbols

    def enter_frame(self, paragraph: WordParagraph, block: Block) -> None:
        """Ends the notice in force unless it governs this paragraph, and starts that of a style."""
        frame = _describe_frame(paragraph)
        last = self.elements[-1].text if self.elements else ""
        listed = block.kind is BlockKind.ITEM and (self.is_listing or last.endswith((":", "：")))
        self.is_listing = block.kind is BlockKind.ITEM and (listed or self.label_is_bare)
        same_frame = bool(frame) and frame == self.frame
        if not (self.label_is_bare or self.in_box or same_frame or listed):
            self.end_notice()
        if not listed:
            self.frame = frame
        self.label = self.label or _find_style_label(paragraph)

    def end_notice(self) -> None:
        if self.label_is_bare:
            self.elements.append(classify(self.label))  # `outline` gives it to what follows
        self.label, self.label_is_bare = "", False

    def find_depth(self, paragraph: WordParagraph) -> int:
        """Returns how many list entries a paragraph stands inside."""
        entries = self.open_entries
        while entries and not _is_inside(paragraph, entries[-1]):
            entries.pop()
        depth = len(entries)
        if paragraph.label:
            entries.append(paragraph)
        return depth


def _make_entry(paragraph: WordParagraph, text: str) -> Block:
    label = paragraph.label
    if label and label.number is not None:
        return Block(BlockKind.STEP, f"{label.number}. {text}")
    return classify(f"• {text}" if label and clean(label.text) else text)


def _is_inside(paragraph: WordParagraph, entry: WordParagraph) -> bool:
    own, outer = paragraph.label, entry.label
    if not own or not outer:
        return paragraph.indent >= entry.indent > 0
    if own.list_id == outer.list_id:
        return own.level > outer.level
    if own.number is None and outer.number is not None and clean(entry.text).endswith((":", "：")):
        return True
    return (paragraph.indent, own.level) > (entry.indent, outer.level)


def _runs_on(last: Block, block: Block) -> bool:
    """Whether Enter was pressed in the middle of a sentence."""
    return (
        block.kind is BlockKind.TEXT
        and last.kind not in (BlockKind.FIGURE, BlockKind.FACT)
        and len(last.text) >= _MIN_WRAPPED_LINE
        and block.text.partition(" ")[0].isalpha()
        and block.text.partition(" ")[0].islower()
        and is_wrapped(last.text, block.text)
    )


def _list_style_words(paragraph: WordParagraph) -> list[str]:
    return [word.lower() for name in paragraph.styles for word in _STYLE_WORD.findall(name)]


def _find_style_label(paragraph: WordParagraph) -> str:
    return next((w.title() for w in _list_style_words(paragraph) if w in _NOTICE_STYLES), "")


def _describe_frame(paragraph: WordParagraph) -> str:
    """Returns what neighbours in one notice share: its style, or else its border and shading."""
    boxed = "box" if _BOX_STYLES.intersection(_list_style_words(paragraph)) else ""
    return _find_style_label(paragraph) or paragraph.frame or boxed


def _is_bold_title(paragraph: WordParagraph, text: str) -> bool:
    if not paragraph.bold_size or paragraph.label or len(text) > _MAX_TITLE:
        return False
    if text.endswith((".", "!", "。")) or starts_block(text) or is_lead_in(text):
        return False
    return not _STATEMENT.search(text) and "caption" not in _list_style_words(paragraph)
