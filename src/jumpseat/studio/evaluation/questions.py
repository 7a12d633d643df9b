"""Reads an evaluation set: a maker's questions, each with what its answer must contain."""

import json
import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import validate_question
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    ColumnSpec,
    Record,
    normalize_text,
    read_records,
)

log = logging.getLogger(__name__)

_COLUMNS = (
    QUESTION,
    ColumnSpec("facts", ("expected facts", "required facts", "must contain", "fakten"), False),
    ColumnSpec("keywords", ("expected keywords", "stichwörter", "关键词"), False),
    replace(
        ANSWER,
        synonyms=(
            *("expected answer", "expected", "correct answer", "right answer", "reference answer"),
            *("reference", "ground truth", "gold answer", "erwartete antwort", *ANSWER.synonyms),
        ),
        required=False,
    ),
    ColumnSpec("kind", ("category",), False),
)
_NO_ANSWER = {
    *("", "n a", "none", "no answer", "unanswerable", "decline", "declined"),
    *("not in manual", "not in the manual", "keine antwort", "无答案"),
}


@dataclass(frozen=True)
class EvalQuestion:
    """A question to evaluate on, and what makes an answer to it right.

    The first of `facts`, `keywords` and `expected` that is set decides. With none of them, the
    question is unanswerable and must be declined.
    """

    text: str
    kind: str = ""
    facts: tuple[tuple[str, ...], ...] = ()  # each in any one of its forms
    keywords: tuple[tuple[str, ...], ...] = ()  # the same, but they may stand inside a word
    expected: str = ""

    @property
    def answerable(self) -> bool:
        return bool(self.facts or self.keywords or self.expected)


def read_questions(path: Path) -> list[EvalQuestion]:
    rows = read_records(path, _COLUMNS)
    if not any(row.cells[name] for row in rows for name in ("facts", "keywords", "answer")):
        log.warning(
            'No row of %s has "facts", "keywords" or an "answer", so all count as unanswerable.',
            path,
        )
    return [_parse_question(row) for row in rows]


def _parse_question(row: Record) -> EvalQuestion:
    try:
        text = validate_question(row.cells["question"])
    except JumpseatError as error:
        raise JumpseatError(f"{row.place}: {error}") from error
    expected, kind = row.cells["answer"], normalize_text(row.cells["kind"])
    if normalize_text(expected) in _NO_ANSWER or row.cells["facts"] == "[]":
        expected = ""
    facts, keywords = _parse_facts(row, "facts"), _parse_facts(row, "keywords")
    given = {"facts": facts, "keywords": keywords, "answer": expected}
    default_kind = next(filter(given.get, given), "unanswerable")
    return EvalQuestion(text, kind or default_kind, facts, keywords, expected)


def _parse_facts(row: Record, column: str) -> tuple[tuple[str, ...], ...]:
    """Parses a cell that holds a JSON list, or text such as "30 psi | 2.1 bar; cold"."""
    cell = row.cells[column]
    if not cell.startswith("["):
        if normalize_text(cell) in _NO_ANSWER:
            return ()
        entries = re.split("[;；，、]|, ", cell)
        forms = (tuple(filter(None, map(str.strip, entry.split("|")))) for entry in entries)
        return tuple(filter(None, forms))
    try:
        listed = json.loads(cell, parse_int=str, parse_float=str)
        found = tuple(tuple(entry) if isinstance(entry, list) else (entry,) for entry in listed)
        if not all(isinstance(form, str) and form.strip() for forms in found for form in forms):
            raise ValueError(cell)
    except (ValueError, RecursionError) as error:
        raise JumpseatError(
            f"{row.place} has {column} that are no list of texts. Write them as "
            '[["30 psi", "2.1 bar"], ["cold"]], or as: 30 psi | 2.1 bar; cold'
        ) from error
    return found
