"""Giving a Word document's figures their captions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from jumpseat.manual.prose import clean, ends_sentence
from jumpseat.manual.word.content import Content, WordFigure, WordParagraph, WordTextBox

_NUMBERED_CAPTION = re.compile(
    r"(?:Fig(?:ure)?|Illustration|Abb(?:ildung)?|Bild|图)\.? ?[A-Z]?\d[\d.-]*(?:$|[:.]| [^a-z])"
)
_TABLE_CAPTION = re.compile(r"Tab(?:le|elle|\.)|表")


def attach_captions(content: list[Content]) -> list[Content]:
    """Moves each caption into the figure just below it or, failing that, those just above it."""
    found: list[Content] = []
    bare: dict[int, WordFigure] = {}  # the figures just read that have no caption, by place
    above: Content | None = None  # the caption just read, if no figure has taken it
    for item in _unbox_captions(content):
        if isinstance(item, WordFigure) and above:
            found[-1:] = [_add_caption(item, above), *_keep_if_sentence(above)]
            above = None
        elif isinstance(item, WordFigure):
            bare[len(found)] = item
            found.append(item)
        elif bare and _get_caption(item):
            for at, figure in bare.items():
                found[at] = _add_caption(figure, item)
            found += _keep_if_sentence(item)
            bare = {}
        elif not (_is_blank(item) and (above or bare)):
            found.append(item)
            bare, above = {}, item if _get_caption(item) else None
    return found


def _add_caption(figure: WordFigure, caption: Content) -> WordFigure:
    return WordFigure(replace(figure.picture, caption=_get_caption(caption)))


def _keep_if_sentence(caption: Content) -> list[Content]:
    """A caption such as "Never lift the car here." is also part of the text."""
    return [caption] if ends_sentence(_get_caption(caption)) else []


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
