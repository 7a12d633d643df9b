"""Telling a DITA file from other XML."""

from pathlib import Path

from jumpseat.manual.dita.library import is_map, is_topic
from jumpseat.manual.dita.vocabulary import get_types
from jumpseat.manual.xml_tree import XmlError, parse_xml

SUFFIXES = (".ditamap", ".bookmap", ".dita")
_VERSION = "{http://dita.oasis-open.org/architecture/2005/}DITAArchVersion"
_OPENING_BYTES = 65_536
_FIRST_CHILDREN = frozenset(("title", "topicmeta", "topicref", "topic"))


def is_dita(path: Path) -> bool:
    """Whether a file has one of DITA's suffixes, or is an ".xml" file whose root is DITA's."""
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() in SUFFIXES
    with path.open("rb") as file:
        try:
            root = parse_xml(file.read(_OPENING_BYTES), recover=True)
        except XmlError:
            return False
    if root is None or root.tag.startswith("{"):
        return False
    public_id = root.getroottree().docinfo.public_id or ""
    if "DITA" in public_id or root.get(_VERSION):
        return is_map(root) or is_topic(root) or root.tag == "dita"
    is_root_type = get_types(root)[:1] in (("topic",), ("map",), ("dita",))
    first = next(root.iterchildren("*"), root)
    is_other = "DocBook" in public_id or first is root
    return is_root_type and not is_other and not _FIRST_CHILDREN.isdisjoint(get_types(first))
