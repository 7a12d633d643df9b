"""Recognising the words in a picture with RapidOCR, whose models come in its wheel."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any

import cv2
import numpy as np

from jumpseat.manual.pdf.extract.rendering import Pixels, Raster
from jumpseat.manual.pdf.page import BoundingBox, TextBox
from jumpseat.manual.prose import is_cjk

_DETECTION_PIXELS = 1_000_000  # the detector's time and memory grow with them
_MIN_CONFIDENCE = 0.7  # the mean of a line's characters, below which it is left out
_SURE = 0.9  # for each character of a figure
_LOOK_ALIKES = re.compile(r"\d[OoIl]+[\d.,]*\d|\b[OIl][.,]?\d|\d[OI]\b")
_TALL = re.compile(r"[A-ZÄÖÜ\dbdfhklß(/]")
_FIRST_ORDER = 1_000_000  # after the characters of the page itself


@dataclass
class Recognition:
    """What was read in one picture."""

    words: list[TextBox] = field(default_factory=list)
    areas: list[BoundingBox] = field(default_factory=list)  # the lines that hold those words
    doubtful: list[str] = field(default_factory=list)  # figures that may have been misread
    illegible: int = 0  # lines
    turns: int = 0  # if the text is not upright, the quarter turns that it lacks


class OcrEngine:
    """RapidOCR's detector and recogniser, which are loaded when they are first needed."""

    @cached_property
    def _engine(self) -> Any:
        from rapidocr import RapidOCR  # slow to import, and most manuals have no scans

        return RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
            }
        )

    def read(self, picture: Raster, *, may_turn: bool, wide_only: bool) -> Recognition:
        """Reads the lines of a picture. `wide_only` passes over lone digits, such as callouts."""
        boxes = self._detect_lines(picture)
        if may_turn and (turns := self._find_turns(picture, boxes)):
            return Recognition(turns=turns)
        result = Recognition()
        strokes: list[float] = []
        for box in boxes:
            if box.width < (1.8 if wide_only else 0.4) * box.height:
                continue
            pixels = picture.crop(box)
            text, confidence, details = self._recognise(pixels)
            if confidence < _MIN_CONFIDENCE or not text.strip():
                result.illegible += box.width > 4 * box.height
                continue
            line = Raster(_binarize(pixels), box, picture.scale)
            words = _place_words(line, text, details, result.doubtful)
            result.words += words
            result.areas.append(box)
            strokes += [_measure_stroke(line)] * len(words)
        snap_sizes(result.words)
        strokes = [stroke / word.size for word, stroke in zip(result.words, strokes, strict=True)]
        usual = median(strokes or [0.0])
        for order, (word, stroke) in enumerate(zip(result.words, strokes, strict=True)):
            word.order, word.bold = _FIRST_ORDER + order, stroke > 1.2 * usual
        return result

    def _detect_lines(self, picture: Raster) -> list[BoundingBox]:
        height, width = picture.pixels.shape[:2]
        shrink = min(1.0, math.sqrt(_DETECTION_PIXELS / (height * width)))
        size = max(32, round(width * shrink)), max(32, round(height * shrink))
        small = cv2.resize(picture.pixels, size, interpolation=cv2.INTER_AREA)
        found = self._engine(small, use_det=True, use_cls=False, use_rec=False)
        boxes = []
        for corners in [] if found.boxes is None else found.boxes:
            scaled = corners * (width / size[0], height / size[1])
            (left, top), (right, bottom) = scaled.min(0).round(), scaled.max(0).round()
            boxes.append(picture.to_box(*map(float, (left, top, right - left, bottom - top))))
        return boxes

    def _recognise(self, pixels: Pixels) -> tuple[str, float, Any]:
        found = self._engine(
            np.ascontiguousarray(pixels),
            use_det=False,
            use_cls=False,
            use_rec=True,
            return_word_box=True,
        )
        return found.txts[0], found.scores[0], found.word_results[0]

    def _find_turns(self, picture: Raster, boxes: list[BoundingBox]) -> int:
        """Tries the start of the longest lines both ways up."""
        level = [box for box in boxes if box.width > 3 * box.height]
        upright = [box for box in boxes if box.height > 3 * box.width]
        sideways = sum(box.height for box in upright) > 2 * sum(box.width for box in level)
        longest = sorted(upright if sideways else level, key=lambda b: -max(b.width, b.height))
        scores: Counter[int] = Counter()
        for turns in (1, 3) if sideways else (0, 2):
            for box in longest[:3]:
                line = np.rot90(picture.crop(box), -turns)
                text, confidence, _ = self._recognise(line[:, : 7 * len(line)])
                scores[turns] += round(100 * confidence * (len(text) > 2))
            if scores[turns] > 95 * len(longest[:3]):
                break
        return max(scores, key=scores.__getitem__, default=0)


