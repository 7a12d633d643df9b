"""Grouping words into spans: runs along one line that no column gutter can pass through."""

import re
from statistics import median

from jumpseat.manual.pdf.page import BoundingBox, TextBox, group_rows, merge_texts
from jumpseat.manual.prose import BULLETS, SUPERSCRIPTS

_MARKER = re.compile(rf"[{BULLETS}*–—✓⚠-]|\(?(\d{{1,2}} ?|[a-z])[.)]|Step \d+ ?[.:]")


def group_spans(words: list[TextBox]) -> list[TextBox]:
    runs: list[list[TextBox]] = []
    for word in words:
        if runs and _is_adjacent(runs[-1][-1], word) and not _is_step_number(runs[-1], word):
            _mark_superscripts(runs[-1][-1], word)
            runs[-1].append(word)
        else:
            runs.append([word])
    found: list[TextBox] = []
    # Files that place words out of order, and markers that hang before their text.
    for row in group_rows(map(merge_texts, runs)):
        runs = []
        for span in row:
            # Large type in another column can put two lines in one row.
            run = next((run for run in reversed(runs[-4:]) if run[-1].is_level_with(span)), None)
            numbered = run and _is_step_number(run, span)
            if run and numbered and span.text.count(" ") > 1 and not span.bold:
                run[0].text += "."
            if run and (numbered or _continues_run(run, span)):
                run.append(span)
            else:
                runs.append([span])
        found += map(merge_texts, runs)
    return sorted(found, key=lambda span: span.order)


def _is_adjacent(before: TextBox, word: TextBox) -> bool:
    # Justification stretches a real space well beyond the width of a narrow gutter.
    reach = (1.5 if before.spaced else 0.8) * max(word.size, before.size)
    if word.text in (",", ".", ")", ")."):  # after an icon
        reach = 6 * word.size
    return -0.5 * word.size < word.left - before.right < reach and before.is_level_with(word)


def _is_step_number(run: list[TextBox], after: TextBox) -> bool:
    """Whether a step's number is set off by its font, in place of a full stop."""
    number = run[0]
    if len(run) > 1 or len(number.text) > 2 or not number.text.isdecimal():
        return False
    stands_out = number.bold > after.bold or number.size > 1.2 * after.size
    return stands_out and after.text[0].isupper() and after.left - number.right < 2.5 * after.size


def _continues_run(run: list[TextBox], span: TextBox) -> bool:
    hangs = len(run) == 1 and _MARKER.fullmatch(run[0].text)
    return span.left - run[-1].right < (4 if hangs else 0.65) * span.size


def _mark_superscripts(before: TextBox, word: TextBox) -> None:
    """Keeps a footnote mark or a power from becoming one more digit of the number before it."""
    opens_note = before.size < 0.9 * word.size and before.bottom < word.bottom - 0.25 * word.size
    if opens_note and before.text.rstrip(")").isdecimal() and word.text[0].isupper():
        before.text = before.text.rstrip(")").translate(SUPERSCRIPTS)
    if word.size < 0.85 * before.size and word.bottom < before.bottom - 0.25 * before.size:
        if word.text.rstrip(")").removeprefix("*").isdecimal():
            word.text = word.text.rstrip(")").translate(SUPERSCRIPTS)
        elif word.text in ("o", "O") and before.text[-1].isdigit():
            word.text = "°"


def widen_banners(texts: list[TextBox], frames: list[BoundingBox]) -> None:
    """Widens each heading to its bar or underline, which shows the columns that it spans."""
    usual = median([text.size for text in texts] or [0.0])
    for text in [text for text in texts if text.size > 1.25 * usual]:
        for frame in frames:
            bar = BoundingBox(frame.left, min(frame.top, text.top), frame.right, frame.bottom)
            near = frame.top < text.bottom + 0.8 * text.size and frame.height < 4 * text.size
            if near and bar.contains(text) and sum(map(bar.contains, texts)) == 1:
                text.right = max(text.right, frame.right - text.size)
