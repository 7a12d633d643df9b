"""The ZIP archive of a Word file, and access to the XML in its parts."""

import posixpath
from functools import cache
from urllib.parse import unquote
from zipfile import ZipFile

from jumpseat.manual.xml_tree import XmlNode, parse_integer, parse_xml

_OFFICE = "http://schemas.openxmlformats.org"
_NAMESPACES = {
    "w": f"{_OFFICE}/wordprocessingml/2006/main",
    "m": f"{_OFFICE}/officeDocument/2006/math",
    "r": f"{_OFFICE}/officeDocument/2006/relationships",
}
# A file saved as "Strict Open XML" has the same elements under other names.
_STRICT_NAMESPACES = {
    "w": "http://purl.oclc.org/ooxml/wordprocessingml/main",
    "m": "http://purl.oclc.org/ooxml/officeDocument/math",
    "r": "http://purl.oclc.org/ooxml/officeDocument/relationships",
}


class PackagePart:
    """One file in the archive, with its relationships to others. The name "" is the archive."""

    def __init__(self, archive: ZipFile, name: str = "") -> None:
        self.archive = archive
        self.name = name
        self.targets: dict[str, str] = {}  # names of parts, by relationship id and by type
        folder, file = posixpath.split(name)
        relationships = posixpath.join(folder, "_rels", f"{file}.rels")
        if relationships in archive.NameToInfo:
            for link in parse_xml(archive.read(relationships)).iterfind("{*}Relationship"):
                path = posixpath.join("/", folder, link.get("Target", "").replace("\\", "/"))
                path = posixpath.normpath(path).lstrip("/")
                path = path if path in archive.NameToInfo else unquote(path)
                if link.get("TargetMode") != "External" and path in archive.NameToInfo:
                    self.targets[link.get("Id")] = path
                    self.targets[link.get("Type", "").rpartition("/")[2]] = path

    def open_related(self, kind: str) -> "PackagePart | None":
        return PackagePart(self.archive, self.targets[kind]) if kind in self.targets else None

    def parse_related(self, kind: str) -> XmlNode:
        """Returns the root of the related part, such as "styles", or None if there is none."""
        part = self.open_related(kind)
        return part.parse() if part else None

    def parse(self) -> XmlNode:
        data = self.archive.read(self.name)
        for prefix, strict in _STRICT_NAMESPACES.items():
            data = data.replace(f'"{strict}"'.encode(), f'"{_NAMESPACES[prefix]}"'.encode())
        return parse_xml(data)


@cache
def qualify(path: str) -> str:
    """Spells out the namespaces in a name or a path, such as "w:pPr/w:pStyle"."""
    steps = (step.partition(":") for step in path.split("/"))
    return "/".join(f"{{{_NAMESPACES[prefix]}}}{name}" for prefix, _, name in steps)


def find(node: XmlNode, path: str) -> XmlNode:
    """Returns the descendant at `path`, or None. `node` may be None too."""
    return None if node is None else node.find(qualify(path))


def find_all(node: XmlNode, path: str) -> list[XmlNode]:
    return [] if node is None else list(node.iterfind(qualify(path)))


def get_attribute(node: XmlNode, name: str) -> str:
    return "" if node is None else str(node.get(qualify(name), ""))


def get_value(node: XmlNode, path: str) -> str | None:
    """Returns the `val` of the descendant at `path`: "" if it has none, None if it is absent."""
    found = find(node, path)
    return None if found is None else get_attribute(found, f"{path[0]}:val")


def get_integer(node: XmlNode, path: str, default: int = 0) -> int:
    return parse_integer(get_value(node, path), default)


def is_on(value: str | None) -> bool:
    """Whether a switch such as <w:b/> is present and not turned off."""
    return value in ("", "1", "true", "on")
