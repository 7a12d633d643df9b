"""Telling a figure's legend from a procedure, and moving its entries into the picture."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element
from jumpseat.manual.prose import ends_sentence

_ENTRY = re.compile(r"\(?(\d{1,2}|[A-Z])(?:[.):]| ?[-–—=] | )\s*(?=[^\W\d_]|\d+ ?\w)|([①-⑳❶-❿]) ?")
_MAX_NAME_WORDS = 9
_MAX_DISTANCE = 2  # blocks between a legend and its figure
_OBJECT = r"(?:the|an?|your|all|any|both|each|it|them|that|Sie)\b"
_OPENING_VERB = re.compile(rf"(?:^|[.!:] )([A-Z][a-z]+) {_OBJECT}")
# An order has an object or a particle, or ends in a German infinitive.
_ORDER = re.compile(
    rf"(?i:\S+ (?:(?:up|down|off|on|out|in|and \w+) )?){_OBJECT}(?! [A-Z]\b)"
    r"|(?i:do not|don't|never|always|make sure|remove|install|insert|press|pull|push|turn|open"
    r"|close|loosen|tighten|unscrew|connect|disconnect|replace|refit|wait|select"
    r"|switch o(?:n|ff)|put)\b"
    r"|.* [a-zäöü]+(?:en|eln|ern)\.?$|[请将把按打关拉推拧拆取松插断检]"
)


def extract_legends(elements: list[Element]) -> list[Element]:
    """Gives each numbered list of names to the figure beside it."""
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
        if element and _is_figure(element):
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
    orders = sum(bool(_ORDER.match(name)) for name in names)
    verbal = sum(name.partition(" ")[0] in verbs for name in names)  # "Release lever" is a name
    wordy = sum(
        len(name.split()) > (3 if ends_sentence(name) else _MAX_NAME_WORDS) or name.endswith("。")
        for name in names
    )
    return 4 * (orders + wordy) < len(names) and 3 * verbal < 2 * len(names)