def is_doubtful(word: str) -> bool:
    """Whether a figure holds a letter that looks like a digit, as "1O0" does."""
    return bool(_LOOK_ALIKES.search(word))


def snap_sizes(words: list[TextBox]) -> None:
    """Gives the usual size to the words that are near it, since OCR can only estimate sizes."""
    if not words:
        return
    usual = round(median(word.size for word in words for _ in word.text), 1)
    for word in words:
        if 0.8 < word.size / usual < 1.17:
            base = word.bottom - 0.2 * word.size
            word.size, word.top, word.bottom = usual, base - 0.8 * usual, base + 0.2 * usual


def _binarize(pixels: Pixels) -> Pixels:
    """Returns where a line has ink, be that dark on light or light on dark."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    ink = 1 - ink if ink.mean() > 0.5 else ink
    ink[ink.mean(axis=1) > 0.9] = 0  # an underline, or the edge of a cell
    ink[:, ink.mean(axis=0) > 0.95] = 0
    return ink


def _measure_stroke(line: Raster) -> float:
    """Returns the mean thickness of the strokes, as twice the ink over its outline."""
    ink = line.pixels
    outline = (ink[1:] != ink[:-1]).sum() + (ink[:, 1:] != ink[:, :-1]).sum()
    return float(2 * ink.sum() / max(1, outline) / line.scale)


def _measure_type(line: Raster, text: str) -> tuple[float, float]:
    """Returns the baseline and the font size, from the rows that have ink."""
    rows = line.pixels.sum(axis=1)
    peak = int(np.convolve(rows, np.ones(max(1, len(rows) // 3)), "same").argmax())
    blank = np.flatnonzero(rows <= 0.02 * rows.max())  # beyond them is the next line's ink
    top = int(blank[blank < peak].max(initial=-1)) + 1
    end = int(blank[blank > peak].min(initial=len(rows)))
    if 2 * sum(map(is_cjk, text)) > len(text):
        base, size = end - 0.12 * (end - top), (end - top) / 0.92
    else:
        own = rows[top:end]
        base = top + int(np.flatnonzero(own >= 0.35 * own.max())[-1]) + 1
        size = (base - top) / (0.73 if _TALL.search(text) else 0.6)
    if not any(map(str.isalnum, text)) or size < 0.3 * len(rows):
        base, size = 0.75 * len(rows), 0.75 * len(rows)
    return line.box.top + base / line.scale, size / line.scale


def _place_words(line: Raster, text: str, details: Any, doubtful: list[str]) -> list[TextBox]:
    """Splits a line into words, by the column at which the recogniser saw each character."""
    base, size = _measure_type(line, text)
    step = line.box.width / details.line_txt_len
    centres = iter(line.box.left + (c + 0.5) * step for cols in details.word_cols for c in cols)
    words: list[TextBox] = []
    for match in re.finditer(r"\S+", text):
        xs = [next(centres) for _ in match[0]]
        # The detector joins cells that are close, and the recogniser may put no space between.
        cuts = [i for i in range(1, len(xs)) if xs[i] - xs[i - 1] > 2.2 * size]
        for start, end in zip([0, *cuts], [*cuts, len(xs)], strict=True):
            word = match[0][start:end]
            half = (0.5 if is_cjk(word[0]) else 0.3) * size
            left, right = xs[start] - half, xs[end - 1] + half
            words.append(
                TextBox(left, base - 0.8 * size, right, base + 0.2 * size, word, size, False, 0)
            )
            words[-1].spaced = words[-1].ocr = True
            least = min(details.confs[match.start() + start : match.start() + end])
            if any(map(str.isdigit, word)) and (least < _SURE or is_doubtful(word)):
                doubtful.append(word)
    if len(inked := np.flatnonzero(line.pixels.any(axis=0))):
        left, right = (line.box.left + float(x) / line.scale for x in inked[[0, -1]])
        words[0].left = left if abs(left - words[0].left) < size else words[0].left
        words[-1].right = right if abs(right - words[-1].right) < size else words[-1].right
    return words
