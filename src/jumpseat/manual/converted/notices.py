"""Deciding how far a "WARNING" on a line of its own reaches, now that its box is lost."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from jumpseat.manual.converted.margins import find_quantile
from jumpseat.manual.converted.reflow import Paragraph
from jumpseat.manual.cues import follows_on, mentions_hazard
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading, parse_lone_label
from jumpseat.manual.prose import apply_label, classify, ends_sentence

_MIN_NOTICES = 10  # from which the width of their boxes is estimated
_TOLERANCE = 0.008  # of the margin


def apply_notices(paragraphs: Sequence[Paragraph]) -> Iterator[Element]:
    """Yields the paragraphs as elements, with each label in front of all that it governs."""
    for paragraph in paragraphs:
        paragraph.element = paragraph.element or (
            Heading(paragraph.level, paragraph.text)
            if paragraph.level
            else classify(paragraph.text, paragraph.page)
        )
    labels = {
        at: label
        for at, paragraph in enumerate(paragraphs)
        if paragraph.element and (label := parse_lone_label(paragraph.element))
    }
    starts = [*labels, len(paragraphs)]
    runs = {
        at: list(takewhile(_may_be_governed, paragraphs[at + 1 : end]))
        for at, end in zip(labels, starts[1:], strict=True)
    }
    indented = _find_indented_margin(list(runs.values()))
    for at, run in runs.items():
        count = (
            _count_by_width(run, indented)
            if indented
            else _count_by_words(run, at > 0 and _is_item(paragraphs[at - 1]))
        )
        for paragraph in run[:count]:
            if isinstance(paragraph.element, Block):
                paragraph.element = apply_label(labels[at], paragraph.element)
        if count:
            paragraphs[at].element = None
    for paragraph in paragraphs:
        if paragraph.element and (paragraph.text or isinstance(paragraph.element, Block)):
            yield paragraph.element
        yield from paragraph.figures


def _may_be_governed(paragraph: Paragraph) -> bool:
    block = paragraph.element
    return isinstance(block, Block) and block.kind in (BlockKind.TEXT, BlockKind.ITEM)


def _find_indented_margin(runs: Sequence[Sequence[Paragraph]]) -> float:
    """Returns the width at which a notice's later paragraphs wrap, if they are indented."""
    fills = [run[1].fill for run in runs if len(run) > 1 and run[1].wrapped]
    if len(fills) < _MIN_NOTICES or (margin := find_quantile(fills, 0.85)) > 0.96:
        return 0
    return margin + _TOLERANCE


def _count_by_width(run: Sequence[Paragraph], indented: float) -> int:
    """Counts the paragraphs before one that is too wide for the notice's box, or for its list."""
    for at, paragraph in enumerate(run[1:], 1):
        if paragraph.apart and not _is_item(paragraph):
            return at
        if paragraph.fill > indented:
            leads = paragraph.text.endswith(":") or mentions_hazard(paragraph.text)
            if paragraph.fill > 0.98 or not leads:
                return at
    return len(run)


def _count_by_words(run: Sequence[Paragraph], interrupts_list: bool) -> int:
    """Counts the first paragraph, its list, and those that go on about hazards."""
    count = min(1, len(run))
    for at, paragraph in enumerate(run[1:], 1):
        before = run[at - 1]
        if at > count + 1 or (paragraph.apart and at > count):
            break
        if _is_item(paragraph):
            follows_lead = at == 1 and (not interrupts_list or mentions_hazard(paragraph.text))
            belongs = at == count and (
                _is_item(before) or follows_lead or before.text.endswith(":")
            )
        elif _is_item(before) and not mentions_hazard(paragraph.text):
            break
        else:
            opened = before.text.endswith(":") or (at == 1 and not ends_sentence(before.text))
            belongs = mentions_hazard(paragraph.text) or (
                at == count and (opened or follows_on(paragraph.text))
            )
        if belongs:
            count = at + 1
    return count


def _is_item(paragraph: Paragraph) -> bool:
    return isinstance(paragraph.element, Block) and paragraph.element.kind is BlockKind.ITEM
