"""Extracting a page's graphics with PDFium: rules (thin lines), tints (fills) and pictures."""

import ctypes
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.page import BoundingBox, PdfPage, rotate_rect

_MAX_SHAPES = 20_000  # on a page; what comes after so many is an illustration
_MAX_SEGMENTS = 2_000  # in a path, likewise
_THIN = 3.0  # a filled shape up to this thick is a rule


def add_shapes(result: PdfPage, page: Any, turns: int) -> None:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    shapes = page.get_objects(filter=(raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE))
    for count, shape in zip(range(_MAX_SHAPES), shapes, strict=False):
        if shape.type == raw.FPDF_PAGEOBJ_IMAGE or count > 200:  # or letters drawn as outlines
            result.has_graphics = True
        if shape.type == raw.FPDF_PAGEOBJ_IMAGE:
            unit = ((0.0, 0.0), (1.0, 1.0))
            result.pictures.append(
                _to_box([_compose_matrix(shape).on_point(*c) for c in unit], turns)
            )
            continue
        raw.FPDFPath_GetDrawMode(shape, fill, stroke)
        for points in _read_subpaths(shape):
            corners = [(x, y) for x, y, _ in points]
            whole = _to_box(corners, turns)
            if min(whole.width, whole.height) <= _THIN:
                edges = [whole]
            else:
                if fill.value and not _is_white(shape):
                    result.tints.append(whole)
                lines = (i for i, point in enumerate(points) if i and point[2] and stroke.value)
                edges = [_to_box(corners[i - 1 : i + 1], turns) for i in lines]
            result.rules += (
                edge
                for edge in edges
                if min(edge.width, edge.height) <= _THIN < max(edge.width, edge.height)
            )


def _to_box(corners: list[tuple[float, float]], turns: int) -> BoundingBox:
    xs, ys = zip(*corners, strict=True)
    return BoundingBox(*rotate_rect(min(xs), min(ys), max(xs), max(ys), turns))


def _is_white(shape: Any) -> bool:
    colour = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(shape, *colour)
    return all(part.value > 252 for part in colour[:3])


def _compose_matrix(shape: Any) -> Any:
    matrix, outer = shape.get_matrix(), shape.container
    while outer is not None:
        matrix, outer = matrix.multiply(outer.get_matrix()), outer.container
    return matrix


def _read_subpaths(shape: Any) -> list[list[tuple[float, float, bool]]]:
    """Returns the points of each subpath, and whether a straight line leads to each point."""
    count = raw.FPDFPath_CountSegments(shape)
    if count > _MAX_SEGMENTS:
        return []
    matrix = _compose_matrix(shape)
    figures: list[list[tuple[float, float, bool]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    curves = 0
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(shape, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if curves > 12:  # more than four round corners of three points each: a drawing
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        figures[-1].append((*matrix.on_point(x.value, y.value), kind == raw.FPDF_SEGMENT_LINETO))
    return figures
