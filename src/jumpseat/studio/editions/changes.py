"""What a new edition changed, put as a listener needs it: in short runs, most important first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from jumpseat.bundle.approved import Approved, read_approved
from jumpseat.bundle.changes import MOST_WORDS, Change, Kind
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage, read_passages
from jumpseat.errors import JumpseatError
from jumpseat.guide.retrieval.prohibitions import forbids
from jumpseat.studio.editions.diff import Comparison, Line, wording
from jumpseat.text.length import spoken_words

_RUN_WORDS = 32  # leaves the first turn room for its summary
_MOST_MINOR = 3  # additions, rewordings or removals told of one section; the rest is pointed to
_NOTICE = re.compile(
    r"\b(?:warning|caution|danger|attention|warnung|achtung|vorsicht|gefahr)\b|警告", re.IGNORECASE
)
_FIGURE = re.compile(
    r"-?\d[\d.,/]*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty"
    r"|zwei|drei|vier|fünf|sechs|zehn|zwölf)\b|[两三四五六七八九十]"
)


@dataclass(frozen=True)
class Edition:
    passages: list[Passage]
    approved: list[Approved]


def read_edition(folder: Path, language: str) -> Edition:
    bundle = Bundle(folder)
    if bundle.manifest.language != language:
        raise JumpseatError(
            f"The previous edition {folder} is in language {bundle.manifest.language}, not "
            f"{language}. Give --language {bundle.manifest.language}, or name another bundle."
        )
    return Edition(read_passages(bundle.path(Part.PASSAGES)), read_approved(bundle))


def list_changes(comparison: Comparison) -> list[Change]:
    old_homes, new_homes = (
        {line.home for line in side} for side in (comparison.old, comparison.new)
    )
    remaining = {line.key for line in comparison.new}
    changes = [c for lines in _sections(comparison.new) for c in _gains(lines, old_homes)]
    changes += [c for ls in _sections(comparison.old) for c in _losses(ls, new_homes, remaining)]
    once: dict[object, Change] = {}
    for change in _abridged(changes):  # a manual repeats its warnings
        once.setdefault(
            change.text if change.text and change.kind == Kind.WARNING else change, change
        )
    ranks = {kind: rank for rank, kind in enumerate(Kind)}
    return sorted(once.values(), key=lambda c: (ranks[c.kind], not _is_grave(c.text)))


def _is_grave(text: str) -> bool:
    return forbids(text) or bool(_NOTICE.search(text))


def _sections(lines: list[Line]) -> Iterator[list[Line]]:
    return (list(own) for _, own in groupby(lines, lambda line: id(line.section)))


def _is_alone(lines: list[Line], other_homes: set[str]) -> bool:
    """Whether the other edition has nothing like this section, under any name."""
    paired = sum(line.partner is not None for line in lines)
    return bool(lines[0].home) and lines[0].home not in other_homes and 4 * paired < len(lines)


def _kind(line: Line) -> Kind | None:
    if line.same or not line.key or (line.sentence.kind == "heading" and not line.partner):
        return None
    old = line.partner.sentence.text if line.partner else ""
    if line.sentence.kind == "warning" or any(map(_is_grave, (old, _text([line])))):
        return Kind.WARNING
    if not line.partner:
        return Kind.ADDED
    before, now = (_FIGURE.findall(wording(text)) for text in (old, line.sentence.text))
    kept = iter(now)  # figures that were only joined by others are no changed value
    return Kind.REWORDED if all(figure in kept for figure in before) else Kind.VALUE


def _gains(lines: list[Line], old_homes: set[str]) -> Iterator[Change]:
    """Of a new section, only its opening and its warnings."""
    is_new, told = _is_alone(lines, old_homes), set[Line]()
    if is_new:
        opening = next(_runs(lines))
        if all(_kind(line) != Kind.WARNING for line in opening):
            told = set(opening)
        yield _change(Kind.NEW_SECTION, opening, lines, quote=bool(told))
    for kind, alike in groupby(lines, lambda line: None if line in told else _kind(line)):
        if kind and not (is_new and kind in (Kind.ADDED, Kind.REWORDED)):
            yield from (_change(kind, run, lines) for run in _runs(list(alike)))


def _losses(lines: list[Line], new_homes: set[str], remaining: set[str]) -> Iterator[Change]:
    gone = [line for line in lines if not line.partner and line.key not in remaining]
    if len(gone) == len(lines) and _is_alone(lines, new_homes):
        yield replace(_change(Kind.REMOVED_SECTION, gone, lines, quote=False), page=None)
        return
    for line in gone:  # each alone, so that no old sentence is heard without its frame
        if line.key and line.sentence.kind != "heading":
            yield replace(_change(Kind.REMOVED, [line], lines), page=None)


def _abridged(changes: list[Change]) -> Iterator[Change]:
    counts = Counter[object]()
    for change in changes:
        if change.kind not in (Kind.WARNING, Kind.VALUE) and not _is_grave(change.text):
            counts[place := (change.kind, change.file, change.headings)] += 1
            if counts[place] > _MOST_MINOR + 1:
                continue
            if counts[place] > _MOST_MINOR:
                change = replace(change, text="")
        yield change


def _runs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    run: list[Line] = []
    for line in lines:
        if run and spoken_words(_text([*run, line])) > _RUN_WORDS:
            yield run
            run = []
        run.append(line)
    yield run


def _text(run: Sequence[Line]) -> str:
    lines = {heard.index: heard for line in run for heard in (*line.leads, line)}
    return Passage(run[0].section, tuple(sorted(lines))).quote


def _change(kind: Kind, run: list[Line], section: list[Line], quote: bool = True) -> Change:
    """What stands must make sense alone, so it takes along the neighbours that it needs."""
    first, last = run[0], run[-1]
    texts = [_text(run)]
    if kind != Kind.REMOVED:
        if last.sentence.introduces:
            run = run + section[last.index + 1 : last.index + 2]
            texts.append(_text(run))
        if first.leans and first.before and _kind(first.before) != kind:
            texts.append(_text([first.before, *run]))
    fitting = [text for text in texts if quote and spoken_words(text) <= MOST_WORDS]
    text = fitting[-1] if fitting else ""
    return Change(kind, first.section.file, first.section.headings, first.sentence.page, text)
