"""Grouping words into spans: runs along one line that no column gutter can pass through."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from jumpseat.manual.inline import flatten, mark_fraction, mark_lowered, mark_raised
from jumpseat.manual.pdf.page import WORD_GAP, BoundingBox, TextBox, group_rows, merge_texts
from jumpseat.manual.prose import BULLETS

_DENOMINATOR = re.compile(r"([/⁄]?)(\d+)")
_MARKER = re.compile(rf"[{BULLETS}*–—✓⚠-]|\(?(\d{{1,2}} ?|[a-z])[.)]|Step \d+ ?[.:]")


def group_spans(words: list[TextBox]) -> list[TextBox]:
    runs: list[list[TextBox]] = []
    for word in words:
        if runs and _is_adjacent(runs[-1][-1], word) and not _is_step_number(runs[-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    found: list[TextBox] = []
    # Files that place words out of order, and markers that hang before their text.
    for row in group_rows(_level_step_numbers(list(map(_merge_run, runs)))):
        runs = []
        for span in row:
            # Large type in another column can put two lines in one row.
            run = next((run for run in reversed(runs[-4:]) if _share_line(run[-1], span)), None)
            numbered = run and _is_step_number(run, span)
            if (
                run
                and numbered
                and (span.text.count(" ") > 1 or " Sie" in span.text)
                and not span.bold
            ):
                run[0] = replace(run[0], text=f"{run[0].text}.")
            if run and (numbered or _continues_run(run, span)):
                run.append(span)
            else:
                runs.append([span])
        found += map(merge_texts, runs)
    return sorted(found, key=lambda span: span.order)


def _level_step_numbers(spans: list[TextBox]) -> list[TextBox]:
    """Moves a large number to the first line of its step, though it is set higher or lower."""
    usual = median([span.size for span in spans] or [0.0])
    for index, number in enumerate(spans):
        if len(number.text) > 2 or not number.text.isdecimal() or number.size < 1.2 * usual:
            continue
        beside = [
            span
            for span in spans
            if number.size > 1.2 * span.size
            and 0 < span.left - number.right < 2.5 * span.size
            and number.measure_gaps(span)[1] < 0.6 * span.size
            and span.bottom > number.y
        ]
        if beside and (first := min(beside, key=lambda span: span.top)).text[0].isupper():
            spans[index] = replace(number, top=first.top, bottom=first.bottom)
    return spans


def _is_adjacent(before: TextBox, word: TextBox) -> bool:
    # Justification stretches a real space well beyond the width of a narrow gutter.
    reach = (1.5 if before.spaced else 0.8) * max(word.size, before.size)
    if word.text in (",", ".", ")", ")."):  # after an icon
        reach = 6 * word.size
    return -0.5 * word.size < word.left - before.right < reach and _share_line(before, word)


def _share_line(before: TextBox, word: TextBox) -> bool:
    small, large = sorted((before.size, word.size))
    shifted = small < 0.85 * large and abs(word.left - before.right) < 0.3 * large
    overlaps = before.measure_gaps(word)[1] < -0.15 * small
    under = before.text[-1] in "/⁄" and before.is_near(word, 0.2 * large) and word.x > before.right
    return before.tag is word.tag and (
        before.is_level_with(word) or (shifted and overlaps) or under
    )


def _is_step_number(run: list[TextBox], after: TextBox) -> bool:
    """Whether a step's number is set off by its font, in place of a full stop."""
    number = run[0]
    if len(run) > 1 or len(number.text) > 2 or not number.text.isdecimal():
        return False
    stands_out = number.bold > after.bold or number.size > 1.2 * after.size
    return stands_out and after.text[0].isupper() and after.left - number.right < 2.5 * after.size


def _continues_run(run: list[TextBox], span: TextBox) -> bool:
    hangs = len(run) == 1 and _MARKER.fullmatch(run[0].text)
    space = 1.3 if "Courier" in span.font else 0.65  # a typewriter's is as wide as a letter
    return span.left - run[-1].right < (4 if hangs else space) * span.size


