"""Listing the objects that a page draws: text, paths and images, with their structure tags."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.page import BoundingBox, rotate_rect
from jumpseat.manual.pdf.structure_tree import MarkedContent, PageMarks, StructureTag

TEXT, PATH, IMAGE = raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE
_MAX_FORM_NESTING = 64  # PDFium draws nothing deeper


@dataclass(slots=True, eq=False)
class PageObject:
    """One of PDFium's page objects. Its handle is valid while the page is open."""

    handle: Any
    kind: int
    rect: tuple[float, float, float, float]  # in PDF coordinates
    outer: Any  # the matrix of the forms around it
    tag: StructureTag | None
    alt: str
    artifact: bool

    def get_box(self, turns: int) -> BoundingBox:
        return BoundingBox(*rotate_rect(*self.rect, turns))


def list_objects(page: Any, marks: PageMarks | None) -> list[PageObject]:
    """Returns the objects in the order of painting, with those of forms in their place."""
    edges = [ctypes.c_float() for _ in range(4)]
    identity = pdfium.PdfMatrix()

    def walk(
        handles: Iterator[Any],
        outer: Any,
        content: MarkedContent | None,
        artifact: bool,
        depth: int,
    ) -> Iterator[PageObject]:
        for handle in handles:
            kind = raw.FPDFPageObj_GetType(handle)
            own, is_artifact = content, artifact
            if marks:
                own = content or marks.by_id.get(raw.FPDFPageObj_GetMarkedContentID(handle))
                is_artifact = artifact or _is_artifact(handle)
            if kind != raw.FPDF_PAGEOBJ_FORM:
                raw.FPDFPageObj_GetBounds(handle, *edges)
                rect = edges[0].value, edges[1].value, edges[2].value, edges[3].value
                rect = outer.on_rect(*rect) if depth else rect
                if marks and not own and kind == IMAGE:
                    own = marks.find_at(rect)
                tag, alt = (own.tag, own.alt) if own else (None, "")
                yield PageObject(handle, kind, rect, outer, tag, alt, is_artifact)
            elif depth < _MAX_FORM_NESTING:
                count = raw.FPDFFormObj_CountObjects(handle)
                inner = (raw.FPDFFormObj_GetObject(handle, index) for index in range(count))
                matrix = get_matrix(handle).multiply(outer)
                yield from walk(inner, matrix, own, is_artifact, depth + 1)

    top = (raw.FPDFPage_GetObject(page, i) for i in range(raw.FPDFPage_CountObjects(page)))
    return list(walk(top, identity, None, False, 0))


def get_matrix(handle: Any) -> Any:
    raw.FPDFPageObj_GetMatrix(handle, matrix := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(matrix)


def _is_artifact(handle: Any) -> bool:
    name, size = (ctypes.c_ushort * 16)(), ctypes.c_ulong()
    for index in range(raw.FPDFPageObj_CountMarks(handle)):
        mark = raw.FPDFPageObj_GetMark(handle, index)
        raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), size)
        if bytes(name)[: size.value] == "Artifact\0".encode("utf-16-le"):
            return True
    return False
