"""Finding a page's figures and symbols, and rendering each as a picture.

Artwork is whatever shows and is neither text nor layout. It is found in pixels, so that drawings,
images and mixtures of both are treated alike, and nothing hidden is taken.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import cv2
import numpy as np
from PIL import Image

from jumpseat.manual.document import Picture
from jumpseat.manual.pdf.extract.labels import take_labels
from jumpseat.manual.pdf.extract.objects import IMAGE, TEXT, PageObject
from jumpseat.manual.pdf.extract.rendering import PageRenderer, Raster
from jumpseat.manual.pdf.extract.shapes import Shape
from jumpseat.manual.pdf.page import (
    PICTURE_FONT,
    Artwork,
    BoundingBox,
    PdfPage,
    TextBox,
    merge_boxes,
    union_bounds,
)
from jumpseat.manual.pdf.structure_tree import StructureTag
from jumpseat.manual.pictures import MAX_SIDE, encode_webp

MAX_PAGE_PICTURES = 200
_MIN_SIDE = 4.5  # points
_SYMBOL_SIDE = 45  # points; no smaller picture has labels, or is part of its neighbour
_SYMBOL_PIXELS = 96
_MAX_NAME_CHARACTERS = 40
_FIGURE_SCALE = 2.5  # pixels to a point


def mask_artwork(
    page: PdfPage,
    shapes: list[Shape],
    objects: list[PageObject],
    renderer: PageRenderer,
    backdrop: Raster,
) -> Raster:
    """Returns where the page's artwork shows. Images that only lie behind text become banners."""
    words = [word for word in page.texts + page.rotated if not word.ocr]
    centres = np.array([(word.x, word.y, word.area) for word in words]).reshape(-1, 3)
    layout = set()
    for shape in shapes:
        box = shape.box
        if not (shape.square or shape.source.kind == IMAGE or box.width > 100):
            continue
        xs, ys, areas = centres.T
        inside = areas[(box.left < xs) & (xs < box.right) & (box.top < ys) & (ys < box.bottom)]
        if shape.square:
            long = max(box.width, box.height) > 0.2 * min(page.bounds.width, page.bounds.height)
            is_layout = len(inside) > 0 or (long and min(box.width, box.height) < 12)
        else:
            is_layout = inside.sum() > 0.08 * box.area or (
                len(inside) > 0 and box.width > 8 * box.height
            )
            is_layout = is_layout or (box.area > 0.8 * page.bounds.area and len(inside) > 40)
            if is_layout and shape.source.kind == IMAGE:
                page.frames.append(box)
        if is_layout:
            layout.add(shape.source)
    if all(each.kind == TEXT or each in layout for each in objects):
        return backdrop.with_pixels(np.zeros(backdrop.pixels.shape[:2], np.uint8))
    plain = renderer.survey([each for each in objects if each not in layout])
    return backdrop.with_pixels((backdrop.compare(plain).pixels > 12).astype(np.uint8))


def take_bullets(page: PdfPage, mask: Raster) -> None:
    """Turns the dots and squares that are drawn before lines into words."""
    if not page.texts or not mask.pixels.any():
        return
    size = median(word.size for word in page.texts)
    for box, _ in mask.apply(cv2.MORPH_CLOSE, 4, 4).find_components():
        if not (0.2 * size < box.height < 0.65 * size and 0.7 < box.width / box.height < 1.4):
            continue
        level = [(at, w) for at, w in enumerate(page.texts) if w.top < box.y < w.bottom]
        if any(word.left < box.right and word.right > box.left - size for _, word in level):
            continue
        after = [(at, word) for at, word in level if 0 < word.left - box.right < 2.5 * size]
        if after:
            at, word = min(after, key=lambda found: found[1].left)
            page.texts.insert(at, replace(word, left=box.left, right=box.right, text="•"))
            mask.crop(box)[:] = 0


def name_symbols(page: PdfPage, shapes: list[Shape], mask: Raster) -> None:
    """Adds the alternative text of a symbol in a sentence or a table's cell as a word."""
    parts: dict[tuple[StructureTag, str], list[BoundingBox]] = defaultdict(list)
    for shape in shapes if page.tagged else []:
        if (source := shape.source).tag and 0 < len(source.alt) <= _MAX_NAME_CHARACTERS:
            parts[source.tag, source.alt].append(shape.box)
    for (tag, alt), boxes in parts.items():
        for box in merge_boxes(boxes, 2):
            level = [w for w in page.texts if w.tag is tag and w.is_level_with(box)]
            if _is_figure(box) or not (level or tag.cell) or not mask.crop(box).any():
                continue
            before = [word for word in level if word.left < box.left]
            like = [*before[::-1], *level, *page.texts][0]
            word = replace(
                like, left=box.left, right=box.right, text=alt, font=PICTURE_FONT, tag=tag
            )
            word.spaced, word.bold = True, like.bold and bool(level)
            if not level:
                word.top, word.bottom = box.y - like.size / 2, box.y + like.size / 2
            at = page.texts.index(like) + bool(before) if level else len(page.texts)
            page.texts.insert(at, word)


