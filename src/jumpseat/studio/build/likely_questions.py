"""Gives each unit the likely questions of a pairs file, and those of the previous edition."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from jumpseat.bundle.passages import Section
from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import MAX_QUESTION_CHARACTERS
from jumpseat.guide.generation.prompt import REFUSAL
from jumpseat.studio.spreadsheets.records import QUESTION, ColumnSpec, normalize_text, read_records
from jumpseat.text.analyzer import search_words
from jumpseat.text.quantities import find_quantities
from jumpseat.text.sentences import split_sentences

log = logging.getLogger(__name__)

_COLUMNS = (
    QUESTION,
    ColumnSpec("evidence", ("sentence", "passage", "quote", "context")),
    ColumnSpec("file", ("source file", "document"), required=False),
    *(ColumnSpec(name, required=False) for name in ("section", "answer")),
)
_MIN_SHARED = 0.8  # of the evidence's words, in a sentence that is worded a little otherwise
_RAREST_WORDS = 3
_NAMED_MISSES = 10


@dataclass(frozen=True)
class LikelyQuestion:
    """A question, and the manual's sentence that answers it."""

    question: str
    evidence: str
    file: str = ""
    place: str = ""  # in the pairs file, for messages
    section: str = ""  # as `to_section_name` writes it, to tell equal sentences apart


def to_section_name(section: Section) -> str:
    return " > ".join((section.file, *section.headings))


def is_refusal(answer: str) -> bool:
    return normalize_text(answer) == normalize_text(REFUSAL)


def read_likely_questions(path: Path) -> list[LikelyQuestion]:
    """Leaves out a dataset's refusals, whose questions their passages do not answer."""
    rows = [row for row in read_records(path, _COLUMNS) if not is_refusal(row.cells.pop("answer"))]
    found = [LikelyQuestion(**row.cells, place=row.place) for row in rows]
    if long := next((x for x in found if len(x.question) > MAX_QUESTION_CHARACTERS), None):
        raise JumpseatError(
            f"{long.place} has a question of over {MAX_QUESTION_CHARACTERS:,} characters."
        )
    return found


def list_likely_questions(units: Iterable[Unit]) -> list[LikelyQuestion]:
    """Returns a bundle's own, to carry them into the next edition."""
    return [
        LikelyQuestion(
            question, unit.sentence.text, unit.section.file, section=to_section_name(unit.section)
        )
        for unit in units
        for question in unit.questions
    ]


def attach_questions(
    units: list[Unit], pairs: Sequence[LikelyQuestion], language: str
) -> list[Unit]:
    """Returns the units with their questions, and warns of evidence that the manual lacks.

    A question about a procedure's first step or its lead-in goes to the procedure too.
    """
    finder, missed = EvidenceFinder(units, language), []
    opened_by = defaultdict(list)
    for number, unit in enumerate(units):
        for at in (*unit.context, unit.anchor) if unit.steps else ():
            opened_by[id(unit.section), at].append(number)
    questions: dict[int, dict[str, None]] = defaultdict(dict)
    for pair in pairs:
        if (found := finder.find(pair)) is None:
            missed.append(pair)
            continue
        for number in (found, *opened_by[id(units[found].section), units[found].anchor]):
            questions[number][pair.question] = None
    _report(missed, len(pairs))
    return [replace(unit, questions=tuple(questions[n])) for n, unit in enumerate(units)]


def _report(missed: Sequence[LikelyQuestion], total: int) -> None:
    if missed:
        log.warning("%d of %d likely questions are left out.", len(missed), total)
    for pair in missed[:_NAMED_MISSES]:
        place = pair.place or f"The previous edition's “{pair.question}”"
        log.warning("%s: the manual does not say “%s”", place, pair.evidence[:200])
    if len(missed) > _NAMED_MISSES and missed[_NAMED_MISSES].place:
        rest = (pair.place.rpartition(" ")[2] for pair in missed[_NAMED_MISSES:] if pair.place)
        log.warning("Nor does it have the evidence of lines %s.", ", ".join(rest))


class EvidenceFinder:
    """Finds the unit of a sentence, which a writer may have copied with small changes."""

    def __init__(self, units: list[Unit], language: str) -> None:
        self._units, self._language = units, language
        self._words = [set(search_words(unit.sentence.text, language)) for unit in units]
        self._postings: dict[str, list[int]] = defaultdict(list)
        self._sections: dict[str, list[int]] = defaultdict(list)
        self._copies: dict[tuple[str, str], int] = {}  # by section and sentence
        for number, unit in enumerate(units):
            section = normalize_text(to_section_name(unit.section))
            self._sections[section].append(number)
            key = section, normalize_text(unit.sentence.text)
            if units[self._copies.setdefault(key, number)].steps:
                self._copies[key] = number  # a first step's own unit, rather than its procedure
            for word in self._words[number]:
                self._postings[word].append(number)

    def find(self, pair: LikelyQuestion) -> int | None:
        """Returns the unit's number. The evidence may be a passage, with its headings in front."""
        section, evidence = normalize_text(pair.section), pair.evidence
        if own := self._sections.get(section, []):
            evidence = evidence.removeprefix(f"{self._units[own[0]].section.topic}: ")
        for text in dict.fromkeys([pair.evidence, evidence, *split_sentences(evidence)]):
            if (number := self._copies.get((section, normalize_text(text)))) is not None:
                return number
        texts = dict.fromkeys([evidence, *split_sentences(evidence)])
        found = (self._find_sentence(text, pair.file, own) for text in texts)
        return next((number for number in found if number is not None), None)

    def _find_sentence(self, text: str, file: str, section: list[int]) -> int | None:
        """Every figure must be there: a question must not outlive the value that answered it.

        If its own section still has the sentence, with whatever figures, no other's copy counts.
        """
        words, key = set(search_words(text, self._language)), normalize_text(text)
        known = sorted(words & self._postings.keys(), key=lambda w: (len(self._postings[w]), w))
        wording = {word for word in words if word.isalpha()}
        numbers = {n for n in section if wording and wording <= self._words[n]} or {
            n for word in known[:_RAREST_WORDS] for n in self._postings[word]
        }
        figures = {each.number for each in find_quantities(text)}
        name = PureWindowsPath(file).name.casefold()  # which takes either slash

        def rate(number: int) -> tuple[float, bool, bool, float, bool]:
            unit, own = self._units[number], self._words[number]
            in_file = PureWindowsPath(unit.section.file).name.casefold() == name
            whole, shared = key in normalize_text(unit.sentence.text), len(words & own)
            return shared, in_file, whole, shared / len(own), not unit.steps

        alike = (
            n for n in sorted(numbers) if len(words & self._words[n]) / len(words) >= _MIN_SHARED
        )
        for number in sorted(alike, key=rate, reverse=True):
            if figures <= {each.number for each in find_quantities(self._units[number].quote)}:
                return number
        return None
