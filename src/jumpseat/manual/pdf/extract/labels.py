"""Taking the captions and labels of figures out of a page's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from jumpseat.manual.pdf.extract.rendering import Raster
from jumpseat.manual.pdf.page import PICTURE_FONT, BoundingBox, PdfPage, TextBox, union_bounds
from jumpseat.manual.pdf.spans import group_spans
from jumpseat.manual.prose import ends_sentence, starts_block, unwrap

_MAX_LABEL_WORDS = 4  # a longer caption may be the only place that tells where a part is
_MEASURE = re.compile(r"\d ?(?:[a-z°%]|[AVWLN]\b)")
_CAPTION = re.compile(
    r"(?i:fig(?:ure)?|abb(?:ildung)?|bild|illustration|图)\.? ?[A-Z]?-?\d[\d.-]*+[a-z]?+"
    r"(?:$|[.:：]| ?[-–—]| ?(?![a-z]))"
)


@dataclass
class FigureLabels:
    """The text that belongs to a figure."""

    caption: str = ""
    legend: tuple[str, ...] = ()
    places: list[BoundingBox] = field(default_factory=list)  # of the labels, which are in view


@dataclass(slots=True)
class _Phrase(BoundingBox):
    """Spans that stand right under one another, as the lines of a label or a paragraph do."""

    spans: list[TextBox]

    @property
    def text(self) -> str:
        return re.sub(r"(?<=[a-z])- (?=[a-z])", "", unwrap(span.text for span in self.spans))

    @property
    def is_short(self) -> bool:
        words = len(self.text.split())
        return (
            words <= _MAX_LABEL_WORDS + len(self.spans) - 1
            and len(self.spans) < 5
            and len(self.text) <= 60
        )


def take_labels(
    page: PdfPage,
    figures: list[BoundingBox],
    mask: Raster,
    diagrams: Sequence[tuple[BoundingBox, list[TextBox]]],
) -> list[FigureLabels]:
    """Returns each figure's labels. `diagrams` has the words that were recognised in pictures."""
    found = [FigureLabels() for _ in figures]
    if not figures:
        return found
    long = [span.size for span in page.texts if len(span.text) > 20]
    body = median(long or [span.size for span in page.texts] or [10.0])
    gone: set[int] = set()
    phrases = _group_phrases(page.texts)
    for phrase in phrases:
        figure, labels = min(
            zip(figures, found, strict=True), key=lambda pair: max(pair[0].measure_gaps(phrase))
        )
        across, down = figure.measure_gaps(phrase)
        if _CAPTION.match(phrase.text) and len(phrase.spans) < 4:
            if labels.caption or across > 2 * body or down > 0.25 * page.bounds.height:
                continue
            labels.caption = phrase.text
        elif _is_plain_caption(phrase, figure, body) and not labels.caption:
            labels.caption = phrase.text
            if not _reads_as_label(phrase):
                continue
        elif _is_label(phrase, figure, mask, body):
            labels.places.append(phrase)
            labels.legend += _list_names(phrase)
        else:
            continue
        gone.update(map(id, phrase.spans))
    for figure, labels in zip(figures, found, strict=True):
        if not labels.legend[1:]:
            continue
        # Among other labels, a few words are one more, though their line was not seen.
        around = BoundingBox(*union_bounds([figure, *labels.places]))
        for phrase in (phrase for phrase in phrases if id(phrase.spans[0]) not in gone):
            near = around.is_near(phrase, 2 * body) and around.left < phrase.x < around.right
            first = phrase.spans[0]
            if near and _reads_as_label(phrase) and not first.bold and first.size < 1.1 * body:
                labels.places.append(phrase)
                labels.legend += _list_names(phrase)
                gone.update(map(id, phrase.spans))
    page.texts = [span for span in page.texts if id(span) not in gone]
    sentences: dict[str, TextBox] = {}
    for region, words in diagrams:
        inside = (at for at, figure in enumerate(figures) if region.contains(figure))
        labels = found[next(inside, 0)]
        for phrase in _group_phrases(group_spans(words)):
            if len(re.findall(r"[^\W\d]{2,}", phrase.text)) > _MAX_LABEL_WORDS + 1:
                sentences.setdefault(phrase.text, phrase.spans[0])
            else:
                labels.legend += _list_names(phrase)
    page.texts += (replace(span, text=text, font=PICTURE_FONT) for text, span in sentences.items())
    for labels in found:
        labels.legend = tuple(dict.fromkeys(labels.legend))
    return found


def _group_phrases(spans: list[TextBox]) -> list[_Phrase]:
    groups: list[list[TextBox]] = []
    open_groups: list[list[TextBox]] = []
    for span in sorted(spans, key=lambda span: span.y):
        open_groups = [group for group in open_groups if span.y - group[-1].y < 1.5 * span.size]
        above = next((group for group in open_groups if _is_next_line(group[-1], span)), None)
        if above:
            above.append(span)
        else:
            groups.append([span])
            open_groups.append(groups[-1])
    return [_Phrase(*union_bounds(group), group) for group in groups]


def _is_next_line(last: TextBox, span: TextBox) -> bool:
    return last.measure_gaps(span)[0] < 0 and abs(last.size - span.size) < 0.2 * span.size


def _list_names(phrase: _Phrase) -> tuple[str, ...]:
    """Returns a label's text, unless it is only a callout's number or a stock number."""
    named = re.search(r"[^\W\d]{3}|[\u3400-\u9fff]", phrase.text)
    return (phrase.text,) if named and sum(map(str.isdigit, phrase.text)) < 4 else ()


def _reads_as_label(phrase: _Phrase) -> bool:
    text = phrase.text
    if text[0].islower() and text[-1] == "-":  # a part of a sentence, between symbols
        return False
    if not phrase.is_short or any(span.tag and span.tag.heading for span in phrase.spans):
        return False
    return not (
        ends_sentence(text) or (starts_block(text) and text[0] != "■") or _MEASURE.search(text)
    )


def _is_plain_caption(phrase: _Phrase, figure: BoundingBox, body: float) -> bool:
    """Whether text stands right under a figure, and is centred on it or in small type."""
    first = phrase.spans[0]
    below = 0 < first.y - figure.bottom < 2 * first.size and figure.left < first.x < figure.right
    centred = abs(phrase.x - figure.x) < first.size < phrase.left - figure.left
    plain = len(phrase.spans) < 3 and not first.bold and not starts_block(first.text)
    return below and plain and first.size < 1.1 * body and (centred or first.size < 0.9 * body)


def _is_label(phrase: _Phrase, figure: BoundingBox, mask: Raster, body: float) -> bool:
    first = phrase.spans[0]
    if (
        not _reads_as_label(phrase)
        or first.size > 1.1 * body
        or first.boxed > figure.contains(first)
    ):
        return False
    if figure.contains(phrase):
        return True
    if first.bold or not figure.is_near(phrase, 2 * first.size):
        return False
    # Text that is flush with a picture is part of the column. A label has a line that leads to it.
    flush = figure.measure_gaps(phrase)[0] < 0 and phrase.left < figure.left + first.size
    return not flush and bool(mask.crop(phrase.grow(0.9 * first.size)).any())
