"""Reading scans and other pictures of text: which ones to recognise, and their rules and tints."""

from collections.abc import Iterator

import cv2
import numpy as np

from jumpseat.manual.pdf.extract.objects import IMAGE, PageObject
from jumpseat.manual.pdf.extract.ocr import OcrEngine, Recognition, is_doubtful, snap_sizes
from jumpseat.manual.pdf.extract.rendering import PageRenderer, Raster
from jumpseat.manual.pdf.extract.shapes import Shape
from jumpseat.manual.pdf.page import BoundingBox, PdfPage, TextBox, merge_boxes

_OCR_SCALE = 3.0  # pixels to a point
_MAX_OCR_SIDE = 3000
_FEW_CHARACTERS = 250  # a page with no more than a heading, a caption and its furniture
_INK = 60  # of 255, darker than its surroundings
_MAX_SKEW = 5.0  # degrees
_MAX_DOUBTS = 12  # figures that are named for one page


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
            self.doubtful += (word.text for word in layer if is_doubtful(word.text))
            pictures = merge_boxes((s.box for s in shapes if s.source.kind == IMAGE), 2)
            for region in (box for box in pictures if any(map(box.contains, layer))):
                self._take_layout(region, [word.grow(0.3 * word.size) for word in layer])
        bare = sum(len(word.text) for word in page.texts) < _FEW_CHARACTERS
        for region in self._find_regions(shapes):
            if any(map(region.contains, layer)):
                continue
            lines, share = self._find_print(region)
            fills_page = region.area > 0.8 * page.bounds.area
            is_text = (lines >= 3 and share > 0.4) or (fills_page and bare and lines > 0)
            is_diagram = bare and lines >= 3 and region.area > 0.15 * page.bounds.area
            if not (is_text or is_diagram or not page.texts):
                continue
            is_text |= not is_diagram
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
        boxes = (box for box, _ in mask.find_components() if box.width > 120 and box.height > 40)
        yield from merge_boxes(boxes, 0)

    def _crop(self, region: BoundingBox) -> Raster:
        left, top = max(region.left, self.grey.box.left), max(region.top, self.grey.box.top)
        box = BoundingBox(left, top, region.right, region.bottom)
        return Raster(self.grey.crop(box), box, self.grey.scale)

    def _find_print(self, region: BoundingBox) -> tuple[int, float]:
        """Returns how many runs of print a region seems to have, and their share of its ink.

        This takes a thousandth of the time of OCR, and spares the drawings and photographs.
        """
        grey = self._crop(region)
        ink = grey.with_pixels(grey.apply(cv2.MORPH_BLACKHAT, 7, 7).pixels > _INK)
        for rule in _find_rules(ink):
            ink.crop(rule.grow(0.5))[:] = False
        lines, inside = 0, 0
        for box, fill in ink.apply(cv2.MORPH_CLOSE, 6, 0).find_components():
            if 3.5 < box.height < 26 and box.width > box.height and fill > 0.4:
                pixels = ink.crop(box)
                strokes = (pixels[:, 1:] > pixels[:, :-1]).sum(axis=1).max()
                if strokes > 0.8 * box.width / box.height and strokes > 2:
                    lines += box.width > 4 * box.height
                    inside += int(pixels.sum())
        return lines, inside / max(1, int(ink.pixels.sum()))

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
        tints = [
            box
            for box, fill in shade.find_components()
            if fill > 0.85
            and box.width > 40
            and sum(a.area for a in lines if box.contains(a)) > 0.08 * box.area
        ]
        self.page.rules += rules
        self.page.tints += tints
        self.artwork.crop(grey.box)[:] = grey.pixels < paper - _INK
        for box in (*lines, *rules, *tints):
            self.artwork.crop(box.grow(1.5))[:] = 0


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
