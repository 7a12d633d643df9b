"""Telling a figure's legend from a procedure, and moving its entries into the picture."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.legends import opens_with_verb
from jumpseat.manual.outline import Element
from jumpseat.manual.prose import STEP, ends_sentence
from jumpseat.manual.table import TableCell, TableRow
from jumpseat.manual.table.cell import nonempty_cells
from jumpseat.manual.table.headers import FUSE_HEADER, KEY_HEADER

_ENTRY = re.compile(r"\(?(\d{1,2}|[A-Z])(?:[.):]| ?[-–—=] | )\s*(?=[^\W\d_]|\d+ ?\w)|([①-⑳❶-❿]) ?")
_MAX_NAME_WORDS = 9
_MAX_DISTANCE = 2  # blocks between a legend and its figure
_OBJECT = r"(?:the|an?|your|all|any|both|each|it|them|that|Sie)\b"
_OPENING_VERB = re.compile(rf"(?:^|[.!:] )([A-Z][a-z]+) {_OBJECT}")
_TAKES_OBJECT = re.compile(
    rf"(?i:\S+ (?:(?:up|down|off|on|out|in|and \w+) )?){_OBJECT}(?! [A-Z]\b)"
)


def extract_legends(elements: list[Element]) -> list[Element]:
    """Gives each numbered list of names to the figure beside it."""
    elements = [part for element in elements for part in _split_row(element)]
    verbs = {word for element in elements for word in _OPENING_VERB.findall(element.text)}
    found = list(elements)
    gone: set[int] = set()
    for run in _iter_numbered_runs(elements):
        entries = {index: entry for index in run if (entry := _parse_entry(elements[index]))}
        at = _find_figure(elements, run)
        names = [name for _, name in entries.values()]
        if at is None or not isinstance(figure := found[at], Block) or not _are_names(names, verbs):
            continue
        ordered = sorted(entries.values(), key=lambda entry: entry[0].zfill(2))
        legend = tuple(f"{key}. {name.rstrip('.')}" for key, name in ordered)
        picture, *symbols = figure.pictures
        for index, (_, name) in entries.items():
            if isinstance(block := elements[index], Block):
                if _describes(name):  # it tells more than a name, so it may answer a question
                    found[index] = replace(block, kind=BlockKind.ITEM, text=name)
                else:
                    symbols += block.pictures
                    gone.add(index)
        picture = replace(picture, legend=picture.legend + legend)
        found[at] = replace(figure, pictures=(picture, *symbols))
    return [element for index, element in enumerate(found) if index not in gone]


def is_order(text: str) -> bool:
    """Whether a list entry tells the reader to do something."""
    return opens_with_verb(text) or bool(_TAKES_OBJECT.match(text))


def _split_row(element: Element) -> list[Element]:
    """Splits "1. Buckle 2. Tongue", as a legend is printed in one line."""
    parts = re.split(r"[,;]? (?=\d\d?[.)] [A-Z])", element.text)
    if not (isinstance(element, Block) and parts[1:] and (first := STEP.match(parts[0]))):
        return [element]
    counts = all(re.match(rf"{n}[.)] ", p) for n, p in enumerate(parts, int(first[1] or first[2])))
    if not counts or len(element.text) > 30 * len(parts):
        return [element]
    rest = (replace(element, text=part, pictures=()) for part in parts[1:])
    return [replace(element, text=parts[0]), *rest]


def read_legend_table(rows: list[TableRow]) -> list[Block]:
    """Returns the entries of a table, if it only pairs the numbers from 1 with names."""
    entries: dict[int, TableCell] = {}
    for y, row in enumerate(rows):
        cells = nonempty_cells(row)
        if len(cells) % 2 == 0 and all(cell.text.strip(".()").isdecimal() for cell in cells[::2]):
            pairs = zip(cells[::2], cells[1::2], strict=True)
            entries |= {int(key.text.strip(".()")): name for key, name in pairs}
        elif (
            y
            or not (cells and KEY_HEADER.fullmatch(cells[0].text))
            or any(FUSE_HEADER.fullmatch(c.text) for c in cells)
        ):
            return []
    names = [cell.text for cell in entries.values()]
    if sorted(entries) != list(range(1, len(names) + 1)) or not _are_names(names, set()):
        return []
    if any(name[0].isdigit() for name in names) or any(c.pictures for row in rows for c in row):
        return []
    return [Block(BlockKind.TEXT, f"{n}. {c.text}", c.page) for n, c in sorted(entries.items())]


def _parse_entry(element: Element) -> tuple[str, str] | None:
    """Returns the number or letter of a list entry, and its text."""
    if not isinstance(element, Block) or not (match := _ENTRY.match(element.text)):
        return None
    name = element.text[match.end() :]
    key = match[1] or str(int(unicodedata.numeric(match[2])))
    return key, name.rstrip(".") if element.kind is BlockKind.FACT else name


def _is_figure(element: Element) -> bool:
    return isinstance(element, Block) and element.kind is BlockKind.FIGURE


def _iter_numbered_runs(elements: list[Element]) -> Iterator[list[int]]:
    """Yields the indices of each run of entries that counts from 1 or A, with few gaps."""
    run: list[int] = []
    keys: list[int] = []
    for index, element in enumerate([*elements, None]):
        if isinstance(element, Block) and element.kind in (BlockKind.FIGURE, BlockKind.NOTE):
            continue
        entry = _parse_entry(element) if element else None
        key = (int(entry[0]) if entry[0].isdigit() else ord(entry[0]) - 64) if entry else 0
        if not entry or key in keys:
            if len(keys) > 1 and min(keys) == 1 and max(keys) < 1.3 * len(keys):
                yield run
            run, keys = [], []
        if entry:
            run.append(index)
            keys.append(key)


def _find_figure(elements: list[Element], run: list[int]) -> int | None:
    """Returns the nearest figure under the same heading. Steps have one each, and a legend not."""
    if inside := [at for at in range(run[0], run[-1]) if _is_figure(elements[at])]:
        return None if inside[1:] else inside[0]
    for start, step in ((run[0], -1), (run[-1], 1)):
        for at in range(start + step, start + step * (_MAX_DISTANCE + 2), step):
            if not 0 <= at < len(elements) or not isinstance(elements[at], Block):
                break
            if _is_figure(elements[at]):
                return at
    return None


def _describes(text: str) -> bool:
    return bool(re.search(r"(?:: |：| [-–—] )\S+(?: \S+){3}", text))


def _are_names(texts: list[str], verbs: set[str]) -> bool:
    """Whether the entries name things. `verbs` are words that open orders in this manual."""
    names = [re.split(r": |：| [-–—] ", text)[0] if _describes(text) else text for text in texts]
    names = [re.sub(r" ?\(.*?\)", "", name) for name in names]
    verbal = sum(
        is_order(name) or name.partition(" ")[0] in verbs
        for name in names
        if not name.isascii() or " " in name
    )
    sentences = sum(
        len(name.split()) > (3 if ends_sentence(name) else _MAX_NAME_WORDS)
        or name.endswith("。")
        or bool(_TAKES_OBJECT.match(name))
        for name in names
    )
    # A few names open with what may be a verb, as "Release lever" does.
    return 4 * sentences < len(names) and 2 * verbal < len(names)
