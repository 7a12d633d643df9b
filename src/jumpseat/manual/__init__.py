"""Document parsing: manuals in PDF, DOCX, DITA, HTML, Markdown and text become sections of blocks.

    for section in read_manual([Path("manual.pdf")]).sections:
        print(section.headings, [block.text for block in section.blocks])

`reading` finds the files, and passes each as a `source` to its reader: `pdf`, `markdown`, `html`,
`word` or `plain_text`. A reader yields a flat sequence of elements, which are headings and blocks,
with help from `prose` and `inline` for text, `table` for tables, and `converted` for what a PDF
converter wrote. Then `figures` ties pictures and their `legends` to the text and removes the
`references` to them, `footnotes` inlines the notes, `outline` groups the blocks into sections, and
`tags` marks what applies only to a variant or an extra. `document` defines the result.

DITA files refer to each other, so `dita` reads them all at once, and gives the elements by topic.
"""

from jumpseat.manual.document import (
    ApplicabilityTag,
    Block,
    BlockKind,
    Manual,
    ManualSection,
    Picture,
)
from jumpseat.manual.reading import read_manual

__all__ = [
    "ApplicabilityTag",
    "Block",
    "BlockKind",
    "Manual",
    "ManualSection",
    "Picture",
    "read_manual",
]
