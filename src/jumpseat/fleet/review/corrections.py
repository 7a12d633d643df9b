"""Corrections: answers that reviewers write, each with the questions that it is for.

Every text that a correction has had is kept. A saved text is proposed, and becomes the one that
releases get when a second person approves it. Until then the earlier approved text stays live.
Nothing here records what has shipped: `contents` reads that from the releases.

Once saved, the questions are the maker's own text, so a wipe does not erase them.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from sqlalchemy import Connection, func, select

from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.errors import JumpseatError
from jumpseat.fleet import staleness
from jumpseat.fleet.auth.roles import needs_second_person
from jumpseat.fleet.review import dismissals
from jumpseat.fleet.review.flagged_questions import hash_question
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import correction_texts, corrections
from jumpseat.text.length import spoken_words

MAX_QUESTIONS = 20
_MAX_QUESTION_CHARACTERS, _MAX_ANSWER_CHARACTERS = 1000, 2000  # as in a table of approved answers
LIVE_ACTIONS = ("approve", "withdraw", "hold")  # in the log, those that change the next release
_ACTIONS = ("correct", "discard-change", *LIVE_ACTIONS)
_RECOVERED_PLACE = 1


class TextState(StrEnum):
    """Where one text of a correction stands."""

    PROPOSED = "proposed"
    APPROVED = "approved"
    DISCARDED = "discarded"
    IMPORTED = "imported"  # all the questions that it had before every text was kept


@dataclass(frozen=True)
class CorrectionText:
    """One saved form of a correction. A withdrawal is an approved text with no questions."""

    place: int
    questions: dict[str, str]  # by `hash_question`
    answer: str
    state: str
    by: str
    time: float
    approved_by: str | None

    @property
    def answers(self) -> dict[str, str]:
        return dict.fromkeys(self.questions, self.answer)


@dataclass(frozen=True)
class Correction:
    """A correction with its history."""

    number: int
    product: str
    held: str | None  # why it must be approved again before a release gets it
    texts: tuple[CorrectionText, ...]  # the earliest first

    @property
    def latest(self) -> CorrectionText:
        """The text that reviewers work on, approved or not."""
        return [t for t in self.texts if t.state in (TextState.PROPOSED, TextState.APPROVED)][-1]

    @property
    def approved(self) -> CorrectionText | None:
        return next((t for t in reversed(self.texts) if t.state == TextState.APPROVED), None)

    @property
    def live(self) -> CorrectionText | None:
        """The text that the next release gets, if any."""
        return None if self.held or self.is_withdrawn else self.approved

    @property
    def is_withdrawn(self) -> bool:
        return not self.latest.questions

    @property
    def is_proposed(self) -> bool:
        return self.latest.state == TextState.PROPOSED

    @property
    def title(self) -> str:
        """Its first question, or if it is withdrawn the one that it last had."""
        texts = (self.latest, *reversed(self.texts))
        return next((question for text in texts for question in text.questions.values()), "")

    @property
    def releasable(self) -> set[tuple[str, str]]:
        """Each question's key and answer that it may ever have put in a release."""
        states = (TextState.APPROVED, TextState.IMPORTED)
        return {pair for t in self.texts if t.state in states for pair in t.answers.items()}


def list_all(db: Connection, product: str) -> list[Correction]:
    """Returns the product's corrections, withdrawn ones too, the earliest first."""
    return _read(db, product=product)


def find(db: Connection, number: int) -> Correction:
    if found := _read(db, id=number):
        return found[0]
    raise JumpseatError(f"There is no correction {number}.")


def find_rival(
    db: Connection, product: str, number: int | None, questions: Iterable[str]
) -> Correction | None:
    """Returns the correction that a stale form would replace: its own, or one for its questions."""
    if number and not (own := find(db, number)).is_withdrawn:
        return own
    keys = set(map(hash_question, questions))
    return next((c for c in list_all(db, product) if keys & c.latest.questions.keys()), None)


def to_pairs(listed: Iterable[Correction]) -> dict[str, str]:
    """Maps each question of the live corrections to its answer."""
    texts = filter(None, (correction.live for correction in listed))
    return {question: text.answer for text in texts for question in text.questions.values()}


def save(
    db: Connection,
    product: str,
    number: int | None,
    questions: Iterable[str],
    answer: str,
    by: str,
    seen: int | None = None,
    is_override: bool = False,
) -> Correction:
    """Proposes a new correction, or a new text for `number`. A sole user approves it too."""
    keyed: dict[str, str] = {}
    for line in filter(None, map(_to_one_line, questions)):
        keyed.setdefault(hash_question(line), line)
    answer, old = _to_one_line(answer), _find_unchanged(db, number, seen) if number else None
    others = [other for other in list_all(db, product) if other.number != number]
    related = (o.number for o in others if any(keyed.keys() & t.questions.keys() for t in o.texts))
    if not old:
        staleness.require_unchanged(db, seen, _ACTIONS, "correction", related)
    _validate([*keyed.values()], answer)
    _require_unanswered(keyed, others)
    if old and not is_override and (old.latest.questions, old.latest.answer) == (keyed, answer):
        raise JumpseatError("The answer and its questions are as they were. Change one of them.")
    if number is None:
        adding = corrections.insert().returning(corrections.c.id)
        number = db.execute(adding, {"product": product}).scalar_one()
    _add_text(db, number, keyed, answer, by, None)
    change = log_action(db, by, "correct", number, {"questions": len(keyed)})
    _reopen_changed(db, old, find(db, number), change)
    if not needs_second_person(db):
        approve(db, number, by)
    return find(db, number)


