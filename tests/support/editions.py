"""Small manuals, written in Markdown, as the passages that a bundle would hold."""

import tempfile
from pathlib import Path

from jumpseat.manual import read_manual
from jumpseat.studio.build.passages import chunk_section

MANUAL = """# Wheels

Tighten the wheel nuts to 150 Nm. Check them again after 50 km.

Hubcaps snap into place by hand.

# Front axle

Inflate to 36 psi.

# Rear axle

Inflate to 33 psi.

# Towing

You may tow a braked trailer of up to 1,500 kg. See page 12 for the hitch.

Always do these:

- Attach the safety cable.
- Test the trailer's lamps.

Never do these:

- Carry people in the trailer.
- Exceed the ball load.

# Jump starting

1. Switch off both cars.
2. Clamp the red lead to the positive post.
3. Clamp the black lead to the earth point.

# Ashtray

Pull the ashtray upwards to empty it.
"""


def passages_of(text, *replacements):
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "manual.md")
        path.write_text(text, "utf-8")
        manual = read_manual([path], lambda done, total: None)
    return [passage for section in manual.sections for passage in chunk_section(section)]
