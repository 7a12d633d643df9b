"""Splitting a paragraph at its line breaks, except where one only wraps a sentence."""

import re

from jumpseat.manual.prose import clean, ends_sentence, parse_bare_label, starts_block, unwrap
from jumpseat.manual.word.content import WordParagraph

_OPEN_END = re.compile(r"(?:,|\b(?:the|a|an|to|of|at|and|or|not|never|with|than|for|is|are))$")


def split_lines(paragraph: WordParagraph) -> list[str]:
    """Returns the lines. The first has the list's label if that is a notice's, such as "Note"."""
    parts = [line for line in map(_clean_line, paragraph.text.split("\n")) if line]
    is_prose = bool(parts) and ends_sentence(parts[-1])
    runs: list[list[str]] = []
    for part in parts:
        if runs and is_prose and is_wrapped(runs[-1][-1], part):
            runs[-1].append(part)
        else:
            runs.append([part])
    lines = [unwrap(run) for run in runs]
    if paragraph.label and (word := parse_bare_label(clean(paragraph.label.text))):
        return [f"{word}: {''.join(lines[:1])}".strip(), *lines[1:]]
    return lines


def is_wrapped(line: str, following: str) -> bool:
    """Whether a sentence runs on from one line to the next."""
    if ends_sentence(line) or starts_block(following) or parse_bare_label(line):
        return False
    first = following[0]
    goes_on = (first.isalnum() and not first.isupper()) or first in "(−±≤≥"
    return goes_on or bool(_OPEN_END.search(line[-8:]))


def _clean_line(line: str) -> str:
    opening, _, rest = line.strip().partition("\t")
    word = parse_bare_label(clean(opening)) if rest else None
    return clean(f"{word}: {rest}" if word else line)
