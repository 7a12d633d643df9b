"""Turns a diff of two editions into the changes that "What's new?" reads out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from jumpseat.bundle.approved import ApprovedAnswer, read_approved
from jumpseat.bundle.changes import MAX_CHANGE_WORDS, Change, ChangeKind
from jumpseat.bundle.emergencies import read_emergencies
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.units.storage import read_units
from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.studio.editions.diff import DiffSentence, EditionDiff, normalize_wording
from jumpseat.text.length import spoken_words
from jumpseat.text.roles import is_prohibition

_MAX_RUN_WORDS = 32  # leaves the first turn room for its summary
_MAX_MINOR_CHANGES = 3  # additions, rewordings or removals quoted from one section
_NOTICE = re.compile(
    r"\b(?:warning|caution|danger|attention|warnung|achtung|vorsicht|gefahr)\b|警告", re.IGNORECASE
)
_FIGURE = re.compile(
    r"-?\d[\d.,/]*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty"
    r"|zwei|drei|vier|fünf|sechs|zehn|zwölf)\b|[两三四五六七八九十]"
)


@dataclass(frozen=True)
class Edition:
    """What a build needs from the previous edition's bundle."""

    units: list[Unit]
    approved: list[ApprovedAnswer]
    emergencies: dict[str, str]


def read_edition(folder: Path, language: str) -> Edition:
    bundle = Bundle(folder)
    if bundle.manifest.language != language:
        raise JumpseatError(
            f"The previous edition {folder} is in language {bundle.manifest.language}, not "
            f"{language}. Give --language {bundle.manifest.language}, or name another bundle."
        )
    return Edition(read_units(bundle), read_approved(bundle), read_emergencies(bundle))


def list_changes(diff: EditionDiff) -> list[Change]:
    """Returns the changes, each short enough to speak, the most important first."""
    old_sections, new_sections = (
        {line.section_key for line in side} for side in (diff.old, diff.new)
    )
    remaining = {line.key for line in diff.new}
    changes = [
        c
        for lines in _group_by_section(diff.new)
        for c in _list_new_and_changed(lines, old_sections)
    ]
    changes += [
        c for ls in _group_by_section(diff.old) for c in _list_removed(ls, new_sections, remaining)
    ]
    unique: dict[object, Change] = {}
    for change in _limit_minor_changes(changes):  # a manual repeats its warnings
        unique.setdefault(
            change.text if change.text and change.kind == ChangeKind.WARNING else change, change
        )
    ranks = {kind: rank for rank, kind in enumerate(ChangeKind)}
    return sorted(unique.values(), key=lambda c: (ranks[c.kind], not _is_safety_critical(c.text)))


def _is_safety_critical(text: str) -> bool:
    return is_prohibition(text) or bool(_NOTICE.search(text))


def _group_by_section(lines: list[DiffSentence]) -> Iterator[list[DiffSentence]]:
    return (list(own) for _, own in groupby(lines, lambda line: id(line.section)))


def _is_unmatched_section(lines: list[DiffSentence], other_sections: set[str]) -> bool:
    """Whether the other edition has nothing like this section, under any name."""
    paired = sum(line.partner is not None for line in lines)
    return (
        bool(lines[0].section_key)
        and lines[0].section_key not in other_sections
        and 4 * paired < len(lines)
    )


def _classify(line: DiffSentence) -> ChangeKind | None:
    """Returns the kind of change that a new sentence is, or None if it is no change."""
    if line.unchanged or not line.key or (line.sentence.kind == "heading" and not line.partner):
        return None
    old = line.partner.sentence.text if line.partner else ""
    if line.sentence.kind == "warning" or any(map(_is_safety_critical, (old, _quote_run([line])))):
        return ChangeKind.WARNING
    if not line.partner:
        return ChangeKind.ADDED
    before, now = (_FIGURE.findall(normalize_wording(text)) for text in (old, line.sentence.text))
    kept = iter(now)  # if every old figure remains, in order, no value changed
    return ChangeKind.REWORDED if all(figure in kept for figure in before) else ChangeKind.VALUE


def _list_new_and_changed(lines: list[DiffSentence], old_sections: set[str]) -> Iterator[Change]:
    """Yields a section's changes. In a new section, plain additions are not listed one by one.

    Such a section is announced by its opening, and its warnings follow.
    """
    is_new, announced = _is_unmatched_section(lines, old_sections), set[DiffSentence]()
    if is_new:
        opening = next(_split_into_runs(lines))
        if all(_classify(line) != ChangeKind.WARNING for line in opening):
            announced = set(opening)
        yield _make_change(ChangeKind.NEW_SECTION, opening, lines, quote=bool(announced))
    for kind, alike in groupby(lines, lambda line: None if line in announced else _classify(line)):
        if kind and not (is_new and kind in (ChangeKind.ADDED, ChangeKind.REWORDED)):
            yield from (_make_change(kind, run, lines) for run in _split_into_runs(list(alike)))


def _list_removed(
    lines: list[DiffSentence], new_sections: set[str], remaining: set[str]
) -> Iterator[Change]:
    gone = [line for line in lines if not line.partner and line.key not in remaining]
    if len(gone) == len(lines) and _is_unmatched_section(lines, new_sections):
        yield replace(_make_change(ChangeKind.REMOVED_SECTION, gone, lines, quote=False), page=None)
        return
    for line in gone:  # one by one, so that each is announced as removed
        if line.key and line.sentence.kind != "heading":
            yield replace(_make_change(ChangeKind.REMOVED, [line], lines), page=None)


def _limit_minor_changes(changes: list[Change]) -> Iterator[Change]:
    """Quotes only the first few minor changes of a section, then just names the section."""
    counts = Counter[object]()
    for change in changes:
        if change.kind not in (ChangeKind.WARNING, ChangeKind.VALUE) and not _is_safety_critical(
            change.text
        ):
            counts[place := (change.kind, change.file, change.headings)] += 1
            if counts[place] > _MAX_MINOR_CHANGES + 1:
                continue
            if counts[place] > _MAX_MINOR_CHANGES:
                change = replace(change, text="")
        yield change


def _split_into_runs(lines: Sequence[DiffSentence]) -> Iterator[list[DiffSentence]]:
    run: list[DiffSentence] = []
    for line in lines:
        if run and spoken_words(_quote_run([*run, line])) > _MAX_RUN_WORDS:
            yield run
            run = []
        run.append(line)
    yield run


def _quote_run(run: Sequence[DiffSentence]) -> str:
    lines = {each.index: each for line in run for each in (*line.lead_ins, line)}
    return Passage(run[0].section, tuple(sorted(lines))).quote


def _make_change(
    kind: ChangeKind, run: list[DiffSentence], section: list[DiffSentence], quote: bool = True
) -> Change:
    """Makes a change whose text is clear alone, by adding the neighbouring sentences it needs."""
    first, last = run[0], run[-1]
    texts = [_quote_run(run)]
    if kind != ChangeKind.REMOVED:
        if last.sentence.introduces:
            run = run + section[last.index + 1 : last.index + 2]
            texts.append(_quote_run(run))
        if first.depends_on_previous and first.previous and _classify(first.previous) != kind:
            texts.append(_quote_run([first.previous, *run]))
    fitting = [text for text in texts if quote and spoken_words(text) <= MAX_CHANGE_WORDS]
    text = fitting[-1] if fitting else ""
    return Change(kind, first.section.file, first.section.headings, first.sentence.page, text)
