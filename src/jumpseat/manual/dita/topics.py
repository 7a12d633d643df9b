"""Turning a resolved topic into headings and blocks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from jumpseat.manual.dita.conditions import Conditions, is_satisfiable, to_tags
from jumpseat.manual.dita.phrases import has_words, list_pictures, read_paragraph, read_title
from jumpseat.manual.dita.tables import read_table
from jumpseat.manual.dita.tree import DitaContent, DitaNode, iter_nodes, join_text
from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import (
    apply_label,
    classify,
    end_with_stop,
    ends_sentence,
    parse_bare_label,
    parse_notice,
)

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NOTE_TYPES = ("danger", "warning", "caution", "attention", "important", "notice", "tip", "note")
_LABELS = {
    "en": ("Danger", "Warning", "Caution", "Attention", "Important", "Notice", "Tip", "Note"),
    "de": ("Gefahr", "Warnung", "Vorsicht", "Achtung", "Wichtig", "Hinweis", "Tipp", "Hinweis"),
    "zh": ("危险", "警告", "警示", "警示", "注意", "注意", "提示", "注"),
}
_MAX_CAPTION = 90  # characters that each of a table's facts can carry


@dataclass
class _EntryOpening:
    """The number, bullet or term that waits for the first paragraph of a list's entry."""

    kind: BlockKind
    prefix: str
    conditions: Conditions  # those of the entry
    pictures: tuple[Picture, ...] = ()
    is_used: bool = False
    is_closed: bool = False


@dataclass(frozen=True)
class _Place:
    """What a node takes from those around it."""

    headings: tuple[Heading, ...]
    conditions: Conditions
    language: str = "en"
    depth: int = 0
    label: str = ""  # of the notice that it is in
    opening: _EntryOpening | None = None


def read_topics(
    content: DitaContent, headings: tuple[Heading, ...], conditions: Conditions, language: str
) -> list[Element]:
    """Returns the elements of topics that stand under `headings`, which come first."""
    return [*headings, *_read_flow(content, _Place(headings, conditions, language))]


def get_language(attributes: Mapping[str, str], default: str) -> str:
    return attributes.get(_XML_LANG, default)[:2].lower()


def _read_flow(content: DitaContent, place: _Place) -> Iterator[Element]:
    for is_text, run in groupby(content, lambda part: isinstance(part, str) or part.is_phrase):
        parts = list(run)
        if is_text and has_words(parts):
            yield from _read_paragraph(parts, place)
            continue
        for node in parts:
            if isinstance(node, DitaNode) and is_satisfiable(place.conditions + node.conditions):
                yield from _read_node(node, _enter(node, place))


def _enter(node: DitaNode, place: _Place) -> _Place:
    language = get_language(node.attributes, place.language)
    return replace(place, conditions=place.conditions + node.conditions, language=language)


def _read_node(node: DitaNode, place: _Place) -> Iterator[Element]:
    match node.types[0]:
        case "topic" | "section" | "example":
            return _read_titled(node, place)
        case "bodydiv" if "troubleSolution" in node.types:
            return _read_solution(node, place)
        case "note":
            return _read_note(node, place)
        case "ul" if "messagepanel" in node.types:  # the hazard and how to avoid it stay together
            return _read_paragraph(list(node.children), place)
        case "ol" | "ul" | "sl":
            return _read_list(node, place)
        case "dl":
            return _read_definitions(node, place)
        case "table":
            return _read_cals_table(node, place)
        case "simpletable" | "tgroup":
            return _read_grid(node, place)
        case "fig":
            return _read_figure(node, place)
        case "image":
            return _read_image(node, place)
        case "pre" | "lines":
            return _read_lines(node, place)
    return _read_flow(node.children, place)


