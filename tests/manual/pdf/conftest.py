import io

import pytest
from PIL import Image

from jumpseat.manual import read_manual


@pytest.fixture
def read():
    """Every block of a file."""
    return lambda path: [b for section in read_manual([path]).sections for b in section.blocks]


@pytest.fixture
def colour_of():
    """The primary colour that most of a picture's coloured pixels have."""

    def colour_of(picture):
        image = Image.open(io.BytesIO(picture.webp)).convert("RGB")
        counts = dict.fromkeys(("red", "green", "blue"), 0)
        for count, rgb in image.getcolors(1 << 24):
            if max(rgb) - min(rgb) > 80:
                counts[list(counts)[rgb.index(max(rgb))]] += count
        return max(counts, key=counts.get) if any(counts.values()) else "grey"

    return colour_of
