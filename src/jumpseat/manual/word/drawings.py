"""The pictures in a drawing, in DrawingML or the older VML, as they are cropped and turned."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from zipfile import BadZipFile
from zlib import error as ZlibError

from PIL import ImageOps

from jumpseat.manual.document import Picture
from jumpseat.manual.pictures import PictureError, decode_picture, encode_webp
from jumpseat.manual.prose import clean
from jumpseat.manual.word.package import PackagePart, get_attribute, is_on
from jumpseat.manual.xml_tree import XmlNode, get_local_name, parse_integer

_EMU_PER_POINT = 12_700
_MAX_SYMBOL_POINTS = 50
_MIN_BACKGROUND_POINTS = 400
_MAX_RULE_POINTS = 6
_POINTS = {"pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835, "px": 0.75}
_LOGO = re.compile(r"(?<![a-z])logo(?![a-z])", re.IGNORECASE)
# What Word writes by itself in place of a description: a file's name, or a machine's guess.
_NO_DESCRIPTION = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|tiff?|svg|[ew]mf)\b|automatically generated|AI-generated"
    r"|automatisch generiert|^(?:Macintosh HD|[A-Z]):\S",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PictureView:
    """How a stored picture is shown."""

    crop: tuple[float, ...]  # the shares cut from the left, top, right and bottom
    degrees: int = 0  # clockwise
    mirrored: bool = False
    flipped: bool = False


class PictureLoader:
    """Decodes each picture once, and reports those that cannot be used."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.report = report
        self.encoded: dict[tuple[str, PictureView], bytes] = {}

    def load(self, image: XmlNode, part: PackagePart) -> tuple[Picture, bool] | None:
        """Returns the picture of an <a:blip> or <v:imagedata>, and whether it is symbol-sized."""
        is_vml = get_local_name(image) == "imagedata"
        frame = image.getparent() if is_vml else _find_frame(image)
        about = frame if is_vml else _find_description(image, frame)
        width, height = _measure_vml(frame) if is_vml else _measure(frame)
        if _is_decoration(frame, about, width, height):
            return None
        name = part.targets.get(get_attribute(image, "r:id" if is_vml else "r:embed"))
        if not name:
            if any(get_attribute(image, key) for key in ("r:id", "r:embed", "r:link")):
                self.report("a picture is not stored in the file. Embed it")
            return None
        key = name, _read_vml_view(image) if is_vml else _read_view(image)
        if key not in self.encoded:
            self.encoded[key] = self.encode(part, *key)
        alt = clean(about.get("descr") or about.get("title") or about.get("alt") or "")
        picture = Picture(self.encoded[key], "" if _NO_DESCRIPTION.search(alt) else alt)
        is_symbol = 0 < height <= _MAX_SYMBOL_POINTS and width <= 3 * _MAX_SYMBOL_POINTS
        return (picture, is_symbol) if picture.webp else None

    def encode(self, part: PackagePart, name: str, view: PictureView) -> bytes:
        try:
            image = decode_picture(part.archive.read(name))
        except (PictureError, BadZipFile, ZlibError) as error:
            reason = error if isinstance(error, PictureError) else "is damaged"
            self.report(f"the picture {name.rpartition('/')[2]} {reason}. It was left out")
            return b""
        left, top, right, bottom = (min(max(share, 0), 1) for share in view.crop)
        x, y = round(left * image.width), round(top * image.height)
        box = x, y, round((1 - right) * image.width), round((1 - bottom) * image.height)
        image = image.crop(box) if box[2] > x and box[3] > y else image
        image = ImageOps.mirror(image) if view.mirrored else image
        image = ImageOps.flip(image) if view.flipped else image
        if view.degrees:
            image = image.convert("RGBA").rotate(-view.degrees, expand=True)
        return encode_webp(image)


def is_hidden_drawing(node: XmlNode) -> bool:
    """Whether a drawing, or a shape in one, is switched off in the selection pane."""
    names = (node.find(path) for path in ("{*}docPr", "{*}cNvPr", "{*}nvPicPr/{*}cNvPr"))
    hidden = any(name is not None and is_on(name.get("hidden")) for name in names)
    return hidden or "visibility:hidden" in node.get("style", "").replace(" ", "")


def _find_frame(image: XmlNode) -> XmlNode:
    return next(image.iterancestors("{*}inline", "{*}anchor"), image)


def _find_description(image: XmlNode, frame: XmlNode) -> XmlNode:
    found = frame.find("{*}docPr")
    return image if found is None else found


def _measure(frame: XmlNode) -> tuple[float, float]:
    extent = frame.find("{*}extent")
    width, height = (0 if extent is None else parse_integer(extent.get(a)) for a in ("cx", "cy"))
    return width / _EMU_PER_POINT, height / _EMU_PER_POINT


def _measure_vml(shape: XmlNode) -> tuple[float, float]:
    def measure(side: str) -> float:
        pattern = rf"(?<!-){side}: ?(\d*\.?\d+)({'|'.join(_POINTS)})"
        match = re.search(pattern, shape.get("style", "")[:1000])
        return float(match[1]) * _POINTS[match[2]] if match else 0

    return measure("width"), measure("height")


def _is_decoration(frame: XmlNode, about: XmlNode, width: float, height: float) -> bool:
    """Whether a picture is a logo, a rule or a page's background, or is marked as decorative."""
    mark = about.find(".//{*}decorative")
    if mark is not None and is_on(mark.get("val")):
        return True
    names = [about.get(key, "") for key in ("name", "descr", "title", "alt")]
    if any(_LOGO.search(name) and len(name.split()) <= 3 for name in names):
        return True
    short, long = sorted((width, height))
    behind = is_on(frame.get("behindDoc")) and frame.find("{*}wrapNone") is not None
    is_rule = 0 < short <= _MAX_RULE_POINTS and long > 10 * short
    return is_rule or (behind and short > _MIN_BACKGROUND_POINTS)


def _read_view(image: XmlNode) -> PictureView:
    cut = image.getparent().find("{*}srcRect")
    crop = tuple(0 if cut is None else parse_integer(cut.get(side)) / 100_000 for side in "ltrb")
    turns = image.xpath("../../*[local-name()='spPr']/*[local-name()='xfrm']")
    turn = turns[0].attrib if turns else {}
    degrees = parse_integer(turn.get("rot")) // 60_000
    return PictureView(crop, degrees, is_on(turn.get("flipH")), is_on(turn.get("flipV")))


def _read_vml_view(image: XmlNode) -> PictureView:
    cuts = (image.get(f"crop{side}", "") for side in ("left", "top", "right", "bottom"))
    return PictureView(tuple(parse_integer(cut.removesuffix("f")) / 65_536 for cut in cuts))
