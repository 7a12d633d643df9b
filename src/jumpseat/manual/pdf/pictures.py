"""Giving each picture its place in the reading order, and keeping the pictures within a budget."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from jumpseat.manual.document import Block, Picture
from jumpseat.manual.outline import Element
from jumpseat.manual.pdf.page import Artwork, BoundingBox, PdfPage, TableGrid
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.pictures import decode_picture, encode_webp

PICTURE_BYTES = 50_000  # for each page, on average
_BUDGET_PAGES = 300  # a shorter file may take as much as one of so many pages
_SMALL_BYTES = 3_000  # a symbol, which is never shrunk


def strip_logos(pages: list[PdfPage]) -> None:
    """Removes the artwork that is in the same place on page after page."""

    def identify(artwork: Artwork) -> tuple[int, int, bytes]:
        return round(artwork.left), round(artwork.top), artwork.picture.webp

    copies = Counter(identify(artwork) for page in pages for artwork in page.artwork)

    def is_logo(artwork: Artwork, bounds: BoundingBox) -> bool:
        body = bounds.grow(-0.1 * min(bounds.width, bounds.height))
        return copies[identify(artwork)] >= (
            max(3, len(pages) / 3) if body.contains(artwork) else 2
        )

    for page in pages:
        page.artwork = [artwork for artwork in page.artwork if not is_logo(artwork, page.bounds)]


def place_artwork(
    parts: list[TextLine | TableGrid], page: PdfPage
) -> list[TextLine | TableGrid | Artwork]:
    """Gives each symbol to the line that it stands in or beside, and puts in the figures."""
    lines = [part for part in parts if isinstance(part, TextLine)]
    boxes = [part.text if isinstance(part, TextLine) else part for part in parts]
    figures: dict[int, list[Artwork]] = defaultdict(list)
    for artwork in sorted(page.artwork, key=lambda artwork: (artwork.bottom // 8, artwork.left)):
        if line := _find_line(artwork, lines):
            line.symbols.append(artwork.picture)
        elif max(artwork.width, artwork.height) > 20:
            figures[_find_position(artwork, boxes)].append(artwork)
    placed: list[TextLine | TableGrid | Artwork] = [*figures[0]]
    for index, part in enumerate(parts, 1):
        placed += [part, *figures[index]]
    return placed


def _find_line(symbol: Artwork, lines: list[TextLine]) -> TextLine | None:
    """Returns the line that a symbol belongs to, or None if it is too large or stands alone."""
    near = []
    for line in lines:
        size = line.text.size
        across, down = symbol.measure_gaps(line.text)
        small = symbol.height < 5 * size and symbol.width < 8 * size
        if small and across < 4 * size and down < -0.3 * min(size, symbol.height):
            in_column = line.start - 1 < symbol.x < line.margin + 1
            # A symbol in a gutter opens the text on its right.
            behind = not in_column and line.text.right < symbol.left
            near.append(((behind, not in_column, line.text.top), line))
    return min(near, key=lambda found: found[0])[1] if near else None


def _find_position(figure: Artwork, boxes: Sequence[BoundingBox]) -> int:
    """Returns how many parts come before a figure: up to the one above it in its column."""
    column = [(at, box) for at, box in enumerate(boxes) if figure.measure_gaps(box)[0] < 0]
    if above := [(at, box) for at, box in column if box.y < figure.top + 0.3 * figure.height]:
        return max(above, key=lambda found: (round(found[1].bottom / 4), found[0]))[0] + 1
    if column:
        return min(at for at, _ in column)
    earlier = (at for at, box in enumerate(boxes) if box.y < figure.bottom and box.x < figure.x)
    return max(earlier, default=-1) + 1


def fit_pictures(elements: list[Element], pages: int) -> list[Element]:
    """Shrinks all figures alike, if together they are over the file's budget."""
    blocks = [element for element in elements if isinstance(element, Block)]
    fitted = {picture.webp: picture.webp for block in blocks for picture in block.pictures}
    budget = PICTURE_BYTES * max(pages, _BUDGET_PAGES)
    scale = 1.0
    while (size := sum(map(len, fitted.values()))) > budget and scale > 0.2:
        scale *= 0.95 * math.sqrt(budget / size)
        for original in (webp for webp in fitted if len(webp) > _SMALL_BYTES):
            image = decode_picture(original)
            image.thumbnail((math.ceil(scale * max(image.size)),) * 2)
            fitted[original] = encode_webp(image)

    def fit(pictures: tuple[Picture, ...]) -> tuple[Picture, ...]:
        return tuple(replace(picture, webp=fitted[picture.webp]) for picture in pictures)

    return [replace(e, pictures=fit(e.pictures)) if isinstance(e, Block) else e for e in elements]
