"""Pictures as a bundle keeps them: small, and in WebP."""

import io
import warnings

from PIL import Image, ImageOps

MAX_PIXELS = 50_000_000  # of a picture that is decoded
MAX_SIDE = 640  # pixels of a stored one, which fills a phone's screen
_QUALITY = 60
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


class PictureError(Exception):
    """A picture cannot be used. The message completes "The picture ...", and the reader goes on."""


def decode_picture(data: bytes) -> Image.Image:
    """Decodes a raster image, but refuses one past the limit from its header alone."""
    too_large = PictureError(f"has over {MAX_PIXELS // 10**6} million pixels")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        return ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise PictureError(f"is damaged, or is none of {', '.join(_FORMATS)}") from error


def encode_webp(image: Image.Image) -> bytes:
    """Shrinks a picture to fit MAX_SIDE. Transparent parts become white, as on paper."""
    small = image.convert("RGBA")
    small.thumbnail((MAX_SIDE, MAX_SIDE))
    flat = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    flat.save(file := io.BytesIO(), "WEBP", quality=_QUALITY)
    return file.getvalue()
