"""Reads a maker's table of approved answers, and chooses the rows that may ship."""

import calendar
import logging
import re
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from jumpseat.studio.spreadsheets import records
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    DRAFT_MARK,
    QUESTION,
    ColumnSpec,
    Record,
    normalize_text,
)

log = logging.getLogger(__name__)

MAX_ANSWERS = 10_000
_MAX_CHARACTERS = {QUESTION.name: 1000, ANSWER.name: 2000}
_COLUMNS = [
    QUESTION,
    ANSWER,
    ColumnSpec("reviewed", ("reviewed on", "last reviewed", "geprüft", "已审核"), required=False),
    ColumnSpec("status", ("approval status", "review status", "状态"), required=False),
    ColumnSpec("variant", ("applies to", "trim", "variante", "varianten", "车型"), required=False),
]


def _to_set(words: str) -> frozenset[str]:
    return frozenset(words.split(", "))


_APPROVED = _to_set(
    "approved, final, released, published, live, active, current, ready, done, ok, yes, y, true, "
    "signed off, freigegeben, genehmigt, aktiv, ja, 已批准, 已审核, 已发布, 是"
)
_NOT_APPROVED = re.compile(
    r"\b(?:draft|review|pending|proposed|open|new|wip|progress|tbd|todo|hold|rejected|withdrawn"
    r"|obsolete|deprecated|retired|archived|superseded|deleted|inactive|unapproved|awaiting"
    r"|not?|n|false|entwurf|prüfung|offen|abgelehnt|veraltet|nicht|nein)\b|草稿|待|未|作废|否"
)
_EVERY_VARIANT = _to_set(", all, all variants, all models, any, both, alle, 全部, 所有")
_NOT_REVIEWED = _to_set(", no, n, false, 0, nein, 否")
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_MONTHS |= {"mär": 3, "mai": 5, "okt": 10, "dez": 12}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


@dataclass(frozen=True)
class ApprovedPair:
    """A row of the maker's table: a question, its answer, and a mark such as a review date."""

    question: str
    answer: str
    reviewed: str = ""


def read_pairs(path: Path, variant: str | None = None) -> list[ApprovedPair]:
    """Returns the approved rows for `variant`, or raises with all that is wrong in the table."""
    problems: list[str] = []
    rows = _keep_approved(records.read_rows(path, _COLUMNS, problems), problems)
    rows = _keep_variant(records.keep_complete(rows, _COLUMNS, problems), variant, path, problems)
    rows = records.deduplicate(rows, QUESTION.name, ANSWER.name, problems)
    if len(rows) > MAX_ANSWERS:
        problems.append(f"{path} has {len(rows):,} answers; a bundle holds {MAX_ANSWERS:,}.")
    problems += [
        f"{row.place}: the {name} has more than {limit:,} characters. Shorten it."
        for row in rows
        for name, limit in _MAX_CHARACTERS.items()
        if len(row.cells[name]) > limit
    ]
    records.raise_problems(path, problems, rows)
    return [ApprovedPair(*(row.cells[column.name] for column in _COLUMNS[:3])) for row in rows]


def is_new_review(mark: str, earlier: str) -> bool:
    """Whether a `reviewed` cell says something new, and not the same date in another format."""
    if normalize_text(mark) in _NOT_REVIEWED:
        return False
    if _ISO_DATE.fullmatch(mark) and _ISO_DATE.fullmatch(earlier):
        return mark != earlier
    return _split_mark(mark) != _split_mark(earlier)


def _split_mark(mark: str) -> list[str]:
    """Returns a mark's words and numbers, sorted, since day and month come in either order."""
    if re.fullmatch(r"[45]\d{4}", mark):  # a date whose cell has lost its format
        mark = str(_SPREADSHEET_EPOCH + timedelta(int(mark)))
    mark = re.sub(r"[ T]0?0:00(?::00)?$|(?<=\d)(?:st|nd|rd|th)\b|[年月日]", " ", mark)
    words = re.findall(r"\d{1,9}|[^\W\d_]+", mark.casefold())
    return sorted(
        str(int(word.removeprefix("20") if len(word) == 4 else word))
        if word.isdecimal()
        else str(_MONTHS.get(word[:3], word))
        for word in words
    )


def _keep_approved(rows: list[Record], problems: list[str]) -> list[Record]:
    """An empty status counts as approved only in a table that marks no row as approved."""
    statuses = [normalize_text(row.cells["status"]) for row in rows]
    shipping = _APPROVED if _APPROVED & {*statuses} else _APPROVED | {""}
    kept = []
    for row, status in zip(rows, statuses, strict=True):
        if any(DRAFT_MARK.match(row.cells[name]) for name in _MAX_CHARACTERS):
            log.warning("Skipped %s: it is a draft.", row.place)
        elif status in shipping:
            kept.append(row)
        elif not status or _NOT_APPROVED.search(status):
            log.warning('Skipped %s: its status is "%s".', row.place, row.cells["status"])
        else:
            problems.append(
                f'{row.place} has the status "{row.cells["status"]}". Write Approved or Draft.'
            )
    return kept


def _keep_variant(
    rows: list[Record], variant: str | None, path: Path, problems: list[str]
) -> list[Record]:
    """Keeps the variant's own rows, and those for every variant that answer other questions."""
    names: dict[str, str] = {}
    own, common = [], []
    wanted = normalize_text(variant or "")
    for row in rows:
        cell = row.cells["variant"]
        if normalize_text(cell) in _EVERY_VARIANT:
            common.append(row)
            continue
        parts = re.split(r"[;|&、，]|,(?!\d)|(?<!\d)/| (?:and|or|und) ", cell)
        listed = {normalize_text(part): part.strip() for part in parts if part.strip()}
        names |= listed
        if re.search(r"\b(?:not|except|without|nicht|außer|ohne)\b|除", cell, re.IGNORECASE):
            problems.append(f'{row.place} has the variant "{cell}". List those that it is for.')
        elif wanted in listed:
            own.append(row)
    if names and wanted not in names and wanted != "none":
        problem = (
            f"no row for the variant {variant!r}" if variant else "rows for some variants only"
        )
        problems.append(
            f"{path} has {problem}. Say which to build with --variant: "
            f"{', '.join(sorted(names.values()))}, or none."
        )
    answered = {normalize_text(row.cells[QUESTION.name]) for row in own}
    return [r for r in common if normalize_text(r.cells[QUESTION.name]) not in answered] + own
