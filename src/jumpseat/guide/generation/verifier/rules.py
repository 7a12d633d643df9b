"""The verifier's rules. Each looks for one kind of change of meaning, and yields its faults."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jumpseat.guide.generation.verifier.edits import Clause, SentenceEdit
from jumpseat.guide.generation.verifier.terms import (
    FREE_WORDS,
    SentenceTerm,
    TermRole,
    to_imperative,
)

_FEWEST_TERMS = 2
_GOVERNING = (TermRole.NEGATION, TermRole.CONDITION, TermRole.LIMIT)
_BINDING = (*_GOVERNING, TermRole.PLACE)
_MODALS = frozenset({"must", "should", "shall", "need"})
_REMARKS = re.compile(r"(?:which|such as|see|refer to|as shown|for example|e g)\b")
_REASONS = re.compile(r"(?:because|so that|to (?:avoid|prevent|ensure|reduce|help|protect))\b")


def _check_additions(edit: SentenceEdit) -> Iterator[str]:
    for at in edit.added():
        term, after = edit.said[at], edit.said[at + 1 : at + 2]
        equates = term.key in ("is", "are") and after and after[0].role == TermRole.FIGURE
        if not (term.text.lower() in FREE_WORDS or equates):
            yield f"adds “{term.text}”"
    if len(edit.kept) < _FEWEST_TERMS or not edit.wording.rstrip("\"'”’)").endswith("."):
        yield "is not a whole sentence"


def _check_word_forms(edit: SentenceEdit) -> Iterator[str]:
    """Words keep their form, or "opening it causes burns" could become an imperative.

    An imperative could likewise become a reassurance.
    """
    for place in edit.kept:
        term, said = edit.source[place], edit.said[edit.at[place]]
        same = term.text.lower() == said.text.lower() or term.role == TermRole.FIGURE
        if not same and not (_becomes_imperative(edit, place) and not said.text.endswith("ing")):
            yield f"changes “{term.text}”"


def _check_modals(edit: SentenceEdit) -> Iterator[str]:
    """What must be done may become an order, but not what can be done or may happen."""
    for place, term in enumerate(edit.source):
        verb = edit.following(place)
        is_modal = term.key in _MODALS or (term.text == "to" and term.role == TermRole.PADDING)
        gone = is_modal and place not in edit.at
        if gone and verb is not None and verb in edit.at and not _becomes_imperative(edit, verb):
            yield f"drops “{term.text}”"


def _becomes_imperative(edit: SentenceEdit, verb: int) -> bool:
    """From "you must turn the cap" or "the cap should be turned", with the verb said first."""
    at, term = edit.at[verb], edit.source[verb]
    words = [other.text.lower() for other in edit.source[max(0, verb - 4) : verb]]
    if term.passive:
        bidden = not _MODALS.isdisjoint(words) or "to" in words
        bidden &= edit.said[at].text.lower() == to_imperative(term.text.lower())
        # What is to be done "by a dealer" is not for the listener to do.
        bidden &= not any(other.key == "by" and other.counts for other in edit.source[verb:])
    else:
        bidden = "you" in words and term.text.lower() == edit.said[at].text.lower()
    before = (other for other in edit.said[:at] if other.clause == edit.said[at].clause)
    return bidden and all(other.key in ("and", "then", "also") for other in before)


def _check_omissions(edit: SentenceEdit) -> Iterator[str]:
    """Only remarks, conversions and closing reasons may go, and those only whole."""
    for clause in edit.clauses:
        dropped = edit.dropped(clause)
        if dropped and (edit.touches(clause) or not _may_go(edit, clause)):
            yield f"drops “{' '.join(term.text for term in dropped)}”"


def _may_go(edit: SentenceEdit, clause: Clause) -> bool:
    terms, words = [edit.source[place] for place in edit.clauses[clause]], edit.text_of(clause)
    if terms[0].aside:
        return _converts(edit, clause) or bool(_REMARKS.match(words) and not _limits(terms))
    main = [other for other in edit.clauses if not _first(edit, other).aside]
    if _has_figure(terms) or _limits(terms) or clause == main[0]:
        return False
    return clause == main[-1] and bool(_REMARKS.match(words) or _REASONS.match(words))


def _first(edit: SentenceEdit, clause: Clause) -> SentenceTerm:
    return edit.source[edit.clauses[clause][0]]


def _limits(terms: list[SentenceTerm]) -> bool:
    return any(term.role in _GOVERNING for term in terms)


def _converts(edit: SentenceEdit, aside: Clause) -> bool:
    """It holds nothing but the figure before it in another unit, or a picture's call-out."""
    places = edit.clauses[aside]
    terms, before = [edit.source[p] for p in places], edit.source[max(0, places[0] - 4) : places[0]]
    if len(terms) == 1:
        return len(terms[0].text) == 1 and terms[0].text.isdigit() and not _has_figure(before[-1:])
    bare = all(term.role == TermRole.FIGURE or len(term.text) == 1 for term in terms)
    other_unit = all(terms[-1].key != term.key for term in before)
    return bare and other_unit and _has_figure(before)


