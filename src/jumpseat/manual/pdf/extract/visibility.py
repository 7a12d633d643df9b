"""Finding which glyphs a person sees, by rendering the page with its text and without.

Text that changes no pixel is hidden, whatever the cause: a cover, a clipping path, the page's edge,
a layer that is off, transparency or the background's own colour.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np

from jumpseat.manual.pdf.extract.objects import TEXT, PageObject
from jumpseat.manual.pdf.extract.rendering import PageRenderer, Raster
from jumpseat.manual.pdf.extract.words import Glyph
from jumpseat.manual.pdf.page import BoundingBox, rotate_rect

_MAX_LAYERS = 6
_MIN_CONTRAST = 20  # of 255, for type of an ordinary size
_MIN_HEIGHT = 1.2  # points, of the tallest glyph of legible text
_PRINT_CONTRAST = 50
_MANY_WORDS = 25


def select_visible(
    glyphs: list[Glyph], objects: list[PageObject], renderer: PageRenderer, backdrop: Raster
) -> list[Glyph]:
    """Returns the glyphs that show, and those of an OCR layer. `backdrop` is without any text."""
    owned: dict[PageObject, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        owned[glyph.owner].append(glyph)
    texts = [each for each in objects if each.kind == TEXT]
    shown: set[int] = set()
    for layer in _split_layers(list(owned), backdrop, renderer.turns):
        ink = renderer.survey([text for text in texts if text not in layer]).compare(backdrop)
        for owner in layer:
            shown.update(_find_inked(owned[owner], ink, renderer.turns))
    hidden = [glyph for glyph in glyphs if glyph.index not in shown]
    for glyph in _find_ocr_layer(hidden, backdrop, renderer.turns):
        glyph.ocr = True
        shown.add(glyph.index)
    return _keep(glyphs, shown)


def _split_layers(owners: list[PageObject], page: Raster, turns: int) -> list[set[PageObject]]:
    """Parts text that overlaps, so that a correction's ink does not count for what it covers."""
    layers: list[tuple[set[PageObject], Raster]] = []
    for owner in owners:
        box = owner.get_box(turns)
        box = box.grow(-min(1.0, 0.3 * box.width, 0.3 * box.height))
        free = next((layer for layer in layers if not layer[1].crop(box).any()), None)
        if not free and len(layers) < _MAX_LAYERS:
            layers.append((set(), page.with_pixels(np.zeros(page.pixels.shape[:2], bool))))
        members, taken = free or layers[-1]
        members.add(owner)
        taken.crop(box)[:] = True
    return [members for members, _ in layers]


def _find_inked(glyphs: list[Glyph], ink: Raster, turns: int) -> list[int]:
    """Returns the indices of those of one object's glyphs that show."""
    boxes = [BoundingBox(*rotate_rect(*glyph.ink, turns)) for glyph in glyphs]
    # A font that is not embedded may have no stand-in here, though it has on a reader's computer.
    blank = {
        glyph.index
        for glyph, box in zip(glyphs, boxes, strict=True)
        if min(box.width, box.height) < 0.05 or glyph.code < 0x20
        if ink.box.contains(box) and not glyph.font.invisible
    }
    if len(blank) == len(glyphs):
        return [] if glyphs[0].font.size < 2 else list(blank)
    contrasts = []
    for glyph, box in zip(glyphs, boxes, strict=True):
        if glyph.code < 128 and chr(glyph.code).isalnum() and min(box.width, box.height) > 2:
            box = box.grow(-0.2 * min(box.width, box.height))  # a sliver of a letter is not read
        contrasts.append(int(ink.crop(box).max(initial=0)))
    tallest = max(max(box.width, box.height) for box in boxes)
    if tallest < _MIN_HEIGHT and (len(glyphs) > 3 or glyphs[0].font.size < 2):
        return []
    # A decimal point leaves little ink, so it is the strongest glyph that must stand out.
    if max(contrasts) < _MIN_CONTRAST * min(1.0, tallest * ink.scale / 8):
        return []
    return [
        glyph.index
        for glyph, contrast in zip(glyphs, contrasts, strict=True)
        if contrast > 1 or glyph.index in blank
    ]