def _merge_run(run: list[TextBox]) -> TextBox:
    """Merges words, so that no note's mark, power or fraction becomes a number's last digit."""
    marked = list(run)
    for index, word in enumerate(run):
        around = run[max(0, index - 2) : index + 3]
        main = max(around, key=lambda other: (round(other.size), len(other.text)))
        if len(word.text) > 7 or word.ocr:
            continue
        rise = (main.bottom - 0.2 * main.size - word.bottom + 0.2 * word.size) / main.size
        small = word.size < 0.87 * main.size
        before = marked[index - 1].text if index else ""
        if rise > 0.18 and (
            small
            or (
                index
                and word.left - run[index - 1].right < WORD_GAP * main.size
                and word.text.isdecimal()
            )
        ):
            number, slash = (word.text[:-1], "/") if word.text[-1] in "/⁄" else (word.text, "")
            text = mark_raised(number) + slash
        elif small and (under := _DENOMINATOR.fullmatch(word.text)):
            if not (
                under[1] or before.endswith(("/", "⁄")) or (rise < -0.08 and before[-1:].isalnum())
            ):
                continue
            text = under[1] + mark_lowered(under[2])
        else:
            continue
        marked[index] = replace(word, text=text, size=main.size, top=main.top, bottom=main.bottom)
        if (
            index
            and not run[index - 1].spaced
            and word.left - run[index - 1].right < 0.3 * main.size
        ):
            marked[index].left = run[index - 1].right
    span = merge_texts(marked)
    return span if marked == run else replace(span, text=flatten(span.text))


def join_stacked_fractions(words: list[TextBox], rules: list[BoundingBox]) -> list[TextBox]:
    """Makes one word of two numbers with a short bar between them."""
    numbers = [word for word in words if word.text.isdecimal() and len(word.text) < 3]
    gone: set[int] = set()
    for bar in (rule for rule in rules if rule.height < rule.width < 16):
        near = [w for w in numbers if abs(w.x - bar.x) < 1.5 and abs(w.y - bar.y) < w.size]
        if len(near) == 2 and bar.width < max(word.width for word in near) + 4:
            upper, lower = sorted(near, key=lambda word: word.y)
            if upper.y < bar.y < lower.y and int(upper.text) < int(lower.text):
                size = 1.4 * upper.size
                upper.text = flatten(mark_fraction(upper.text, lower.text))
                upper.top, upper.bottom, upper.size = bar.y - 0.5 * size, bar.y + 0.5 * size, size
                upper.left += (0.2 if "/" in upper.text else -0.1) * size  # "1 5/16", but "4¾"
                upper.right, upper.spaced = bar.right, lower.spaced
                gone.add(id(lower))
    return [word for word in words if id(word) not in gone]


def bridge_symbols(spans: list[TextBox], symbols: Sequence[BoundingBox]) -> None:
    """Joins the halves of a line around a symbol, so that its gap is not taken for a gutter."""
    for symbol in symbols:
        level = [s for s in spans if s.is_level_with(symbol) and symbol.height < 3 * s.size]
        for before in (s for s in level if -2 < symbol.left - s.right < s.size):
            after = next((s for s in level if -2 < s.left - symbol.right < s.size), None)
            if after and _share_line(before, after) and not after.text[0].isupper():
                spans[spans.index(before)] = merge_texts([before, after])
                spans.remove(after)
                break


def mark_underlined(spans: list[TextBox], rules: list[BoundingBox]) -> None:
    """Marks the spans that are underlined from end to end."""
    underlines = [rule for rule in rules if rule.width > 20 and rule.height < 2]
    for span in spans:
        span.underlined = any(
            abs(rule.y - span.bottom) < 0.2 * span.size
            and abs(rule.left - span.left) < 2
            and abs(rule.right - span.right) < 0.7 * span.size
            for rule in underlines
        )


def widen_banners(texts: list[TextBox], frames: list[BoundingBox]) -> None:
    """Widens each heading to its bar or underline, which shows the columns that it spans."""
    usual = median([text.size for text in texts] or [0.0])
    for text in [text for text in texts if text.size > 1.25 * usual]:
        for frame in frames:
            bar = BoundingBox(frame.left, min(frame.top, text.top), frame.right, frame.bottom)
            near = frame.top < text.bottom + 0.8 * text.size and frame.height < 4 * text.size
            if near and bar.contains(text) and sum(map(bar.contains, texts)) == 1:
                text.right = max(text.right, frame.right - text.size)