def _has_figure(terms: list[SentenceTerm]) -> bool:
    return any(term.role == TermRole.FIGURE for term in terms)


def _check_clause_order(edit: SentenceEdit) -> Iterator[str]:
    """Clauses keep their order, except that an opening condition or purpose may move."""
    said = edit.said_order()
    if said != sorted(said) and not _only_its_opening_moved(edit, said):
        yield "reorders its clauses"


def _only_its_opening_moved(edit: SentenceEdit, said: list[Clause]) -> bool:
    """The opening is all that stands before the sentence's first comma."""
    clauses = sorted(set(said))
    opening = [clause for clause in clauses if not _first(edit, clause).after_comma]
    rest = clauses[len(opening) :]
    if not rest or _first(edit, clauses[0]).role not in (TermRole.CONDITION, TermRole.PLACE):
        return False
    if len(opening) == len(rest) == 1:
        return said in (rest + opening, rest + opening + rest)
    # With a second comma, the first may be a list's, as in "if a, b or c, do d".
    commas = len(re.findall(r", (?!then |which )", edit.sentence))
    conditions = any(_first(edit, clause).role == TermRole.CONDITION for clause in rest)
    return said == rest + opening and commas == 1 and not conditions


def _check_term_order(edit: SentenceEdit) -> Iterator[str]:
    """A clause may be turned around once, unless that could give a figure another owner."""
    for clause, places in edit.clauses.items():
        said = [p for p in edit.kept if edit.clause_of(p) == clause and not edit.source[p].passive]
        turns = sum(after < place for place, after in pairwise(said))
        numbers = sum(edit.source[place].text[-1].isdigit() for place in places)
        contrasts = sum(edit.source[place].role == TermRole.CONTRAST for place in said)
        if turns > (numbers < 2 and contrasts < 2):
            yield "reorders its words"
        first = places[0]
        if edit.source[first].aside and first in edit.at:
            anchor = max((p for p in range(first) if edit.source[p].counts), default=None)
            if anchor is not None and (anchor not in edit.at or edit.said_after(anchor) != first):
                yield f"moves “{edit.source[first].text}”"


def _check_attachments(edit: SentenceEdit) -> Iterator[str]:
    """A negation, limit or preposition stays before its object, and a figure before its unit."""
    for place in edit.kept:
        term, partner = edit.source[place], edit.following(place)
        if partner is None:
            continue
        pair = term.role == edit.source[partner].role and partner == place + 1
        if term.role in _BINDING or (pair and term.role in (TermRole.FIGURE, TermRole.NAME)):
            later = [p for p in edit.clauses[edit.clause_of(place)] if p > place and p in edit.at]
            verbs = [p for p in later if edit.source[p].passive and term.role == TermRole.CONDITION]
            if edit.said_after(place) not in (*later[:1], *verbs) or not later:
                yield f"moves “{term.text}”"


RULES = (
    _check_additions,
    _check_omissions,
    _check_word_forms,
    _check_modals,
    _check_clause_order,
    _check_term_order,
    _check_attachments,
)
