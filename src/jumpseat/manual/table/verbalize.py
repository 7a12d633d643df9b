"""Verbalizing one table row, so that it sounds natural aloud and each value keeps its header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.prose import FOOTNOTE_MARK, end_with_stop, ends_sentence, split_footnote_mark
from jumpseat.manual.table.cell import TableRow, is_measure, nonempty_cells
from jumpseat.manual.table.english import HeaderAndValue, make_sentence
from jumpseat.manual.table.headers import GENERIC_HEADER, HEADER_WITH_UNIT, UNIT, UNIT_HEADER
from jumpseat.text.sentences import split_sentences

_MAX_LISTING_WORDS = 45  # a longer list of figures is read in pairs, as front and rear are
MAX_FACT_WORDS = 68  # since a fact is quoted whole
_MANY_COLUMNS = 10
_NUMBER = re.compile(r"[-+−±]?\d[\d.,/ –-]*")
_FIGURE_WITH_ASIDE = re.compile(r"(?:^|(?<=, ))\d[\d.,]*(?= \([A-Z])")  # 1480 (GL), 1465 (GT)
_INTERVAL = re.compile(rf"({FOOTNOTE_MARK})? ?(([\d.]+)K ?/ ?(\d+)M)")
_BLANK = re.compile(r"[-–—_ ]*|or")  # "or" stood between two icons
_NEEDS_CONTEXT = re.compile(
    r"(?:Doing so|This|It|Otherwise|However|But|Then|Contact|If (?:not|so|you don))\b"
)
_TICKS = frozenset("•●✓✔√■")
_SPOKEN_MARKS = dict.fromkeys(_TICKS, "yes") | dict.fromkeys("✗✘❌", "no")


@dataclass(frozen=True)
class TableFact(Block):
    """A block made from a table row."""

    english: str = ""  # replaces the text, if the manual turns out to be in English
    columns: tuple[str, ...] = ()  # the names of those with a value, when others have none


def verbalize_row(
    context: list[str], headers: Sequence[str], row: TableRow, labels: int, page: int | None
) -> Iterator[TableFact]:
    """Yields the facts of a row, whose first `labels` cells name it.

    `context` is the table's title and the row's group.
    """
    names = [
        c.text.rstrip(":") for c in nonempty_cells(row[:labels]) if not _BLANK.fullmatch(c.text)
    ]
    context = list(dict.fromkeys(part.rstrip(":") for part in context if part))
    pairs = list(_pair_values(headers[labels:], row[labels:], row[:labels]))
    if not pairs and len(row) > labels and len(" ".join(names).split()) < 4:
        return  # a blank in a form, or an unused position
    named = tuple(header for header, _ in pairs if header)
    columns = named if len(named) == len(pairs) < len({*row[labels:]}) else ()
    crossed = any(_SPOKEN_MARKS.get(text) == "no" for _, text in pairs)
    ticked = [header for header, text in pairs if header and text in _TICKS and not crossed]
    pairs = [(h, _SPOKEN_MARKS.get(text, text)) for h, text in pairs if h not in ticked]
    context, names, pairs = _attach_units(context, names, pairs)
    titled = list(names)
    if names and row[0].lines and _needs_header(headers[0], names[0]):
        header, name = _move_unit(headers[0], names[0])
        pause = " " in header and header[-1] != "." and name[:2].isalpha()
        titled[0] = _label_value(header, name, ", " if pause else " ")
    english = "" if ticked else make_sentence(context, titled, pairs)
    subject = ", ".join(dict.fromkeys(name for name in (*context, *titled) if name))
    # A long schedule that states its interval only repeats it in the ticks.
    ticks = [", ".join(ticked)] if ticked and not (pairs and len(row) > _MANY_COLUMNS) else []
    texts = [*_make_statements(subject, pairs), *(_join_statement(subject, text) for text in ticks)]
    for text in texts or [end_with_stop(subject)]:
        yield TableFact(
            BlockKind.FACT, text, page, english="" if texts[1:] else english, columns=columns
        )


def _needs_header(header: str, name: str) -> bool:
    """Whether a row's name needs its header in front, as "12" needs "Fuse"."""
    if not header or GENERIC_HEADER.fullmatch(header) or header.endswith(("...", "…")):
        return False
    return len(name) <= 60 and not name.endswith(".") and header.lower() not in name.lower()


def _pair_values(
    headers: Sequence[str], row: TableRow, label: TableRow
) -> Iterator[HeaderAndValue]:
    """Yields each value with the headers of the columns that it covers, and their footnote mark."""
    units = [c for h, c in zip(headers, row, strict=True) if UNIT_HEADER.fullmatch(h)][:1]
    unit = units[0].text if units and not _BLANK.fullmatch(units[0].text) else ""
    for cell, places in groupby(zip(row, headers, strict=True), key=lambda place: place[0]):
        names = list(dict.fromkeys(header for _, header in places))
        if cell not in label and cell not in units and not _BLANK.fullmatch(cell.text):
            covers_all = len(names) > 1 and len({*row} - {*units}) == 1
            header, mark = split_footnote_mark(
                "" if covers_all else " and ".join(filter(None, names))
            )
            yield header, f"{cell.text} {unit}".strip() + mark * (cell.text not in _TICKS)


