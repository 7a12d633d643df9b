"""The HTML reader, which reads a page as a browser shows it. Markdown is read through it too.

`resources` loads what a page links to. `styles` works out the few CSS properties that matter, with
which `visibility` removes what nobody sees, but keeps the `panels` that a click unfolds. `walker`
then yields headings and blocks, with `text` for what is inside them, `notation` for formulas and
ticks, and `tables` for grids of cells.
"""

import email
import email.policy
import re
from collections.abc import Iterable
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser

from jumpseat.manual.html.resources import Resources
from jumpseat.manual.html.styles import Styles
from jumpseat.manual.html.text import InlineReader, split_pictures
from jumpseat.manual.html.visibility import prune_page
from jumpseat.manual.html.walker import DomWalker
from jumpseat.manual.outline import Element
from jumpseat.manual.source import MAX_TEXT_BYTES, SourceFile

__all__ = ["Resources", "read", "read_archive", "read_inline_markup", "read_markup"]

_CONTAINER_TAG = re.compile(r"<(/?)(?:div|section|blockquote|ul|ol|dl|table)\b", re.IGNORECASE)
_XHTML = re.compile(r"\s*<\?xml\b|.{0,500}?www\.w3\.org/1999/xhtml", re.DOTALL)
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([\w:-]++)((?:[^<>\"'/]|\"[^\"<]*\"|'[^'<]*')*+)/>")
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)([^\s#]+)")
_MAX_ARCHIVE_BYTES = 4 * MAX_TEXT_BYTES


def read(source: SourceFile) -> Iterable[Element]:
    markup = source.read_text()
    if source.path.suffix.lower() == ".xhtml" or _XHTML.match(markup):
        markup = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", markup)  # HTML takes <script/> for a start tag
    saved = _SAVED_FROM.search(markup, 0, 2000)
    return read_markup(_shorten_links(markup, saved[1]) if saved else markup, source)


def read_archive(source: SourceFile) -> Iterable[Element]:
    """Reads a page that was saved as one file (MHTML), with the pictures and styles in it."""
    source.check_size(source.path.stat().st_size, _MAX_ARCHIVE_BYTES)
    way_out = "Save the page again from a browser, as a single file."
    try:
        message = email.message_from_bytes(source.path.read_bytes(), policy=email.policy.default)
        parts = [
            (p, data)
            for p in message.walk()
            if isinstance(data := p.get_payload(decode=True), bytes)
        ]
        pages = [(part, data) for part, data in parts if part.get_content_type() == "text/html"]
        if not pages:
            raise source.error(f"holds no web page. {way_out}")
        page, data = pages[0]
        source.check_size(len(data), MAX_TEXT_BYTES)
        markup = data.decode(page.get_content_charset("utf-8"))
    except (LookupError, ValueError, RecursionError) as error:
        raise source.error(
            f"is damaged, or is not in UTF-8 and does not say so. {way_out}"
        ) from error
    if message.defects:
        source.problems.append(f"{source.name} is cut short or damaged. {way_out}")
    if pages[1:]:
        source.problems.append(
            f"{source.name} has frames, which were skipped. Save each as a page."
        )
    archive = {
        address: data
        for part, data in parts
        for address in (part["Content-Location"], f"cid:{part.get('Content-ID', '').strip('<>')}")
        if address
    }
    resources = Resources(source, archive, page.get("Content-Location", ""))
    return read_markup(_shorten_links(markup, resources.base), source, resources=resources)


def read_markup(
    markup: str, source: SourceFile, keep_lines: bool = False, resources: Resources | None = None
) -> Iterable[Element]:
    """Reads HTML. With `keep_lines`, a line break may start a step or a notice, as a <br> may."""
    tree = _parse(markup, source)
    resources = resources or Resources(source)
    styles = Styles(tree, resources)
    panels = prune_page(tree, styles)
    walker = DomWalker(InlineReader(source, styles, resources, keep_lines), panels)
    return walker.read_page(tree)


def read_inline_markup(markup: str, resources: Resources) -> str:
    """Returns the plain text of one line of HTML."""
    tree = _parse(markup, resources.source)
    styles = Styles(tree, resources)
    prune_page(tree, styles)
    reader = InlineReader(resources.source, styles, resources, keep_lines=False)
    return split_pictures(reader.read(tree.body, 0))[0] if tree.body else ""


def _shorten_links(markup: str, address: str) -> str:
    """Restores the links within a page, to which a browser adds its address when saving it."""
    return markup.replace(f'href="{address.partition("#")[0]}#', 'href="#')


def _parse(markup: str, source: SourceFile) -> LexborHTMLParser:
    # The parser's time grows with the square of the depth, so this check comes first.
    steps = (-1 if tag[1] else 1 for tag in _CONTAINER_TAG.finditer(markup))
    source.check_nesting(max(accumulate(steps), default=0))
    tree = LexborHTMLParser(markup)
    # So does a selector's, and any element may nest.
    level, depth = list(tree.body.iter()) if tree.body else [], 0
    while level:
        source.check_nesting(depth := depth + 1)
        level = [child for node in level for child in node.iter()]
    return tree