def approve(db: Connection, number: int, by: str, seen: int | None = None) -> None:
    """Makes the latest text live: a proposed one, or one that a new edition has held."""
    correction = _find_unchanged(db, number, seen)
    text = correction.latest
    if not (correction.is_proposed or correction.held):
        raise JumpseatError(f"Correction {number} is approved already.")
    if by == text.by and needs_second_person(db):
        raise JumpseatError(f"You wrote correction {number}, so someone else must approve it.")
    for other in list_all(db, correction.product):
        theirs = other.approved.questions if other.approved and other.number != number else {}
        if taken := text.questions.keys() & theirs.keys():
            raise JumpseatError(
                f"“{theirs[min(taken)]}” is still in the approved text of correction "
                f"{other.number}. First approve a change that takes it out there."
            )
    approving = correction_texts.update().filter_by(correction=number, place=text.place)
    db.execute(approving, {"state": TextState.APPROVED, "approved_by": by})
    db.execute(corrections.update().filter_by(id=number), {"held": None})
    log_action(db, by, "approve", number, {"author": text.by})


def discard_change(db: Connection, number: int, by: str, seen: int | None = None) -> None:
    """Turns down what was proposed since the approved text, which stays."""
    old = _find_unchanged(db, number, seen)
    if not (old.is_proposed and old.approved):
        raise JumpseatError(f"Correction {number} has no change to discard.")
    others = (other for other in list_all(db, old.product) if other.number != number)
    _require_unanswered(old.approved.questions, others)
    later = correction_texts.update().where(correction_texts.c.place > old.approved.place)
    db.execute(later.filter_by(correction=number), {"state": TextState.DISCARDED})
    _reopen_changed(db, old, find(db, number), log_action(db, by, "discard-change", number, {}))


def withdraw(db: Connection, number: int, by: str, seen: int | None = None) -> None:
    """Withdraws a correction: its questions reopen, and the next release lacks its answer."""
    old = _find_unchanged(db, number, seen)
    _add_text(db, number, {}, "", by, by)
    db.execute(corrections.update().filter_by(id=number), {"held": None})
    _reopen_changed(db, old, find(db, number), log_action(db, by, "withdraw", number, {}))


def hold(db: Connection, reasons: Mapping[int, str], by: str) -> None:
    """Keeps corrections out of releases until they are approved again. `reasons` is by number."""
    for number, reason in reasons.items():
        if not find(db, number).is_withdrawn:
            db.execute(corrections.update().filter_by(id=number), {"held": reason})
            log_action(db, by, "hold", number, {})


def assign_product(db: Connection, product: str) -> None:
    """Gives the corrections from before a fleet's first release to that release's product."""
    db.execute(corrections.update(), {"product": product})


def recover_text(db: Connection, old: Correction, questions: dict[str, str], answer: str) -> None:
    """Records a shipped text of an imported correction, so that it stays live until the next."""
    author = old.texts[0]
    row = {"correction": old.number, "place": _RECOVERED_PLACE, "state": TextState.APPROVED}
    row |= {"by": author.by, "approved_by": author.by, "time": author.time}
    db.execute(correction_texts.insert(), row | {"questions": questions, "answer": answer})


def _read(db: Connection, **where: object) -> list[Correction]:
    query = select(corrections, correction_texts).join_from(corrections, correction_texts)
    query = query.where(*(corrections.c[name] == value for name, value in where.items()))
    rows = db.execute(query.order_by(corrections.c.id, correction_texts.c.place))
    return [
        Correction(*head, tuple(CorrectionText(*row[4:]) for row in texts))
        for head, texts in groupby(rows, lambda row: (row.id, row.product, row.held))
    ]


def _find_unchanged(db: Connection, number: int, seen: int | None) -> Correction:
    staleness.require_unchanged(db, seen, _ACTIONS, "correction", [number])
    if (correction := find(db, number)).is_withdrawn:
        raise JumpseatError(f"Correction {number} has been withdrawn. Write a new one.")
    return correction


def _require_unanswered(questions: dict[str, str], others: Iterable[Correction]) -> None:
    for other in others:
        if taken := questions.keys() & other.latest.questions.keys():
            raise JumpseatError(
                f"“{questions[min(taken)]}” already has an answer, in correction {other.number}. "
                "A question can be in only one, so take it out of one of them first."
            )


def _add_text(
    db: Connection,
    number: int,
    questions: dict[str, str],
    answer: str,
    by: str,
    approved_by: str | None,
) -> None:
    last = db.scalar(select(func.max(correction_texts.c.place)).filter_by(correction=number))
    row = {"correction": number, "place": (last or 0) + 1, "questions": questions, "answer": answer}
    state = TextState.APPROVED if approved_by else TextState.PROPOSED
    signed = {"state": state, "by": by, "time": time.time(), "approved_by": approved_by}
    db.execute(correction_texts.insert(), row | signed)


def _reopen_changed(db: Connection, old: Correction | None, new: Correction, change: int) -> None:
    """Ends the dismissal of each question whose answer changed, since it was about the old one."""
    before = old.latest.answers if old else {}
    changed = {key for key, _ in before.items() ^ new.latest.answers.items()}
    dismissals.record(db, new.product, changed, False, change)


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
