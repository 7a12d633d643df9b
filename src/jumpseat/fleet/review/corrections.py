"""Corrections: answers that reviewers write, each with the questions that it is for.

Once saved, the questions are the maker's own text, so a wipe does not erase them.
"""

import time
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.errors import JumpseatError
from jumpseat.fleet.review import queue
from jumpseat.fleet.review.flagged_questions import hash_question
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import AnyRow, corrections, releases, verdicts
from jumpseat.text.length import spoken_words

MAX_QUESTIONS = 20
_MAX_QUESTION_CHARACTERS, _MAX_ANSWER_CHARACTERS = (
    1000,
    2000,
)  # characters, as in a table of approved answers


def list_all(db: Connection) -> list[AnyRow]:
    """Returns all corrections, the latest first. A withdrawn one has no questions."""
    return list(db.execute(select(corrections).order_by(corrections.c.time.desc())))


def find(db: Connection, number: int) -> AnyRow:
    row = db.execute(select(corrections).filter_by(id=number)).first()
    if not row or not row.questions:
        raise JumpseatError(f"There is no correction {number}. It may have been withdrawn.")
    return row


def to_pairs(rows: Iterable[AnyRow]) -> dict[str, str]:
    """Maps each question of these corrections to its answer."""
    return {question: row.answer for row in rows for question in row.questions}


def list_missing_from(db: Connection, base: AnyRow) -> list[AnyRow]:
    """Returns the corrections that the release `base` lacks."""
    later = select(releases.c.version).where(releases.c.published > base.published)
    lacking = corrections.c.release.is_(None) | corrections.c.release.in_(later)
    return list(db.execute(select(corrections).where(lacking).order_by(corrections.c.id)))


def save(
    db: Connection,
    number: int | None,
    questions: Iterable[str],
    answer: str,
    resolved_keys: Collection[str],
    by: str,
) -> int:
    """Adds a correction, or changes the one with this `number`. Returns its number.

    Its own questions, and those in `resolved_keys`, are marked as corrected in the review queue.
    """
    by_key: dict[str, str] = {}
    for line in filter(None, map(_to_one_line, questions)):
        by_key.setdefault(hash_question(line), line)
    lines, answer = [*by_key.values()], _to_one_line(answer)
    _validate(lines, answer)
    for other in list_all(db):
        if other.id != number and (taken := by_key.keys() & map(hash_question, other.questions)):
            raise JumpseatError(
                f"“{by_key[min(taken)]}” already has an answer, in correction {other.id}. "
                "Change that one, or remove the question here."
            )
    row = {"questions": lines, "answer": answer, "release": None, "by": by, "time": time.time()}
    if number is None:
        adding = corrections.insert().returning(corrections.c.id)
        number = db.execute(adding, row | {"retired": []}).scalar_one()
    else:
        old = find(db, number)
        retired = sorted({*old.retired, *old.questions} - {*lines})
        db.execute(corrections.update().filter_by(id=number), row | {"retired": retired})
    queue.record_verdicts(db, {*resolved_keys, *by_key}, number)
    log_action(db, by, "correct", number, {"questions": len(lines)})
    return number


def withdraw(db: Connection, number: int, by: str) -> None:
    """Withdraws a correction: its questions reopen, and the next release drops its answer."""
    old = find(db, number)
    db.execute(verdicts.delete().filter_by(correction=number))
    row = {"questions": [], "retired": sorted({*old.retired, *old.questions}), "release": None}
    db.execute(corrections.update().filter_by(id=number), row | {"by": by, "time": time.time()})
    log_action(db, by, "withdraw", number, {})


def mark_released(db: Connection, built: Iterable[AnyRow], version: str) -> None:
    """Records that `version` has these corrections. One edited during the build stays pending."""
    for row in built:
        unchanged = corrections.update().filter_by(id=row.id, time=row.time, release=None)
        db.execute(unchanged.values(release=version))


def _to_one_line(text: str) -> str:
    return " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())


def _validate(questions: list[str], answer: str) -> None:
    if not 0 < len(questions) <= MAX_QUESTIONS:
        raise JumpseatError(f"Give 1 to {MAX_QUESTIONS} questions, one on each line.")
    if max(map(len, questions)) > _MAX_QUESTION_CHARACTERS:
        raise JumpseatError(
            f"A question has over {_MAX_QUESTION_CHARACTERS:,} characters. Shorten it."
        )
    if not any(map(str.isalnum, answer)):
        raise JumpseatError("Write the answer that the guide should give.")
    if spoken_words(answer) > MAX_ANSWER_WORDS or len(answer) > _MAX_ANSWER_CHARACTERS:
        raise JumpseatError(
            f"The answer is too long to listen to. Shorten it to {MAX_ANSWER_WORDS} words."
        )