def find_artwork(page: PdfPage, shapes: list[Shape], mask: Raster) -> list[BoundingBox]:
    """Returns the box of each figure and symbol. The page's tables must have been found."""
    for cell in (cell for grid in page.grids for cell in grid.cells if grid.ruled):
        inner = mask.crop(cell.grow(-2)).copy()
        mask.crop(cell.grow(2))[:] = 0
        if inner.size and inner.mean() < 0.97:  # or else it is the cell's shading
            mask.crop(cell.grow(-2))[:] = inner
    for border in page.borders:
        mask.crop(border.grow(2))[:] = 0
    words = [word for word in page.texts if word.font != PICTURE_FONT or word.ocr]
    for word in words if mask.pixels.any() else []:  # underlines
        under = BoundingBox(
            word.left - 2, word.bottom - 0.3 * word.size, word.right + 2, word.bottom + 1
        )
        mask.crop(under)[:] = 0
    parts = mask.apply(cv2.MORPH_CLOSE, 3, 3).find_components()
    boxes = [
        box
        for box, fill in parts
        if min(box.width, box.height) > 2.5
        and not _is_decoration(box, fill, shapes)
        and not _is_behind_text(box, words)
    ]
    boxes = sorted(boxes, key=lambda box: -box.area)[: 5 * MAX_PAGE_PICTURES]
    boxes = _join_parts(merge_boxes(boxes, 2), page, shapes)
    boxes = [
        part
        for box in boxes
        if min(box.width, box.height) > _MIN_SIDE and not _is_behind_text(box, words)
        for part in _split_stack(box, mask)
    ]
    if boxes[MAX_PAGE_PICTURES:]:
        page.problems.append(f"only the {MAX_PAGE_PICTURES} largest pictures were kept")
    return sorted(boxes, key=lambda box: -box.area)[:MAX_PAGE_PICTURES]


def _is_decoration(box: BoundingBox, fill: float, shapes: list[Shape]) -> bool:
    """Whether a connected piece of ink is a bar, a bracket or a plain tint."""
    longest, shortest = max(box.width, box.height), min(box.width, box.height)
    if (longest > 10 * shortest and longest > 60) or (box.height > 2.5 * box.width < 20):
        return True
    if fill < 0.9 or longest < 12:
        return False
    touching = [shape for shape in shapes if shape.box.is_near(box, -1)]
    return bool(touching) and all(shape.square for shape in touching)


def _is_behind_text(box: BoundingBox, words: list[TextBox]) -> bool:
    """Whether a box is a frame or a background, and not a figure with a few labels in it."""
    inside = [word for word in words if box.contains(word)]
    area = sum(word.area for word in inside)
    if area < (0.12 if _is_figure(box) else 0.05) * box.area:
        return False
    text = BoundingBox(*union_bounds(inside))
    return text.height > 0.25 * box.height and area > 0.4 * text.area


def _split_stack(box: BoundingBox, mask: Raster) -> list[BoundingBox]:
    """Parts a column of symbols that stand close under one another."""
    if box.width > _SYMBOL_SIDE or box.height < 1.7 * box.width:
        return [box]
    rows = Raster(mask.crop(box).max(axis=1, keepdims=True), box, mask.scale)
    parts = [BoundingBox(box.left, r.top, box.right, r.bottom) for r, _ in rows.find_components()]
    return parts if parts and all(part.height > 0.6 * box.width for part in parts) else [box]


def _join_parts(boxes: list[BoundingBox], page: PdfPage, shapes: list[Shape]) -> list[BoundingBox]:
    """Joins the parts of one image, and the small parts around a figure that are in no text."""
    for shape in shapes:
        if shape.source.kind == IMAGE and shape.box.area < 0.8 * page.bounds.area:
            parts = [box for box in boxes if shape.box.contains(box)]
            if parts[1:]:
                boxes = [box for box in boxes if box not in parts]
                boxes.append(BoundingBox(*union_bounds(parts)))
    cells = [cell for grid in page.grids for cell in grid.cells]
    joined: list[BoundingBox] = []
    for box in sorted(merge_boxes(boxes, 0), key=lambda box: -box.area):
        loose = not any(cell.contains(box) for cell in cells)
        for index, figure in enumerate(joined if loose else []):
            both = BoundingBox(*union_bounds([figure, box]))
            if _is_figure(figure) and box.area < 0.4 * figure.area and figure.is_near(box, 12):
                added = [w for w in page.texts if both.grow(3).contains(w) > figure.contains(w)]
                if sum(len(word.text) for word in added) < 12:
                    joined[index] = both
                    break
        else:
            joined.append(box)
    return merge_boxes(joined, 0)


def _is_figure(box: BoundingBox) -> bool:
    return min(box.width, box.height) > _SYMBOL_SIDE


def add_artwork(
    page: PdfPage,
    boxes: list[BoundingBox],
    shapes: list[Shape],
    renderer: PageRenderer,
    mask: Raster,
    diagrams: Sequence[tuple[BoundingBox, list[TextBox]]],
) -> None:
    """Renders each box with its labels, and gives the picture to its table cell or to the page."""
    cells = [cell for grid in page.grids for cell in grid.cells]
    homes = [next((cell for cell in cells if cell.contains(box)), None) for box in boxes]
    figures = [box for box, home in zip(boxes, homes, strict=True) if not home and _is_figure(box)]
    labels = dict(zip(map(id, figures), take_labels(page, figures, mask, diagrams), strict=True))
    described = [shape for shape in shapes if shape.source.alt]
    for box, home in zip(boxes, homes, strict=True):
        alt = next((s.source.alt for s in described if box.grow(1).contains(s.box)), "")
        picture = Picture(b"", alt)
        if found := labels.get(id(box)):
            box = BoundingBox(*union_bounds([box, *found.places]))
            picture = Picture(b"", found.caption or alt, found.legend)
        picture = replace(picture, webp=_render(box.grow(1), renderer))
        if home:
            home.pictures.append(picture)
        else:
            page.artwork.append(Artwork(*union_bounds([box]), picture))


def _render(box: BoundingBox, renderer: PageRenderer) -> bytes:
    longest = max(box.width, box.height)
    scale = min(max(_FIGURE_SCALE, _SYMBOL_PIXELS / longest), (MAX_SIDE - 1) / longest)
    return encode_webp(Image.fromarray(renderer.render(box, scale).pixels))