def _find_ocr_layer(hidden: list[Glyph], backdrop: Raster, turns: int) -> list[Glyph]:
    """Returns the hidden glyphs that lie on print, if most of those that lie on anything do."""
    if not hidden:
        return []
    grey = backdrop.to_grey()
    words: list[list[Glyph]] = [[]]
    for glyph in hidden:
        last = words[-1][-1] if words[-1] else None
        if last and (last.last or last.index != glyph.index - 1 or glyph.left < last.left - 1):
            words.append([])
        words[-1].append(glyph)
    marked, printed = [], 0
    for word in words:
        first = word[0]
        top, bottom = first.base - 0.75 * first.font.size, first.base + 0.1 * first.font.size
        upright = first.left, -bottom, word[-1].right, -top
        box = BoundingBox(*rotate_rect(*upright, turns - (first.font.turns or 0)))
        pixels = grey.crop(box)
        if pixels.size and np.ptp(pixels) > _PRINT_CONTRAST:
            marked.append(word)
            printed += _looks_printed(pixels, len(word))
    if printed < max(0.6 * len(marked), 0.4 * len(words)):
        return []
    # A few ordinary words under a picture of print are the old text under a correction.
    return [g for word in marked for g in word if g.font.invisible or printed >= _MANY_WORDS]


def _looks_printed(pixels: np.ndarray, letters: int) -> bool:
    """Whether the pixels hold the strokes of a word of so many letters, on plain paper."""
    low, high = int(pixels.min()), int(pixels.max())
    dark = pixels < (low + high) / 2
    strokes = int((dark[:, 1:] != dark[:, :-1]).sum(axis=1).max(initial=0)) / 2
    near = 0.15 * (high - low)
    paper = max((pixels > high - near).mean(), (pixels < low + near).mean())
    return bool(strokes >= 0.6 * letters and paper > 0.25)


def drop_struck(
    glyphs: list[Glyph], rules: list[BoundingBox], backdrop: Raster, turns: int
) -> list[Glyph]:
    """Drops the glyphs that a line runs through, if it starts and ends with them."""
    upright = sorted((g for g in glyphs if g.font.turns == turns), key=lambda glyph: glyph.base)
    bases = [glyph.base for glyph in upright]
    tallest = max((glyph.font.size for glyph in upright), default=0.0)
    struck: set[int] = set()
    for rule in (rule for rule in rules if rule.width > 2 * rule.height):
        near = upright[bisect_left(bases, rule.y) : bisect_right(bases, rule.y + tallest)]
        crossed = [
            glyph
            for glyph in near
            if 0.15 < (glyph.base - rule.y) / glyph.font.size < 0.5
            and rule.left < (glyph.left + glyph.right) / 2 < rule.right
        ]
        if not crossed:
            continue
        size = crossed[0].font.size
        left, right = min(g.left for g in crossed), max(g.right for g in crossed)
        fits = left - rule.left < 0.8 * size > rule.right - right and rule.height < 0.2 * size
        covered = sum(glyph.right - glyph.left for glyph in crossed) > 0.5 * (right - left)
        line = BoundingBox(rule.left + 1, rule.top - 1.5, rule.right - 1, rule.bottom + 1.5)
        pixels = backdrop.crop(line)
        shows = pixels.size and np.ptp(pixels, axis=0).max(axis=1).mean() > _MIN_CONTRAST
        if fits and covered and shows:
            struck.update(glyph.index for glyph in crossed)
    return _keep(glyphs, {glyph.index for glyph in glyphs} - struck) if struck else glyphs


def _keep(glyphs: list[Glyph], indices: set[int]) -> list[Glyph]:
    """Returns the glyphs with these indices. A space after one that goes is kept."""
    kept: list[Glyph] = []
    for glyph in glyphs:
        if glyph.index in indices:
            kept.append(glyph)
        elif kept:
            kept[-1].last |= glyph.last
            kept[-1].spaced |= glyph.spaced
    return kept
