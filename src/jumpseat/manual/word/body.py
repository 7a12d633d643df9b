"""Walking a document's XML for what it shows once its tracked changes are accepted."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from jumpseat.manual.document import Picture
from jumpseat.manual.inline import flatten, mark_lowered, mark_note, mark_raised
from jumpseat.manual.prose import clean
from jumpseat.manual.source import SourceFile
from jumpseat.manual.symbol_fonts import decode_symbols
from jumpseat.manual.word.content import (
    Content,
    WordCell,
    WordFigure,
    WordParagraph,
    WordTable,
    WordTextBox,
)
from jumpseat.manual.word.drawings import PictureLoader, is_hidden_drawing
from jumpseat.manual.word.equations import read_equation
from jumpseat.manual.word.fields import Field, decode_character
from jumpseat.manual.word.numbering import ListCounter
from jumpseat.manual.word.package import (
    PackagePart,
    find,
    find_all,
    get_attribute,
    get_integer,
    get_value,
    is_on,
    qualify,
)
from jumpseat.manual.word.paragraphs import describe_paragraph, find_layers
from jumpseat.manual.word.styles import UNKNOWN_COLOUR, RunFormat, StyleSheet, find_first, get_fill
from jumpseat.manual.word.tables import list_cell_texts
from jumpseat.manual.xml_tree import XmlNode, get_local_name, measure_depth, parse_integer

_SPACING = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNREAD_DRAWINGS = {"chart": "a chart", "relIds": "a SmartArt diagram"}
_UNSEEN = frozenset(("del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "sdtEndPr", "sectPr"))
_KNOWN_EXTENSIONS = frozenset(("wps", "wpg", "wpc", "wp14", "w14", "a14"))
_BROKEN_REFERENCE = re.compile(
    r"Error! (?:Reference source|Bookmark)|Fehler! (?:Verweis|Textmarke)"
)
_LISTING_STYLE = re.compile(r"(?:toc|index) \d|table of (?:figures|authorities)", re.IGNORECASE)
_MAX_OPEN_FIELDS = 20
_MAX_REPEATED_NOTE = 2000  # characters of a note at each further reference to it
_MAX_REPEATED = 200_000  # characters, since each row repeats a cell that is merged over it
_SHAPE_REACH = 10  # paragraphs from its anchor within which a shape may lie behind the text


@dataclass(frozen=True)
class _Surroundings:
    """What text takes from the part, table and paragraph around it."""

    part: PackagePart
    backdrop: str  # the colour behind it
    table_style: str = ""
    paragraph_style: str = ""
    fields: list[Field] = field(default_factory=list)  # those that are open, outermost first


@dataclass
class _ParagraphDraft:
    """The pieces of the paragraph that is being read."""

    node: XmlNode
    pieces: list[str] = field(default_factory=list)
    symbols: list[Picture] = field(default_factory=list)
    before: list[Content] = field(default_factory=list)  # text boxes anchored before any text
    after: list[Content] = field(default_factory=list)
    bold_sizes: list[int] = field(default_factory=list)  # of each run with text; 0 if not bold


class BodyReader:
    """Turns the main part of a document into its content."""

    def __init__(self, main: PackagePart, source: SourceFile) -> None:
        self.main = main
        self.source = source
        self.styles = StyleSheet(main.parse_related("styles"))
        self.counter = ListCounter(main.parse_related("numbering"), self.styles)
        self.pictures = PictureLoader(self.report)
        self.heading = ""  # the last one, which tells where a problem is: Word stores no pages
        self.problems: dict[str, None] = {}
        self.notes: dict[tuple[str, str], str] = {}  # by the kind and id of the note
        self.marks: dict[str, str] = {}  # the text of the note whose mark each bookmark encloses
        self.notes_seen: set[str] = set()

    def read(self) -> list[Content]:
        root = self.parse(self.main)
        if (body := find(root, "w:body")) is None:
            raise KeyError("w:body")
        paper = get_attribute(find(root, "w:background"), "w:color").upper().removeprefix("AUTO")
        around = _Surroundings(self.main, paper or "FFFFFF")
        self.read_notes(body)
        content = self.read_container(body, around)
        if any(open_field.hides_text for open_field in around.fields):
            self.report("a field never ends, and hides the text after it. Save the file in Word")
        self.source.problems += self.problems
        return content

    def parse(self, part: PackagePart) -> XmlNode:
        self.source.check_nesting(measure_depth(root := part.parse()))
        return root

    def report(self, problem: str) -> None:
        place = f', under "{self.heading[:80]}"' if self.heading else ""
        self.problems[f"{self.source.name}{place}: {problem}."] = None

    def read_notes(self, body: XmlNode) -> None:
        notes = {}
        for kind in ("footnote", "endnote"):
            if part := self.main.open_related(f"{kind}s"):
                for note in find_all(self.parse(part), f"w:{kind}"):
                    content = self.read_container(note, _Surroundings(part, UNKNOWN_COLOUR))
                    text = " ".join(list_cell_texts(content))
                    text = re.sub(r"^[*†‡⁰¹²³⁴-⁹)]+ ?", "", text)  # a mark of the author's choice
                    notes[f"{kind}Reference", get_attribute(note, "w:id")] = text
        self.notes = notes
        opened: dict[str, str] = {}
        tags = "bookmarkStart", "bookmarkEnd", "footnoteReference", "endnoteReference"
        for node in body.iter(*(qualify(f"w:{tag}") for tag in tags)):
            name, number = get_local_name(node), get_attribute(node, "w:id")
            if name == "bookmarkStart":
                opened[number] = get_attribute(node, "w:name")
            elif name == "bookmarkEnd":
                opened.pop(number, None)
            else:
                self.marks |= dict.fromkeys(opened.values(), notes.get((name, number), ""))
                opened.clear()

    def iter_visible(self, parent: XmlNode, *names: str) -> Iterator[XmlNode]:
        """Yields the elements with these names, through wrappers such as content controls."""
        for node in parent:
            name = get_local_name(node)
            if name in names:
                yield node
            elif name == "AlternateContent":
                yield from self.iter_visible(_choose_alternative(node), *names)
            elif name == "sdt" and is_on(get_value(node, "w:sdtPr/w:showingPlcHdr")):
                self.report("a content control is not filled in. Its prompt was left out")
                if {"tr", "tc"} & {*names}:  # its place in the table stays
                    for run in list(node.iter(qualify("w:r"))):
                        run.clear()
                    yield from self.iter_visible(node, *names)
            elif name not in _UNSEEN and not is_hidden_drawing(node):
                yield from self.iter_visible(node, *names)

    def read_container(self, parent: XmlNode, around: _Surroundings) -> list[Content]:
        """Reads the paragraphs and tables of the body, a cell, a text box or a note."""
        content: list[Content] = []
        draft: _ParagraphDraft | None = None
        for node in self.iter_visible(parent, "p", "tbl", "altChunk"):
            if get_local_name(node) == "p":
                draft = draft or _ParagraphDraft(node)
                if self.read_paragraph(node, draft, around):
                    content += self.finish_paragraph(draft)
                    draft = None
                elif not any(map(str.strip, draft.pieces)):
                    content += draft.before + draft.after
                    draft = None
                continue
            content += self.finish_paragraph(draft) if draft else []
            draft = None
            if get_local_name(node) == "tbl":
                content.append(self.read_table(node, around))
            else:
                self.report("an inserted document was left out. Save the file in Word to merge it")
        return content + (self.finish_paragraph(draft) if draft else [])

    def read_paragraph(self, node: XmlNode, draft: _ParagraphDraft, around: _Surroundings) -> bool:
        """Adds to the draft. Returns False if the next paragraph runs on from this one."""
        style = self.styles.get_paragraph_style(node)
        layers = find_layers(node, self.styles)
        backdrop = get_fill(find_first(layers, "w:pPr/w:shd")) or around.backdrop
        self.read_inline(node, draft, replace(around, paragraph_style=style, backdrop=backdrop))
        mark = find(node, "w:pPr/w:rPr")
        if get_attribute(find(node, "w:pPr/w:framePr"), "w:dropCap") in ("drop", "margin"):
            return False
        if find(mark, "w:del") is not None or find(mark, "w:moveFrom") is not None:
            return False
        ends_run_in_heading = is_on(get_value(mark, "w:specVanish"))
        hidden = self.styles.format_run(mark, style, around.table_style).hidden
        return ends_run_in_heading or not hidden

    def finish_paragraph(self, draft: _ParagraphDraft) -> list[Content]:
        text = flatten("".join(draft.pieces))
        label = self.counter.count(draft.node, self.styles.get_paragraph_style(draft.node))
        paragraph = WordParagraph(
            text, tuple(draft.symbols), label=label, bold_size=min(draft.bold_sizes, default=0)
        )
        paragraph = describe_paragraph(paragraph, draft.node, self.styles)
        if any(map(_LISTING_STYLE.match, paragraph.styles[:1])):
            return draft.before + draft.after
        is_heading = paragraph.heading_level is not None and bool(clean(text))
        self.heading = clean(text) if is_heading else self.heading
        if _BROKEN_REFERENCE.search(text):
            self.report("a cross-reference is broken. Mend it in Word")
        if is_heading:
            return [paragraph, *draft.before, *draft.after]
        return [*draft.before, paragraph, *draft.after]

    def read_inline(self, parent: XmlNode, draft: _ParagraphDraft, around: _Surroundings) -> None:
        def read_math_run(run: XmlNode) -> str:
            inner = _ParagraphDraft(run)
            self.read_run(run, inner, around)
            draft.bold_sizes += inner.bold_sizes
            return "".join(inner.pieces)

        for node in self.iter_visible(parent, "r", "oMath", "oMathPara", "fldSimple"):
            match get_local_name(node):
                case "r":
                    self.read_run(node, draft, around)
                case "fldSimple":
                    has_result = node.find(".//{*}t") is not None
                    around.fields.append(Field(None, get_attribute(node, "w:instr"), has_result))
                    self.read_inline(node, draft, around)
                    draft.pieces.append(self.end_field(around.fields))
                case _:
                    draft.pieces.append(read_equation(node, read_math_run))

    def read_run(self, run: XmlNode, draft: _ParagraphDraft, around: _Surroundings) -> None:
        look = self.styles.format_run(
            find(run, "w:rPr"), around.paragraph_style, around.table_style
        )
        has_own_mark = False
        for node in run:
            name = get_local_name(node)
            if name == "fldChar":
                drawn = self.read_field_mark(node, around.fields)
                draft.pieces.append("" if look.hidden or look.struck else drawn)
            elif name in ("instrText", "t") and around.fields and not around.fields[-1].in_result:
                around.fields[-1].instruction += node.text or ""
            elif look.hidden or any(self.hides_text(each) for each in around.fields):
                continue
            elif name in ("drawing", "pict", "object", "AlternateContent"):
                self.read_drawing([node], draft, around)
            elif look.struck:
                continue
            elif name in ("footnoteReference", "endnoteReference"):
                has_own_mark = is_on(node.get(qualify("w:customMarkFollows")))
                note = self.notes.get((name, get_attribute(node, "w:id")), "")
                own_mark = run.findtext("{*}t", "") if has_own_mark else ""
                draft.pieces.append(self.refer_to_note(note.removeprefix(own_mark)))
            elif name == "ruby":
                self.read_inline(node, draft, around)
            elif name in ("t", "sym") and not has_own_mark:
                self.add_text(self.read_characters(node, look), look, draft, around)
            elif name in _SPACING:
                draft.pieces.append(_SPACING[name])

    def read_characters(self, node: XmlNode, look: RunFormat) -> str:
        font = get_attribute(node, "w:font") or look.other_font
        if get_local_name(node) == "sym":
            code = get_attribute(node, "w:char")
            valid = re.fullmatch("[0-9a-fA-F]{1,4}", code)
            text = decode_character(int(code, 16), font) if valid else ""
            lost = not text
        else:
            stored = (node.text or "").replace("\n", " ")
            text, lost = decode_symbols(stored, look.ascii_font, look.other_font)
        if lost:
            self.report(
                f"a symbol in {font or 'an icon font'} has no Unicode form, and was left out"
            )
        return text

    def add_text(
        self, text: str, look: RunFormat, draft: _ParagraphDraft, around: _Surroundings
    ) -> None:
        if not text.strip():
            draft.pieces.append(text)
        elif look.colour == (look.fill or around.backdrop) and not _is_near_shape(draft.node):
            self.report("text in the colour of its background was left out")
        else:
            mark = {1: mark_raised, -1: mark_lowered}.get(look.shift, str)
            draft.pieces.append(mark(text))
            if not look.shift:
                draft.bold_sizes.append(look.size if look.bold else 0)

    def refer_to_note(self, note: str) -> str:
        is_repeated = note in self.notes_seen
        self.notes_seen.add(note)
        return mark_note(note[:_MAX_REPEATED_NOTE] if is_repeated else note)

    def hides_text(self, open_field: Field) -> bool:
        return open_field.hides_text or bool(self.find_marked_note(open_field))

    def find_marked_note(self, reference: Field) -> str:
        """Returns the note that a field refers to again. Its result is only the note's number."""
        is_reference = reference.name == "NOTEREF" and reference.words[1:]
        return self.marks.get(reference.words[1], "") if is_reference else ""

    def read_field_mark(self, node: XmlNode, fields: list[Field]) -> str:
        """Begins, divides or ends a field, and returns any text that its end adds."""
        match get_attribute(node, "w:fldCharType"):
            case "begin":
                fields.append(Field(find(node, "w:ffData")))
                if len(fields) > _MAX_OPEN_FIELDS:
                    raise self.source.error(
                        f"nests more than {_MAX_OPEN_FIELDS} fields. Unlink them."
                    )
            case "separate" if fields:
                fields[-1].in_result = True
            case "end":
                return self.end_field(fields)
        return ""

    def end_field(self, fields: list[Field]) -> str:
        ended = fields.pop() if fields else None
        if not ended or any(map(self.hides_text, fields)):
            return ""
        if (drawn := ended.draw()) is None:
            self.report(f"the text of a field ({ended.name}) was left out. Type it as plain text")
        return drawn or self.refer_to_note(self.find_marked_note(ended))

    def read_drawing(self, nodes: XmlNode, draft: _ParagraphDraft, around: _Surroundings) -> None:
        names = "txbxContent", "blip", "imagedata", "t", *_UNREAD_DRAWINGS
        for node in self.iter_visible(nodes, *names):
            name = get_local_name(node)
            has_text = any(map(str.strip, draft.pieces))
            if name == "t":  # an emoji, which Word stores as an alternative to a drawn one
                draft.pieces.append(node.text or "")
            elif name == "txbxContent":
                content = self.read_container(node, _Surroundings(around.part, UNKNOWN_COLOUR))
                (draft.after if has_text else draft.before).append(WordTextBox(content))
            elif name in _UNREAD_DRAWINGS:
                self.report(f"{_UNREAD_DRAWINGS[name]} was left out. Give its facts as text")
            elif loaded := self.pictures.load(node, around.part):
                picture, is_symbol = loaded
                if is_symbol:
                    draft.symbols.append(picture)
                else:
                    draft.after.append(WordFigure(picture))
                named = is_symbol and has_text and len(picture.caption) <= 30
                if named and picture.caption and "." not in picture.caption:
                    draft.pieces.append(f" {picture.caption}")  # as in "Press [Menu] twice"
                elif next(node.iterancestors("{*}anchor"), None) is None:
                    draft.pieces.append(" " if is_symbol else "\n")  # it parts the words around it

    def read_table(self, table: XmlNode, around: _Surroundings) -> WordTable:
        style = get_value(table, "w:tblPr/w:tblStyle") or ""
        chain = self.styles.list_ancestors(style)
        shaded = any(get_fill(node) for each in chain for node in each.iter(qualify("w:shd")))
        backdrop = get_fill(find(table, "w:tblPr/w:shd")) or (UNKNOWN_COLOUR if shaded else "")
        around = replace(around, table_style=style, backdrop=backdrop or around.backdrop)
        grid: list[list[WordCell]] = []
        above: list[WordCell] = []
        for row in self.iter_visible(table, "tr"):
            if find(row, "w:trPr/w:del") is not None or is_on(get_value(row, "w:trPr/w:hidden")):
                continue
            is_header = is_on(get_value(row, "w:trPr/w:tblHeader"))
            is_header |= not grid and _has_styled_header(table, chain)
            grid.append(above := self.read_row(row, above, is_header, around))
        for cell, rows in Counter(cell for row in grid for cell in {*row}).items():
            if rows > 1 and rows * sum(map(len, list_cell_texts(cell.content))) > _MAX_REPEATED:
                raise self.source.error(
                    f"has a long cell merged over {rows} rows. Move its text above the table."
                )
        return WordTable(grid)

    def read_row(
        self, row: XmlNode, above: list[WordCell], is_header: bool, around: _Surroundings
    ) -> list[WordCell]:
        self.source.check_columns(skipped := get_integer(row, "w:trPr/w:gridBefore"))
        cells = [WordCell([]) for _ in range(skipped)]
        for node in self.iter_visible(row, "tc"):
            span = max(1, get_integer(node, "w:tcPr/w:gridSpan"))
            self.source.check_columns(len(cells) + span)
            if get_value(node, "w:tcPr/w:vMerge") in ("", "continue") and len(cells) < len(above):
                cell = above[len(cells)]
            elif get_value(node, "w:tcPr/w:hMerge") in ("", "continue") and cells:
                cell = cells[-1]
            elif find(node, "w:tcPr/w:cellDel") is not None:
                cell = WordCell([])
            else:
                backdrop = get_fill(find(node, "w:tcPr/w:shd")) or around.backdrop
                content = self.read_container(node, replace(around, backdrop=backdrop))
                cell = WordCell(content, is_header)
            cells += [cell] * span
        return cells


