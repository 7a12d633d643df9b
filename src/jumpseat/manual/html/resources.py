"""Loading the pictures and style sheets of a page, only from its own folder or archive."""

import io
import os
from base64 import b64decode
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urljoin, urlsplit

import resvg_py
from lxml import etree  # type: ignore[import-untyped]
from PIL import Image

from jumpseat.manual.pictures import MAX_SIDE, PictureError, decode_picture, encode_webp
from jumpseat.manual.source import MEGABYTE, SourceFile

_MAX_BYTES = 50 * MEGABYTE
_MAX_SVG_BYTES = 5 * MEGABYTE
_MAX_REPORTS = 3  # for each reason in a file


class ResourceError(Exception):
    """What an address names cannot be had. The message completes "The picture ..."."""


@dataclass(frozen=True)
class LoadedPicture:
    """A picture as it is stored, and the size that it had."""

    webp: bytes
    width: int
    height: int


class Resources:
    """What one file links to. Each picture is decoded once, and each failure is reported."""

    def __init__(
        self, source: SourceFile, archive: Mapping[str, bytes] | None = None, base: str = ""
    ) -> None:
        self.source = source
        self.archive = archive or {}
        self.base = base  # the address that the archived page had
        self.pictures: dict[str, LoadedPicture | None] = {}
        self.failures: Counter[str] = Counter()

    def load(self, address: str) -> bytes:
        try:
            if address[:5].lower() == "data:":
                kind, _, data = address.partition(",")
                return (
                    b64decode(unquote(data) + "==") if "base64" in kind else unquote_to_bytes(data)
                )
            if (whole := urljoin(self.base, address)) in self.archive:
                return self.archive[whole]
            return self.load_file(address)
        except OSError as error:
            raise ResourceError("is missing, or cannot be opened") from error
        except ValueError as error:
            raise ResourceError("has a damaged address") from error

    def load_file(self, address: str) -> bytes:
        parts = urlsplit(address.replace("\\", "/"))
        if parts.scheme or parts.netloc:
            raise ResourceError("is not in the manual's folder, and nothing is downloaded")
        folder = self.source.folder or self.source.path.parent
        start = folder if parts.path.startswith("/") else self.source.path.parent
        path = Path(os.path.realpath(start / unquote(parts.path).lstrip("/")))
        if not path.is_relative_to(os.path.realpath(folder)):
            raise ResourceError("is outside the manual's folder; name a folder that holds both")
        if not path.is_file():
            raise ResourceError("is missing")
        if path.stat().st_size > _MAX_BYTES:
            raise ResourceError(f"is larger than {_MAX_BYTES // MEGABYTE} MB")
        return path.read_bytes()

    def load_picture(self, address: str, markup: str = "") -> LoadedPicture | None:
        """Returns the picture at an address, or what SVG `markup` draws, unless it is blank."""
        key = markup or address
        if key not in self.pictures:
            self.pictures[key] = None
            try:
                data = markup.encode() if markup else self.load(address)
                is_svg = data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<")
                image = draw_svg(data) if is_svg else decode_picture(data)
                if not is_svg or image.getbbox():
                    self.pictures[key] = LoadedPicture(encode_webp(image), *image.size)
            except (ResourceError, PictureError) as error:
                self.report("picture", address, str(error))
        return self.pictures[key]

    def report(self, kind: str, address: str, reason: str) -> None:
        self.failures[reason] += 1
        name = "written into the page" if address[:5].lower() in ("data:", "") else address[:200]
        if self.failures[reason] <= _MAX_REPORTS:
            self.source.problems.append(f"{self.source.name}: the {kind} {name} {reason}.")
        elif self.failures[reason] == _MAX_REPORTS + 1:
            self.source.problems.append(f"{self.source.name}: the same goes for more {kind}s.")


def draw_svg(data: bytes) -> Image.Image:
    if len(data) > _MAX_SVG_BYTES:
        raise PictureError(f"is a drawing of more than {_MAX_SVG_BYTES // MEGABYTE} MB")
    try:
        root = etree.fromstring(data.lstrip())
        # The renderer would open any file that a drawing names, and filters can take minutes.
        for node in list(root.iter("{*}image", "{*}filter")):
            links = [value for name, value in node.items() if name.endswith("href")]
            embedded = links and all(
                link.startswith(("data:image/p", "data:image/j")) for link in links
            )
            if not embedded and (parent := node.getparent()) is not None:
                parent.remove(node)
        for node in root.iter("{*}*"):
            node.attrib.pop("filter", None)
        drawn = resvg_py.svg_to_bytes(
            etree.tostring(root, encoding="unicode"),
            width=MAX_SIDE,
            height=MAX_SIDE,
            dpi=96,
            skip_system_fonts=root.find(".//{*}text") is None,
        )
    except (etree.XMLSyntaxError, ValueError) as error:
        raise PictureError("is a damaged drawing, or no picture") from error
    return Image.open(io.BytesIO(drawn))
