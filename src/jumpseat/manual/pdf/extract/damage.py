"""Finding damaged pages, and pictures that are damaged or too large. PDFium reports neither."""

import ctypes
import zlib
from typing import Any

import pikepdf
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from jumpseat.manual.pdf.extract.objects import IMAGE, PageObject
from jumpseat.manual.pictures import MAX_PIXELS, PictureError, decode_picture

_CHUNK = 1 << 20
_TOO_LARGE = f"has over {MAX_PIXELS // 10**6} million pixels"


def is_page_damaged(page: pikepdf.Page) -> bool:
    """Whether a part of the page's drawing instructions is missing or cannot be unpacked."""
    contents: Any = page.obj.get("/Contents", pikepdf.Array())
    for stream in contents if isinstance(contents, pikepdf.Array) else [contents]:
        if not isinstance(stream, pikepdf.Stream):
            return True
        try:
            if stream.get("/Filter") != pikepdf.Name.FlateDecode:
                stream.get_stream_buffer()
            elif _is_cut_or_corrupt(stream.read_raw_bytes()):
                return True
        except pikepdf.PikepdfError:
            return True
    return False


def find_heavily_masked(document: pikepdf.Pdf) -> set[tuple[int, int]]:
    """Returns the sizes of the images whose masks are past the limit. PDFium hides the masks."""

    def get_size(image: Any) -> tuple[int, int]:
        width, height = image.get("/Width"), image.get("/Height")
        return (width, height) if isinstance(width, int) and isinstance(height, int) else (0, 0)

    return {
        get_size(image)
        for image in document.objects
        if isinstance(image, pikepdf.Stream)
        for mask in (image.get("/SMask"), image.get("/Mask"))
        if isinstance(mask, pikepdf.Stream)
        if (size := get_size(mask))[0] * size[1] > MAX_PIXELS
    }


def remove_bad_pictures(
    page: Any, objects: list[PageObject], masked: set[tuple[int, int]]
) -> list[str]:
    """Takes them off the page before anything is rendered, and returns the complaints."""
    complaints = {
        image: complaint
        for image in objects
        if image.kind == IMAGE and (complaint := _check_picture(page, image.handle, masked))
    }
    for image in complaints:
        raw.FPDFPageObj_SetIsActive(image.handle, False)
    objects[:] = [each for each in objects if each not in complaints]
    return [f"a picture {each}, and was left out" for each in dict.fromkeys(complaints.values())]


def _check_picture(page: Any, handle: Any, masked: set[tuple[int, int]]) -> str:
    width, height = ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFImageObj_GetImagePixelSize(handle, width, height)
    if width.value * height.value > MAX_PIXELS or (width.value, height.value) in masked:
        return _TOO_LARGE
    image = pdfium.PdfObject(handle, page)  # without its page, it would free the handle
    filters = image.get_filters()
    if filters[:1] == ["FlateDecode"] and _is_cut_or_corrupt(bytes(image.get_data())):
        return "is damaged"
    if filters[-1:] == ["DCTDecode"]:
        try:
            decode_picture(bytes(image.get_data(decode_simple=True)))
        except PictureError as error:
            return _TOO_LARGE if str(error) == _TOO_LARGE else "is damaged"
    elif bitmap := raw.FPDFImageObj_GetBitmap(handle):
        raw.FPDFBitmap_Destroy(bitmap)
    else:
        return "is damaged"
    return ""


def _is_cut_or_corrupt(data: bytes) -> bool:
    """Whether deflated data fails to unpack. Its checksum is ignored, as viewers ignore it."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        rest = data[2:]
        while not inflater.eof and (inflater.decompress(rest, _CHUNK) or inflater.unconsumed_tail):
            rest = inflater.unconsumed_tail
    except zlib.error:
        return True
    return bool(data) and not inflater.eof