def _attach_units(
    context: list[str], names: list[str], pairs: list[HeaderAndValue]
) -> tuple[list[str], list[str], list[HeaderAndValue]]:
    """Moves units to their numbers, and joins one measure that two columns give in two units."""
    moved: list[HeaderAndValue] = []
    for header, text in pairs:
        name, value = _move_unit(header, text)
        twins = moved and header and len(pairs) > 1 and moved[-1][0] == name
        if (
            twins
            and _get_unit(moved[-1][1]) != _get_unit(value)
            and _get_unit(value)
            and _get_unit(moved[-1][1])
        ):
            moved[-1] = name, f"{moved[-1][1]} ({value})"
        else:
            moved.append((name, value))
    parts = [*context, *names]
    for index, part in reversed(list(enumerate(parts))):  # "Length (mm)" as the name of a row
        if HEADER_WITH_UNIT.fullmatch(part) and moved:
            measured = [_move_unit(part, value) for _, value in moved]
            if all(name != part for name, _ in measured):
                parts[index] = measured[0][0]
                moved = [(h, v) for (h, _), (_, v) in zip(moved, measured, strict=True)]
    return parts[: len(context)], parts[len(context) :], moved


def _get_unit(value: str) -> str:
    unit = value.rpartition(" ")[2]
    return unit if value[:1].isdigit() and UNIT.fullmatch(unit) else ""


def _move_unit(header: str, value: str) -> HeaderAndValue:
    """Moves the header's unit to the value. The header comes back empty if it adds nothing."""
    name, unit = header.rstrip(".…") if header.endswith(("...", "…")) else header, ""
    text, mark = split_footnote_mark(value)
    if (interval := _INTERVAL.fullmatch(text)) and "km" in header.lower():
        mark, short, thousands, months = interval.groups("")
        whole, _, part = thousands.partition(".")
        return "", f"every {whole},{part:0<3} km or {months} months ({short}){mark}"
    if UNIT.fullmatch(header):
        name, unit = "", header
    elif match := HEADER_WITH_UNIT.fullmatch(header):
        name, unit = match.groups()
    if unit and _NUMBER.fullmatch(text):
        text = f"{text} {unit}"
    elif unit and not any(map(UNIT.fullmatch, re.findall(r"[^\d\s(),*]+", text))):
        text, count = _FIGURE_WITH_ASIDE.subn(lambda figure: f"{figure[0]} {unit}", text)
        name = name if count else header
    said = text.lower().startswith((f"{name.lower()} ", "every "))
    return "" if said or GENERIC_HEADER.fullmatch(name) else name, text + mark


def _label_value(name: str, text: str, glue: str = ": ") -> str:
    if text.lstrip("-−+")[:1].isdigit() and name[-1:].isalpha():
        glue = " "
    return f"{name}{glue}{text}" if name else text


def _make_statements(subject: str, pairs: Sequence[HeaderAndValue]) -> list[str]:
    """Words what a row says about its subject, split into facts that a listener can follow."""
    if len(pairs) > 4 and all(h and text.isalpha() and len(text) < 3 for h, text in pairs):
        codes = dict.fromkeys(text for _, text in pairs)  # a schedule of I and R
        listing = "; ".join(f"{c}: {', '.join(h for h, t in pairs if t == c)}" for c in codes)
        return [_join_statement(subject, listing)]
    if pairs and _is_prose(pairs[-1][1]):  # short cells before the prose tell which case it is
        cases = list(takewhile(lambda pair: _is_case(*pair, alone=not subject), pairs[:-1]))
        subject = ", ".join(
            filter(
                None, [subject, *(_label_value(*case, " " if subject else ", ") for case in cases)]
            )
        )
        pairs = pairs[len(cases) :]
    if len(pairs) > 2 or all(header.count(" ") < 2 for header, _ in pairs):
        alike = groupby(pairs, key=lambda pair: pair[1])
        pairs = [(" and ".join(h for h, _ in run if h), text) for text, run in alike]
    values = [_label_value(*pair) for pair in pairs]
    figures = all(header and is_measure(text) for header, text in pairs)
    if figures and len(" ".join(values).split()) > _MAX_LISTING_WORDS:
        return [
            _join_statement(subject, _join_values(values[at : at + 2]))
            for at in range(0, len(values), 2)
        ]
    room = max(MAX_FACT_WORDS - len(subject.split()), len(subject.split()))
    parts: list[list[str]] = []
    for header, text in pairs:
        # Each part of a long cell names its column again.
        for part in _pack_sentences(split_sentences(text), room - len(header.split())):
            value = _label_value(header, part)
            if not parts or len(" ".join([*parts[-1], value]).split()) > room:
                parts.append([])
            parts[-1].append(value)
    return [_join_statement(subject, _join_values(part)) for part in parts]


def _is_case(header: str, text: str, alone: bool) -> bool:
    return len(text.split()) < 15 if alone else bool(header) and len(text.split()) < 4


def _is_prose(text: str) -> bool:
    return ends_sentence(text) and len(text.split()) > 3


def _pack_sentences(parts: list[str], room: int) -> Iterator[str]:
    """Yields runs of sentences of up to `room` words.

    If a run would start with a sentence that depends on the one before, that one is repeated.
    """
    pending: list[str] = []
    for part in parts:
        if pending and len(" ".join([*pending, part]).split()) > room:
            yield " ".join(pending)
            needs_context = (
                _NEEDS_CONTEXT.match(part) and len(f"{pending[-1]} {part}".split()) <= room
            )
            pending = pending[-1:] if needs_context else []
        pending.append(part)
    yield " ".join(pending)


def _join_statement(subject: str, predicate: str) -> str:
    has_colon = ": " in predicate[:40].partition(". ")[0]
    glue = " " if ends_sentence(subject) else ", " if has_colon else ": "
    return end_with_stop(glue.join(filter(None, (subject, predicate))))


def _join_values(values: Sequence[str]) -> str:
    plain = not any(", " in value or ": " in value for value in values)
    comma = ", " if plain else "; "
    ends = (" " if ends_sentence(value) else comma for value in values)
    return "".join(value + end for value, end in zip(values, ends, strict=True)).rstrip(",; ")
