"""Rendering any part of a page upright, with or without some of its objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from jumpseat.manual.pdf.extract.objects import PageObject
from jumpseat.manual.pdf.page import BoundingBox, rotate_rect

Pixels = NDArray[Any]
_SURVEY_SCALE = 1.5  # pixels to a point, at which the smallest legible type still leaves ink
_MAX_SURVEY_SIDE = 2400


@dataclass(frozen=True)
class Raster:
    """The pixels of a rectangle of the page: colours, greys, or a mask."""

    pixels: Pixels
    box: BoundingBox
    scale: float  # pixels to a point

    def crop(self, box: BoundingBox) -> Pixels:
        """Returns a view of the pixels that a box touches."""
        left, top = (box.left - self.box.left) * self.scale, (box.top - self.box.top) * self.scale
        right = max(0, math.ceil(left + box.width * self.scale))
        bottom = max(0, math.ceil(top + box.height * self.scale))
        return self.pixels[max(0, int(top)) : bottom, max(0, int(left)) : right]

    def to_box(self, x: float, y: float, width: float, height: float) -> BoundingBox:
        left, top = self.box.left + x / self.scale, self.box.top + y / self.scale
        return BoundingBox(left, top, left + width / self.scale, top + height / self.scale)

    def with_pixels(self, pixels: Pixels) -> "Raster":
        return Raster(pixels, self.box, self.scale)

    def to_grey(self) -> "Raster":
        return self.with_pixels(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))

    def compare(self, other: "Raster") -> "Raster":
        """Returns how much each pixel differs, in the colour that differs most."""
        red, green, blue = cv2.split(cv2.absdiff(self.pixels, other.pixels))
        return self.with_pixels(cv2.max(cv2.max(red, green), blue))

    def find_components(self) -> list[tuple[BoundingBox, float]]:
        """Returns the box of each connected part of a mask, and the share of it that is filled."""
        mask = np.ascontiguousarray(self.pixels, np.uint8)
        # Many times faster than labelling the pixels, since a page is mostly blank.
        contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        outlines = (contour for at, contour in enumerate(contours) if tree[0, at, 3] < 0)
        return [
            (self.to_box(x, y, w, h), float(np.count_nonzero(mask[y : y + h, x : x + w]) / (w * h)))
            for x, y, w, h in map(cv2.boundingRect, outlines)
        ]

    def apply(self, operation: int, width: float, height: float) -> "Raster":
        """Applies one of OpenCV's morphological operations, with a rectangle given in points."""
        shape = round(height * self.scale) | 1, round(width * self.scale) | 1
        pixels = self.pixels.astype(np.uint8, copy=False)
        return self.with_pixels(cv2.morphologyEx(pixels, operation, np.ones(shape, np.uint8)))


class PageRenderer:
    """Draws a page in the reader's coordinates: after `turns`, and with a scan's `skew` undone."""

    def __init__(self, page: Any, turns: int) -> None:
        page.set_rotation(0)
        self.page, self.turns = page, turns
        self.skew = 0.0  # degrees
        x0, y0, x1, y1 = page.get_bbox()
        self.bounds = BoundingBox(*rotate_rect(x0, y0, x1, y1, turns))
        longest = max(self.bounds.width, self.bounds.height, 1.0)
        self.survey_scale = min(_SURVEY_SCALE, _MAX_SURVEY_SIDE / longest)

    def survey(self, without: Sequence[PageObject]) -> Raster:
        """Renders the whole page, just finely enough to see what is where."""
        return self.render(self.bounds, self.survey_scale, without)

    def render(self, box: BoundingBox, scale: float, without: Sequence[PageObject] = ()) -> Raster:
        width, height = (max(1, math.ceil(side * scale)) for side in (box.width, box.height))
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        # PDFium first puts the origin at the page's top left corner.
        page_width, page_height = self.page.get_size()
        matrix = pdfium.PdfMatrix().translate(-page_width / 2, -page_height / 2)
        matrix = matrix.rotate(90 * self.turns + self.skew, ccw=True)
        matrix = matrix.translate(self.bounds.x - box.left, self.bounds.y - box.top)
        for hidden in without:
            raw.FPDFPageObj_SetIsActive(hidden.handle, False)
        raw.FPDF_RenderPageBitmapWithMatrix(
            bitmap,
            self.page,
            matrix.scale(scale, scale).to_raw(),
            raw.FS_RECTF(0, 0, width, height),
            raw.FPDF_REVERSE_BYTE_ORDER,
        )
        for hidden in without:
            raw.FPDFPageObj_SetIsActive(hidden.handle, True)
        pixels = bitmap.to_numpy().copy()
        bitmap.close()
        return Raster(pixels, box, scale)
