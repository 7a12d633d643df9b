"""The XML parser of the Word and DITA readers. It loads no DTD, and expands no entity."""

from typing import Any

from lxml import etree  # type: ignore[import-untyped]

XmlNode = Any  # an element of lxml, which has no type annotations
XmlError: type[SyntaxError] = etree.XMLSyntaxError


def parse_xml(data: bytes, recover: bool = False) -> XmlNode:
    """Returns the root element. With `recover`, it takes what it can from a cut or damaged file."""
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
        recover=recover,
    )
    return etree.fromstring(data, parser)


def get_local_name(node: XmlNode) -> str:
    """Returns an element's name without its namespace, or "" for a reference to an entity."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def parse_integer(text: str | None, default: int = 0) -> int:
    try:
        return int((text or "").strip()[:12])
    except ValueError:
        return default


def measure_depth(root: XmlNode) -> int:
    """Returns how deep the elements nest, so that a reader can refuse before it recurses."""
    depth, level = 0, [root]
    while level:
        depth, level = depth + 1, [child for node in level for child in node]
    return depth
