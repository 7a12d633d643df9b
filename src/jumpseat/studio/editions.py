"""What a new edition changed, put as a listener needs it: in short runs, most important first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from jumpseat.bundle.approved import Approved, read_approved
from jumpseat.bundle.changes import MOST_WORDS, Change, Kind, spoken_words
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage, read_passages
from jumpseat.errors import JumpseatError
from jumpseat.studio.comparison import Comparison, Line, wording

_FORBIDS = re.compile(
    r"\b(?:never|do not|don[’']t|must not|warning|caution|danger|attention|nie|niemals|keinesfalls"
    r"|warnung|achtung|vorsicht|gefahr)\b|请勿|切勿|禁止|不得|不要|警告",
    re.IGNORECASE,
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
    changes = [change for lines in _sections(comparison.new) for change in _gains(lines)]
    remaining = {line.key for line in comparison.new}
    changes += [c for lines in _sections(comparison.old) for c in _losses(lines, remaining)]
    # A manual repeats its warnings, and a change to one is worth hearing once.
    once = {change.text or change: change for change in reversed(changes)}
    ranks = {kind: rank for rank, kind in enumerate(Kind)}
    return sorted(
        reversed(once.values()), key=lambda c: (ranks[c.kind], not _FORBIDS.search(c.text))
    )


def _sections(lines: list[Line]) -> Iterator[list[Line]]:
    return (list(own) for _, own in groupby(lines, lambda line: id(line.section)))


def _kind(line: Line) -> Kind | None:
    if line.same or not line.key:
        return None
    texts = [line.section.sentences[index].text for index in (*line.leads, line.index)]
    old = line.partner.sentence.text if line.partner else ""
    if line.sentence.kind == "warning" or any(map(_FORBIDS.search, [*texts, old])):
        return Kind.WARNING
    if not line.partner:
        return Kind.ADDED
    figures = [re.findall(r"-?\d[\d.,/]*", wording(text)) for text in (old, texts[-1])]
    return Kind.VALUE if figures[0] != figures[1] else Kind.REWORDED


def _gains(lines: list[Line]) -> Iterator[Change]:
    section = lines[0].section
    is_new = bool(section.headings) and not any(line.partner for line in lines)
    if is_new:
        opening = next(_runs(lines))
        yield Change(Kind.NEW_SECTION, section.file, section.headings, *_quote(opening, lines))
    for kind, alike in groupby(lines, _kind):
        for run in _runs(list(alike)) if kind else ():
            if kind and (kind == Kind.WARNING or not is_new):
                yield Change(kind, section.file, section.headings, *_quote(run, lines))


def _losses(lines: list[Line], remaining: set[str]) -> Iterator[Change]:
    section = lines[0].section
    gone = [line for line in lines if not line.partner and line.key not in remaining]
    if section.headings and len(gone) == len(lines):
        yield Change(Kind.REMOVED_SECTION, section.file, section.headings, None, "")
        return
    for line in gone:  # each alone, so that no old sentence is heard without its frame
        yield Change(Kind.REMOVED, section.file, section.headings, None, _quote([line], lines)[1])


def _runs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    run: list[Line] = []
    for line in lines:
        if run and spoken_words(_text([*run, line])) > MOST_WORDS:
            yield run
            run = []
        run.append(line)
    yield run


def _text(run: Sequence[Line]) -> str:
    indices = sorted({index for line in run for index in (*line.leads, line.index)})
    return " ".join(run[0].section.sentences[index].text for index in indices)


def _quote(run: list[Line], section: list[Line]) -> tuple[int | None, str]:
    """Its page and its text. An introduction brings the first entry of its list."""
    if run[-1].sentence.text.endswith((":", "：")):
        run = run + section[run[-1].index + 1 : run[-1].index + 2]
    text = _text(run)
    return run[0].sentence.page, text if spoken_words(text) <= MOST_WORDS else ""