def _read_paragraph(content: list[DitaNode | str], place: _Place) -> Iterator[Block]:
    opening = place.opening
    # Each of an entry's alternative first paragraphs gets its number.
    is_alternative = bool(opening and opening.conditions != place.conditions)
    if opening and (opening.is_closed or (opening.is_used and not is_alternative)):
        opening.is_closed, opening = True, None
    for wording in read_paragraph(content, place.conditions):
        text, pictures = wording.text, wording.pictures
        if opening and wording.opens:
            block = Block(opening.kind, opening.prefix + text, depth=place.depth - 1)
            pictures = opening.pictures + pictures
            opening.is_used, opening.is_closed = True, not is_alternative
        else:
            block = classify(text) if parse_notice(text) else Block(BlockKind.TEXT, text)
            block = replace(block, depth=place.depth)
        tags = to_tags(place.conditions + wording.conditions)
        yield _apply_notice(replace(block, tags=tags, pictures=pictures), place)


def _apply_notice(block: Block, place: _Place) -> Block:
    if not place.label or block.kind not in (BlockKind.TEXT, BlockKind.ITEM):
        return block
    # Without a stop, a short notice would pass for the title of the paragraph after it.
    text = block.text if ends_sentence(block.text) else end_with_stop(block.text)
    return apply_label(place.label, replace(block, text=text))


def _read_titled(node: DitaNode, place: _Place) -> Iterator[Element]:
    content = node.list_all_but("title")
    title = read_title(node.list_children("title"), place.conditions)
    if word := "topic" not in node.types and parse_bare_label(title):
        yield from _read_flow(content, replace(place, label=word))
    elif title:
        heading = Heading(len(place.headings) + 1, title)
        yield heading
        yield from _read_flow(content, replace(place, headings=(*place.headings, heading)))
        yield from place.headings[-1:]  # what follows without a title is the parent's again
    else:
        yield from _read_flow(content, place)


def _read_solution(node: DitaNode, place: _Place) -> Iterator[Element]:
    """Puts the remedies of a fault under the cause that they follow."""
    causes = node.list_children("cause")
    if len(causes) == 1:
        remedies = node.list_children("remedy")
        return _read_flow([replace(causes[0], children=(*causes[0].children, *remedies))], place)
    return _read_flow(node.children, place)


def _read_note(node: DitaNode, place: _Place) -> Iterator[Element]:
    kind = node.attributes.get("type", "")
    own = node.attributes.get("othertype", "").strip().title() if kind == "other" else ""
    if kind not in _NOTE_TYPES:
        is_hazard = "hazardstatement" in node.types
        kind = "caution" if is_hazard else "important" if kind == "restriction" else "note"
    label = (
        parse_bare_label(own) or _LABELS.get(place.language, _LABELS["en"])[_NOTE_TYPES.index(kind)]
    )
    pictures = list_pictures(node.list_children("hazardsymbol"))
    before_entry = bool(place.opening and not place.opening.is_used)
    place = replace(place, label=label, opening=None, depth=place.depth - before_entry)
    for element in _read_flow(node.list_all_but("hazardsymbol"), place):
        if isinstance(element, Block) and pictures:
            element, pictures = replace(element, pictures=element.pictures + pictures), ()
        yield element


def _read_list(node: DitaNode, place: _Place) -> Iterator[Element]:
    number = 0
    for entry in node.list_children("li", "sli"):
        if "stepsection" in entry.types:
            yield from _read_flow([entry], replace(place, opening=None))
            continue
        number += 1
        inner = _enter(entry, place)
        is_step = "ol" in node.types and "safety" not in node.types
        prefix = f"{number}. " if is_step else ""
        if entry.attributes.get("importance") == "optional":
            prefix += "Optional: "
        kind = BlockKind.STEP if is_step else BlockKind.ITEM
        if is_satisfiable(inner.conditions):
            opening = _EntryOpening(kind, prefix, inner.conditions)
            yield from _read_flow(
                entry.children, replace(inner, depth=place.depth + 1, opening=opening)
            )