def _choose_alternative(node: XmlNode) -> XmlNode:
    """Returns one of the copies that Word stores of a drawing, for new programs and old."""
    for copy in node:
        if {*copy.get("Requires", "").split()} <= _KNOWN_EXTENSIONS:
            return copy
    return ()


def _is_near_shape(paragraph: XmlNode) -> bool:
    """Whether a floating shape or picture may be what lies behind a paragraph."""
    tops = [paragraph, *paragraph.iterancestors(qualify("w:tbl"))]
    nearby = [tops[-1]]
    for preceding in (True, False):
        siblings = tops[-1].itersiblings(preceding=preceding)
        nearby += (node for _, node in zip(range(_SHAPE_REACH), siblings, strict=False))
    paragraphs = (node for node in nearby if get_local_name(node) == "p")
    return any(next(p.iter("{*}anchor", "{*}pict"), None) is not None for p in paragraphs)


def _has_styled_header(table: XmlNode, styles: list[XmlNode]) -> bool:
    """Whether the table's style sets its first row off in bold or by shading."""
    look = find(table, "w:tblPr/w:tblLook")
    flags = get_attribute(look, "w:val")
    in_flags = bool(re.fullmatch("[0-9a-fA-F]{4}", flags) and int(flags, 16) & 0x20)
    if not parse_integer(get_attribute(look, "w:firstRow"), in_flags):
        return False
    return any(
        is_on(get_value(part, "w:rPr/w:b")) or get_fill(find(part, "w:tcPr/w:shd"))
        for style in styles
        for part in find_all(style, "w:tblStylePr")
        if get_attribute(part, "w:type") == "firstRow"
    )
