"""The reader for DITA 1.3 maps and topics.

    manual = read_files({Path("guide/car.ditamap"): "car.ditamap"}, [Path("guide")])

Topics refer to each other, so all of a manual's DITA files are read together, from its `library`.
`publication` follows the `maps`. `resolver` replaces each topic's references, using `keys`, and
gives a `tree` of nodes whose types come from `vocabulary`. `topics` turns that into headings and
blocks, with `phrases` and `tables`. `conditions` become tags, and `variants` splits a sentence or
a row that holds some.
"""

from jumpseat.manual.dita.detection import SUFFIXES, is_dita
from jumpseat.manual.dita.publication import DitaManual, DitaTopic, read_files

__all__ = ["SUFFIXES", "DitaManual", "DitaTopic", "is_dita", "read_files"]
