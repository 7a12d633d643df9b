"""Extracting the graphics that may be part of a layout: rules (thin lines) and tints (fills)."""

import ctypes
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.extract.objects import IMAGE, PATH, PageObject, get_matrix
from jumpseat.manual.pdf.page import BoundingBox, rotate_rect

_MAX_SHAPES = 20_000  # on a page; what comes after so many is an illustration
_MAX_SEGMENTS = 2_000  # in a path, likewise
_THIN = 3.0  # a filled shape up to this thick is a rule


@dataclass
class Shape:
    """A path or an image, with the rules and tints that it draws."""

    source: PageObject
    box: BoundingBox
    rules: list[BoundingBox] = field(default_factory=list)
    tints: list[BoundingBox] = field(default_factory=list)
    square: bool = False  # it is nothing but level and upright lines, with or without round corners


def read_shapes(objects: list[PageObject], turns: int) -> list[Shape]:
    shapes = [Shape(each, each.get_box(turns)) for each in objects if each.kind in (PATH, IMAGE)]
    for shape in islice(shapes, _MAX_SHAPES):
        if shape.source.kind == PATH:
            _trace_path(shape, turns)
        elif _is_rule(shape.box):
            shape.rules, shape.square = [shape.box], True
    return shapes


def _trace_path(shape: Shape, turns: int) -> None:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(shape.source.handle, fill, stroke)
    subpaths = _read_subpaths(shape.source)
    shape.square = bool(subpaths)
    for points in subpaths:
        corners = [(x, y) for x, y, _ in points]
        whole = _to_box(corners, turns)
        if min(whole.width, whole.height) <= _THIN:
            shape.rules += filter(_is_rule, [whole])
            continue
        lines = [_to_box([a[:2], b[:2]], turns) for a, b in pairwise(points) if b[2]]
        edges = list(filter(_is_rule, lines))
        straight = sum(max(edge.width, edge.height) for edge in edges)
        slanted = any(min(line.width, line.height) > _THIN for line in lines)
        shape.square &= not slanted and straight > 0.7 * (whole.width + whole.height)
        if fill.value and not _is_white(shape.source.handle):
            shape.tints.append(whole)
        if stroke.value:
            shape.rules += edges


def _is_rule(box: BoundingBox) -> bool:
    return min(box.width, box.height) <= _THIN < max(box.width, box.height)


def _to_box(corners: list[tuple[float, float]], turns: int) -> BoundingBox:
    xs, ys = zip(*corners, strict=True)
    return BoundingBox(*rotate_rect(min(xs), min(ys), max(xs), max(ys), turns))


def _is_white(handle: Any) -> bool:
    colour = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(handle, *colour)
    return all(part.value > 252 for part in colour[:3])


def _read_subpaths(path: PageObject) -> list[list[tuple[float, float, bool]]]:
    """Returns the points of each subpath, and whether a straight line leads to each point."""
    count = raw.FPDFPath_CountSegments(path.handle)
    if count > _MAX_SEGMENTS:
        return []
    matrix = get_matrix(path.handle).multiply(path.outer)
    figures: list[list[tuple[float, float, bool]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    curves = 0
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path.handle, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if curves > 12:  # more than four round corners of three points each: a drawing
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        figures[-1].append((*matrix.on_point(x.value, y.value), kind == raw.FPDF_SEGMENT_LINETO))
    return figures
