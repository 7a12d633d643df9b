"""Reading scans and other pictures of text: which ones to recognise, and their rules and tints."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from jumpseat.manual.pdf.extract.objects import IMAGE, PageObject
from jumpseat.manual.pdf.extract.ocr import OcrEngine, Recognition, is_doubtful, snap_sizes
from jumpseat.manual.pdf.extract.rendering import PageRenderer, Raster
from jumpseat.manual.pdf.extract.shapes import Shape
from jumpseat.manual.pdf.page import PICTURE_FONT, BoundingBox, PdfPage, TextBox, merge_boxes

_OCR_SCALE = 3.0  # pixels to a point
_MAX_OCR_SIDE = 3000
_FEW_CHARACTERS = 250  # a page with no more than a heading, a caption and its furniture
_INK = 60  # of 255, darker than its surroundings
_MAX_SKEW = 5.0  # degrees
_MAX_DOUBTS = 12  # figures that are named for one page


@dataclass(frozen=True)
class _Print:
    """What a picture seems to hold."""

    lines: int  # runs of print
    long_lines: int  # those as long as several words
    share: float  # of its ink that is print
    rules: int  # horizontal ones, across most of it

    @property
    def is_text(self) -> bool:
        """Whether it is prose or a table, and not a drawing with labels."""
        if self.share > 0.85:
            return self.lines >= 2 or self.long_lines > 0 or self.rules >= 2
        return self.share > 0.6 and (self.long_lines >= 3 or (self.rules >= 3 and self.lines > 0))

    @property
    def is_page(self) -> bool:
        """Whether it has enough print for a scanned page, whatever figures there are besides."""
        return self.share > 0.25 or (self.share > 0.1 and self.long_lines >= 2)


class ScanReader:
    """Adds the text of one page's pictures to the page, and takes it out of the mask of artwork."""

    def __init__(
        self, page: PdfPage, renderer: PageRenderer, backdrop: Raster, artwork: Raster
    ) -> None:
        self.page, self.renderer, self.artwork = page, renderer, artwork
        self.grey = backdrop.to_grey()
        self.diagrams: list[tuple[BoundingBox, list[TextBox]]] = []  # with the words in them
        self.doubtful: list[str] = []

    def read(
        self, shapes: list[Shape], texts: list[PageObject], engine: OcrEngine, may_turn: bool
    ) -> int:
        """Returns the quarter turns by which the page must be read again, or else 0."""
        page = self.page
        if layer := [word for word in page.texts if word.ocr]:
            snap_sizes(layer)
            _restore_bullets(layer)
            self.doubtful += (word.text for word in layer if is_doubtful(word.text))
            pictures = merge_boxes((s.box for s in shapes if s.source.kind == IMAGE), 2)
            for region in (box for box in pictures if any(map(box.contains, layer))):
                self._take_layout(region, [word.grow(0.3 * word.size) for word in layer])
        bare = sum(len(word.text) for word in page.texts) < _FEW_CHARACTERS
        for region in self._find_regions(shapes):
            if any(map(region.contains, layer)):
                continue
            found_print = self._find_print(region)
            is_scan = region.area > 0.8 * page.bounds.area and bare
            is_text = found_print.is_text or (is_scan and found_print.is_page)
            is_diagram = bare and found_print.lines >= 3 and region.area > 0.15 * page.bounds.area
            if not (is_text or is_diagram or not page.texts):
                continue
            scale = min(_OCR_SCALE, _MAX_OCR_SIDE / max(region.width, region.height))
            picture = self.renderer.render(region.grow(4), scale, texts)
            found = engine.read(picture, may_turn=may_turn and bare, wide_only=not is_text)
            if found.turns:
                return found.turns
            self._add(region, found, is_text)
        if doubts := list(dict.fromkeys(word.strip(".,;:()") for word in self.doubtful)):
            more = f" and {len(doubts) - _MAX_DOUBTS} more" if doubts[_MAX_DOUBTS:] else ""
            named = ", ".join(f"“{word}”" for word in doubts[:_MAX_DOUBTS])
            page.problems.append(f"OCR may have misread {named}{more}; compare with the page")
        return 0

    def _add(self, region: BoundingBox, found: Recognition, is_text: bool) -> None:
        if not found.words:
            if not self.page.texts:
                self.page.problems.append("only pictures, in which no text was found")
            return
        if not is_text:
            self.diagrams.append((region, found.words))
            self.page.problems.append("a diagram, of which only the labels were read, by OCR")
            return
        if sum(len(word.text) for word in self.page.texts if not word.ocr) >= _FEW_CHARACTERS:
            for word in found.words:
                word.font = PICTURE_FONT
        self.page.texts += found.words
        self.doubtful += found.doubtful
        self._take_layout(region, found.areas)
        if found.illegible:
            self.page.problems.append("lines that OCR could not make out were left out")

    def _find_regions(self, shapes: list[Shape]) -> Iterator[BoundingBox]:
        """Yields the parts of the page that hold one picture each, however it is put together."""
        if not self.artwork.pixels.any():
            return
        if not self.page.texts:
            yield self.page.bounds
            return
        mask = self.artwork.apply(cv2.MORPH_DILATE, 12, 12)
        for shape in shapes:
            if shape.source.kind == IMAGE and self.artwork.crop(shape.box).any():
                mask.crop(shape.box)[:] = 1
        boxes = (box for box, _ in mask.find_components() if box.width > 100 and box.height > 16)
        yield from merge_boxes(boxes, 0)

    def _crop(self, region: BoundingBox) -> Raster:
        left, top = max(region.left, self.grey.box.left), max(region.top, self.grey.box.top)
        box = BoundingBox(left, top, region.right, region.bottom)
        return Raster(self.grey.crop(box), box, self.grey.scale)

    def _find_print(self, region: BoundingBox) -> _Print:
        """Looks for runs of print, far faster than OCR does, to spare drawings and photographs."""
        grey = self._crop(region)
        ink = grey.with_pixels(grey.apply(cv2.MORPH_BLACKHAT, 7, 7).pixels > _INK)
        rules = _find_rules(ink)
        for rule in rules:
            ink.crop(rule.grow(0.5))[:] = False
        lines, long_lines, inside = 0, 0, 0
        for box, fill in ink.apply(cv2.MORPH_CLOSE, 6, 0).find_components():
            if 3.5 < box.height < 26 and box.width > box.height and fill > 0.4:
                pixels = ink.crop(box)
                strokes = (pixels[:, 1:] > pixels[:, :-1]).sum(axis=1).max()
                if strokes > 0.8 * box.width / box.height and strokes > 2:
                    lines += box.width > 4 * box.height
                    long_lines += box.width > 12 * box.height
                    inside += int(pixels.sum())
        ground = grey.apply(cv2.MORPH_CLOSE, 5, 5)
        dark = ground.with_pixels(ground.pixels < np.percentile(ground.pixels, 90) - 100)
        # A table's dark header spans it, which the dark parts of a picture seldom do.
        solid = sum(
            box.area * fill * grey.scale**2
            for box, fill in dark.find_components()
            if box.width < 0.8 * region.width or box.height > 0.3 * region.height
        )
        share = inside / max(1, int(ink.pixels.sum()) + solid)
        return _Print(lines, long_lines, share, sum(r.width > 0.7 * region.width for r in rules))

    def _take_layout(self, region: BoundingBox, lines: list[BoundingBox]) -> None:
        """Adds a scan's rules and tints to the page, and leaves only its figures as artwork."""
        grey = self._crop(region)
        if not grey.pixels.size:
            return
        ground = grey.apply(cv2.MORPH_CLOSE, 5, 5)  # without its print
        paper = float(np.percentile(ground.pixels, 85))
        strokes = grey.with_pixels(cv2.absdiff(ground.pixels, grey.pixels) > _INK // 2)
        rules = [
            rule
            for rule in _find_rules(strokes)
            if not any(line.contains(rule) and rule.width < line.width for line in lines)
        ]
        shade = ground.with_pixels(ground.pixels < paper - 15).apply(cv2.MORPH_CLOSE, 4, 4)
        dark = grey.with_pixels(grey.pixels < paper / 2)  # with light print, which closing widens
        bars = dark.apply(cv2.MORPH_CLOSE, 4, 4).apply(cv2.MORPH_OPEN, 70, 8).find_components()
        areas = shade.find_components() + [bar for bar in bars if dark.crop(bar[0]).mean() > 0.7]
        tints = [
            box
            for box, fill in areas
            if fill > 0.85 and box.width > 40
            if sum(line.area for line in lines if box.contains(line)) > 0.08 * box.area
        ]
        for tint in tints:  # the edges of a shaded row, and the walls that a dark one hides
            walls = [r.x for r in rules if r.height > r.width and r.is_near(tint, 3)]
            if walls[2:]:
                rules += (BoundingBox(tint.left, y, tint.right, y) for y in (tint.top, tint.bottom))
            if np.median(grey.crop(tint)) < paper / 2:
                rules += (BoundingBox(x, tint.top, x, tint.bottom) for x in walls)
                for word in filter(tint.contains, self.page.texts):
                    word.bold = True
        self.page.rules += rules
        self.page.tints += tints
        self.artwork.crop(grey.box)[:] = grey.pixels < paper - _INK
        for box in (*lines, *rules, *tints):
            self.artwork.crop(box.grow(1.5))[:] = 0


def _restore_bullets(words: list[TextBox]) -> None:
    """Mends the bullets that another program's OCR took for letters."""
    for before, word, after in zip([None, *words], words, words[1:], strict=False):
        opens_line = before is None or not before.is_level_with(word)
        if word.text in ("e", "o", "¢", "«", "©", "°") and opens_line and after.text[0].isupper():
            word.text = "•"


def _find_rules(ink: Raster) -> list[BoundingBox]:
    return [
        box
        for size in ((28, 0), (0, 20))
        for box, _ in ink.apply(cv2.MORPH_OPEN, *size).find_components()
        if min(box.width, box.height) < 3.5
    ]


def estimate_skew(page: Raster) -> float:
    """Returns the angle that levels a scan's lines: that at which its rows of ink are sharpest."""
    ys, xs = np.nonzero(page.to_grey().apply(cv2.MORPH_BLACKHAT, 7, 7).pixels > _INK)
    if not len(ys):
        return 0.0
    step = 1 + len(ys) // 50_000
    ys, xs = ys[::step], xs[::step]

    def measure_sharpness(angle: float) -> float:
        rows = ys + xs * np.tan(np.radians(angle))
        return float((np.bincount(np.rint(rows - rows.min()).astype(int)) ** 2).sum())

    best = max(np.arange(-_MAX_SKEW, _MAX_SKEW + 0.05, 0.1).tolist(), key=measure_sharpness)
    return float(best) if measure_sharpness(best) > 1.05 * measure_sharpness(0.0) else 0.0
