"""The reader for Word's DOCX and DOCM files. It reads what the page shows.

`package` opens the archive. `body` walks the XML with help from `styles`, `paragraphs`,
`numbering`, `fields`, `equations` and `drawings`, and returns the visible `content`.
`blocks` then decides what is a heading, a step or a warning, with `lines`, `figures` and `tables`.
Section numbers in comments are those of ECMA-376, part 1.
"""

from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from jumpseat.manual.outline import Element
from jumpseat.manual.source import MEGABYTE, SourceFile
from jumpseat.manual.word.blocks import content_to_elements
from jumpseat.manual.word.body import BodyReader
from jumpseat.manual.word.content import Content
from jumpseat.manual.word.package import PackagePart
from jumpseat.manual.xml_tree import XmlError

MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_XML_BYTES = 200 * MEGABYTE


def read(source: SourceFile) -> list[Element]:
    try:
        with ZipFile(source.path) as archive:
            content = _read_archive(archive, source)
    except (BadZipFile, ZlibError, EOFError, NotImplementedError, KeyError, XmlError) as error:
        raise source.error(
            "is not a whole Word document, or is protected by a password. "
            "Open it in Word and save it as DOCX without a password."
        ) from error
    return content_to_elements(content)


def _read_archive(archive: ZipFile, source: SourceFile) -> list[Content]:
    parts = archive.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise BadZipFile("encrypted")
    source.check_size(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES)
    xml = (part for part in parts if part.filename.endswith((".xml", ".rels")))
    source.check_size(sum(part.file_size for part in xml), MAX_XML_BYTES)
    main = PackagePart(archive, PackagePart(archive).targets["officeDocument"])
    return BodyReader(main, source).read()
