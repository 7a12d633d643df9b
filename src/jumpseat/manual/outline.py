"""Building sections from a reader's flat sequence of headings and blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from jumpseat.manual.document import Block, BlockKind, ManualSection
from jumpseat.manual.prose import apply_label, ends_sentence, parse_bare_label

TOC_TITLE = re.compile(
    r"(table of )?contents|(alphabetical )?index|inhalt(sverzeichnis)?|stichwortverzeichnis"
    r"|目录|索引",
    re.IGNORECASE,
)
_CONTINUED = re.compile(
    r" ?\((cont['’.]?d?\.?|continued|fortsetzung|\d\d?/\d\d?)\)$", re.IGNORECASE
)
_JUNK = re.compile(
    r"\(?continued\)?|(?:this )?page (?:is )?intentionally (?:left )?blank\.?", re.IGNORECASE
)
_SAMPLE_ENTRIES = 30
MAX_HEADING = 300  # characters; every block under a heading carries it


@dataclass(frozen=True)
class Heading:
    """A heading in a reader's output."""

    level: float  # a smaller level is higher in the outline
    text: str


@dataclass(frozen=True)
class SectionEnd(Heading):
    """The end of the sections of this level and below, such as a tab's. It opens no new one."""

    text: str = ""


Element = Heading | Block  # what a reader yields


def build_sections(file: str, elements: Iterable[Element]) -> list[ManualSection]:
    """Groups blocks by heading path, and drops contents lists."""
    found: list[tuple[tuple[str, ...], list[Block]]] = []
    path: list[Heading] = []
    elements = list(_join_topics(_attach_labels(elements)))
    titles = {element.text.lower() for element in elements if isinstance(element, Heading)}
    in_contents = False  # the last heading in the path is that of a contents list or an index
    for at, element in enumerate(elements):
        if isinstance(element, Heading):
            title = _CONTINUED.sub("", element.text).rstrip(": ")[:MAX_HEADING]
            # Whatever follows a contents list belongs to the manual, whatever its level.
            path = [
                each for each in path[: -1 if in_contents else None] if each.level < element.level
            ]
            in_contents = bool(TOC_TITLE.fullmatch(title)) and _lists_places(elements, at, titles)
            path += [] if isinstance(element, SectionEnd) else [Heading(element.level, title)]
            continue
        headings = tuple(dict.fromkeys(heading.text for heading in path))
        if in_contents:
            if not _is_sentence(element.text):
                continue
            headings = headings[:-1]
        if not found or found[-1][0] != headings:
            found.append((headings, []))
        found[-1][1].append(element)
    return [ManualSection(file, headings, tuple(_sort_steps(blocks))) for headings, blocks in found]


def parse_lone_label(element: Element) -> str | None:
    """Returns the label of a notice that stands alone. A heading "Warnings" is none."""
    word = parse_bare_label(element.text)
    return None if word and isinstance(element, Heading) and word.lower().endswith("s") else word


def _lists_places(elements: Sequence[Element], start: int, titles: set[str]) -> bool:
    """Whether a section names pages and headings, unlike the "Contents" of a tool kit."""
    following = elements[start + 1 : start + 1 + _SAMPLE_ENTRIES]
    entries = [each.text for each in takewhile(lambda each: isinstance(each, Block), following)]
    places = sum(
        text.rstrip(".")[-1:].isdigit() or text.lstrip("0123456789. ").lower() in titles
        for text in entries
    )
    return 5 * places >= len(entries)


def _sort_steps(blocks: list[Block]) -> Iterator[Block]:
    """Sorts steps whose numbers each occur once. Around a picture, they come in any order."""
    for listed, run in groupby(
        blocks, key=lambda block: block.kind is BlockKind.STEP or block.depth > 0
    ):
        entries: list[tuple[int, list[Block]]] = []
        for block in run:
            is_step = listed and block.kind is BlockKind.STEP and not block.depth
            if is_step or not entries:
                entries.append((int(block.text.partition(".")[0][:9]) if is_step else 0, []))
            entries[-1][1].append(block)
        if sorted(number for number, _ in entries) == list(range(1, len(entries) + 1)):
            entries.sort(key=lambda entry: entry[0])
        yield from (block for _, entry in entries for block in entry)


def _is_sentence(text: str) -> bool:
    return ends_sentence(text) and len(text) > 20 and not text.rstrip(".")[-1:].isdigit()


def _attach_labels(elements: Iterable[Element]) -> Iterator[Element]:
    """Applies a "Warning" on a line of its own to the next paragraph, or to the list after it."""
    label: str | None = None
    previous: Block | None = None  # the last block under the label
    for element in elements:
        says_nothing = not any(map(str.isalnum, element.text)) or _JUNK.fullmatch(element.text)
        if says_nothing and not isinstance(element, SectionEnd):
            continue
        if isinstance(element, Block) and TOC_TITLE.fullmatch(element.text):
            continue
        if word := parse_lone_label(element):
            label, previous = word, None
        elif isinstance(element, Block) and label and _governs(previous, element):
            previous = element
            yield apply_label(label, element)
        else:
            label = None
            yield element


def _join_topics(elements: Iterable[Element]) -> Iterator[Element]:
    """Joins a notice's title, such as "Warning: Hot parts", to the paragraph under it."""
    topic: Block | None = None
    for element in elements:
        if (
            topic
            and isinstance(element, Block)
            and element.kind in (BlockKind.TEXT, BlockKind.ITEM, topic.kind)
        ):
            words = element.text.partition(": ")[2] if element.kind is topic.kind else element.text
            pictures = topic.pictures + element.pictures
            yield replace(topic, text=f"{topic.text}. {words}", pictures=pictures)
            topic = None
            continue
        if topic:
            yield topic
        topic = element if isinstance(element, Block) and _is_topic(element) else None
        if not topic:
            yield element
    if topic:
        yield topic


def _is_topic(block: Block) -> bool:
    short = block.text.count(" ") < 7 and len(block.text) < 60
    return (
        block.kind in (BlockKind.WARNING, BlockKind.NOTE)
        and short
        and not ends_sentence(block.text)
    )


def _governs(previous: Block | None, block: Block) -> bool:
    if previous is None:
        return True
    return block.kind is BlockKind.ITEM and (
        previous.kind is BlockKind.ITEM or previous.text.endswith(":")
    )
