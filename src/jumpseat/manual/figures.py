"""Tying each figure to the text that it illustrates."""

from collections.abc import Iterable
from dataclasses import replace

from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.outline import Element


def attach_figures(elements: Iterable[Element]) -> list[Element]:
    """Moves each figure's picture to the block before it, or to the next if it opens a section."""
    found: list[Element] = []
    waiting: tuple[Picture, ...] = ()
    for element in elements:
        if not isinstance(element, Block):
            found.append(element)
        elif element.kind is not BlockKind.FIGURE:
            found.append(replace(element, pictures=waiting + element.pictures))
            waiting = ()
        elif found and isinstance(last := found[-1], Block):
            found[-1] = replace(last, pictures=last.pictures + element.pictures)
        else:
            waiting += element.pictures
    return found
