"""Giving a Word document's figures their captions and legends."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element
from jumpseat.manual.prose import clean, ends_sentence
from jumpseat.manual.word.content import Content, WordFigure, WordParagraph, WordTextBox

_NUMBERED_CAPTION = re.compile(
    r"(?:Fig(?:ure)?|Illustration|Abb(?:ildung)?|Bild|图)\.? ?[A-Z]?\d[\d.-]*(?:$|[:.]| [^a-z])"
)
_TABLE_CAPTION = re.compile(r"Tab(?:le|elle|\.)|表")
_HAS_OBJECT = re.compile(r"\d+\. (?:\w+ ){1,2}(?:the|a|an|your|it|all|both|den|die|das)\b")
_MAX_LEGEND_WORDS = 9


def attach_captions(content: list[Content]) -> list[Content]:
    """Moves each caption into the figures just below it or, failing that, just above it."""
    found: list[Content] = []
    bare: list[int] = []  # the places of the figures just read that have no caption
    caption = ""  # the one just read, if no figure has taken it
    for item in _unbox_captions(content):
        if isinstance(item, WordFigure):
            if caption:
                found[-1] = WordFigure(replace(item.picture, caption=caption))
            else:
                bare.append(len(found))
                found.append(item)
            caption = ""
        elif bare and (text := _get_caption(item)):
            for at in bare:
                figure = found[at]
                assert isinstance(figure, WordFigure)
                found[at] = WordFigure(replace(figure.picture, caption=text))
            bare = []
        elif not (_is_blank(item) and (caption or bare)):
            found.append(item)
            bare, caption = [], _get_caption(item)
    return found


def attach_legends(elements: list[Element]) -> list[Element]:
    """Gives a figure the numbered names under it. They stay as items, but are no longer steps."""
    found: list[Element] = []
    for is_step, run in groupby(
        elements, lambda e: isinstance(e, Block) and e.kind is BlockKind.STEP
    ):
        steps = list(run)
        figure = found[-1] if found else None
        under_figure = isinstance(figure, Block) and figure.kind is BlockKind.FIGURE
        if is_step and isinstance(figure, Block) and under_figure and _is_legend(steps):
            legend = tuple(step.text for step in steps)
            pictures = tuple(replace(picture, legend=legend) for picture in figure.pictures)
            found[-1] = replace(figure, pictures=pictures)
            found += (
                replace(step, kind=BlockKind.ITEM, text=step.text.partition(" ")[2])
                for step in steps
                if isinstance(step, Block)
            )
        else:
            found += steps
    return found


def _is_legend(steps: list[Element]) -> bool:
    return (
        len(steps) > 1
        and steps[0].text.startswith("1. ")
        and not any(ends_sentence(step.text) or _HAS_OBJECT.match(step.text) for step in steps)
        and all(len(step.text.split()) <= _MAX_LEGEND_WORDS for step in steps)
    )


def _unbox_captions(content: list[Content]) -> Iterator[Content]:
    """Takes captions out of the text boxes in which Word puts those of floating pictures."""
    for item in content:
        inner = (
            [i for i in item.content if not _is_blank(i)] if isinstance(item, WordTextBox) else []
        )
        if len(inner) == 1 and _get_caption(inner[0]):
            yield inner[0]
        else:
            yield item


def _get_caption(item: Content) -> str:
    if not isinstance(item, WordParagraph) or item.heading_level is not None:
        return ""
    text = clean(item.text)
    if item.label and _NUMBERED_CAPTION.match(item.label.text):
        text = f"{item.label.text} {text}"
    styled = any("caption" in name.lower() for name in item.styles)
    numbered = len(text) < 200 and _NUMBERED_CAPTION.match(text)
    return text if (styled or numbered) and not _TABLE_CAPTION.match(text) else ""


def _is_blank(item: Content) -> bool:
    return isinstance(item, WordParagraph) and not (clean(item.text) or item.symbols or item.label)