def _read_definitions(node: DitaNode, place: _Place) -> Iterator[Element]:
    for entry in node.list_children("dlentry"):
        inner, terms = _enter(entry, place), entry.list_children("dt")
        term = ", ".join(filter(None, (read_title([each], inner.conditions) for each in terms)))
        prefix = f"{term.rstrip(':')}: " if term else ""
        opening = _EntryOpening(BlockKind.TEXT, prefix, inner.conditions, list_pictures(terms))
        inner = replace(inner, depth=place.depth + 1, opening=opening)
        elements = list(_read_flow(entry.list_children("dd"), inner))
        starts_with_term = elements and elements[0].text.startswith(prefix)
        if term and not starts_with_term and not (opening.is_used and place.label):
            tags = to_tags(inner.conditions)
            block = Block(BlockKind.TEXT, prefix.strip() if elements else term, depth=place.depth)
            yield _apply_notice(replace(block, tags=tags, pictures=opening.pictures), place)
        yield from elements


def _read_cals_table(node: DitaNode, place: _Place) -> Iterator[Element]:
    place = replace(place, opening=None)
    title = read_title(node.list_children("title"), place.conditions)
    yield from _read_flow(node.list_children("desc"), place)
    for group in node.list_children("tgroup"):
        facts = list(_read_flow([group], place))
        if title:
            opens_facts = facts and isinstance(facts[0], Block) and facts[0].kind is BlockKind.FACT
            text = f"Table: {title}" if opens_facts and len(title) < _MAX_CAPTION else title
            yield Block(BlockKind.TEXT, text, depth=place.depth, tags=to_tags(place.conditions))
        yield from facts


def _read_grid(node: DitaNode, place: _Place) -> Iterator[Block]:
    def read_cell(entry: DitaNode) -> list[Block]:
        elements = _read_flow(entry.children, _Place((), (), place.language))
        return [element for element in elements if isinstance(element, Block)]

    for block in read_table(node, place.conditions, read_cell):
        yield _apply_notice(replace(block, depth=place.depth), place)


def _read_figure(node: DitaNode, place: _Place) -> Iterator[Element]:
    """Yields a figure's pictures with its title and legend, and then any text in it."""
    title = read_title(node.list_children("title"), place.conditions)
    content = node.list_all_but("title")
    place = replace(place, opening=None)
    if not any("image" in each.types for each in iter_nodes(content)):
        yield from _read_flow([title, DitaNode(("div",), content)], place)
        return
    lists = node.list_children("ol", "ul", "sl", "dl")
    entries = [e for e in _read_flow(lists, place) if isinstance(e, Block)]
    legend = tuple(entry.text for entry in entries if entry.kind is not BlockKind.FIGURE)
    for element in _read_flow([child for child in content if child not in lists], place):
        if isinstance(element, Block) and element.kind is BlockKind.FIGURE:
            pictures = (
                replace(p, caption=title or p.caption, legend=legend) for p in element.pictures
            )
            element = replace(element, text=title or element.text, pictures=tuple(pictures))
        yield element
    if ends_sentence(title):
        yield from _read_flow([title], place)
    for entry in entries:
        if ends_sentence(entry.text):  # it says more than a name, but is no step
            is_step = entry.kind is BlockKind.STEP
            text = entry.text.partition(" ")[2] if is_step else entry.text
            yield replace(entry, kind=BlockKind.ITEM if is_step else entry.kind, text=text)


def _read_image(node: DitaNode, place: _Place) -> Iterator[Block]:
    if node.picture:
        tags = to_tags(place.conditions)
        yield Block(BlockKind.FIGURE, node.picture.caption, tags=tags, pictures=(node.picture,))


def _read_lines(node: DitaNode, place: _Place) -> Iterator[Element]:
    lines: list[list[DitaNode | str]] = [[]]
    for part in node.children:
        first, *rest = part.split("\n") if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += ([line] for line in rest)
    for line in lines:
        yield from _read_flow(line, place) if join_text(line).strip() else ()
