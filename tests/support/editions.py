"""Small manuals, written in Markdown, as the units that a bundle would hold."""

from support.texts import units_of_markdown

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
    return units_of_markdown(text)
