"""Removing from a page what nobody sees, what is struck out, and the site around the manual."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jumpseat.manual.html.notation import parse_tick
from jumpseat.manual.html.panels import find_panels
from jumpseat.manual.html.styles import Styles

_NEVER_READ = (
    "script, body style:not(svg *), template, noscript, iframe, object > param, form select, "
    "datalist, video, audio, canvas, rp, del, s, strike, dialog:not([open]), "
    "mjx-math, .katex-html, "
    "nav, [role=navigation], [role=search], [role=contentinfo], [role=menu], .dropdown-menu, "
    "body > footer, main ~ footer, .toc, #toc, .breadcrumb, .breadcrumbs, .related-links, "
    ".skip-link, .headerlink, .hash-link, .pagenum, .footnote-back, .footnote-backref"
)
_SITE_HEADER = ":is(header, [role=banner]):not(main *, article *, section *, [role=main] *)"
_POPUPS = (
    "[class*=cookie i], [id*=cookie i], [class*=consent i], [id*=consent i], [id*=onetrust], "
    "[class*=gdpr i], [role=dialog], [role=alertdialog], dialog"
)
_ABOUT_COOKIES = re.compile(
    r"(?:use|accept|allow|verwende|nutz|使用)\w* ?(?:\w+ ){0,3}cookie", re.I
)
_READ_ALOUD = ".katex-mathml, .katex-mathml *, mjx-assistive-mml"  # a formula, drawn in pieces
_ZERO = re.compile(r"0*\.?0+[a-z%]*")
_TINY = re.compile(r"0*\.?0+[a-z%]*|1px")
_FAR_OFF = re.compile(r"-\d{4,}(?:px|pt)|-\d{3,}r?em")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)")


def prune_page(tree: LexborHTMLParser, styles: Styles) -> dict[int, str]:
    """Removes what is not read. Returns the labels of the panels, which stay even if hidden."""
    panels = find_panels(tree)
    if panels.missing:
        source = styles.resources.source
        source.problems.append(
            f'{source.name} lacks the text of the tab or panel "{panels.missing[0]}". '
            'Save it from a browser as "Webpage, Complete", with that one open.'
        )
    kept = {*panels.labels, *(node.mem_id for node in tree.css(f"html, body, {_READ_ALOUD}"))}
    hidden = [node for node in tree.css("[hidden]") if styles.get(node, "display") in ("", "none")]
    hidden += (node for node in styles.nodes.values() if _is_hidden(node, styles))
    gone = [node for node in hidden if node.mem_id not in kept]
    gone += (n for n in styles.nodes.values() if "line-through" in styles.get(n, "text-decoration"))
    gone += (
        *tree.css(_NEVER_READ),
        *panels.controls,
        *filter(_is_cookie_notice, tree.css(_POPUPS)),
    )
    if tree.css_first("main, [role=main]") is not None:
        for header in tree.css(_SITE_HEADER):
            gone += (n for n in header.iter(include_text=True) if not _has_title(n))
    for name, is_off in (("visibility", re.compile("hidden|collapse")), ("font-size", _ZERO)):
        for node in styles.nodes.values():
            if node.mem_id not in kept and is_off.fullmatch(styles.get(node, name)):
                gone += _find_inheriting(node, name, styles)
    for node in {node.mem_id: node for node in gone}.values():
        if node.tag in ("td", "th") and styles.get(node, "display") != "none":
            for child in list(node.iter(include_text=True)):  # the cell still holds its place
                child.decompose(recursive=False)
        else:
            node.decompose(recursive=False)
    return panels.labels


def _is_hidden(node: LexborNode, styles: Styles) -> bool:
    style = styles.values[node.mem_id]
    if style.get("display") == "none" or style.get("content-visibility") == "hidden":
        return True
    if _ZERO.fullmatch(style.get("opacity", "")) or style.get("color") == "transparent":
        return True
    sizes = (style.get(name, "") for name in ("height", "max-height", "width"))
    placed = style.get("position") in ("absolute", "fixed", "relative")
    offsets = (
        style.get(name, "") for name in ("text-indent", *(("left", "top") if placed else ()))
    )
    out_of_sight = (
        (style.get("overflow") in ("hidden", "clip") and any(map(_TINY.fullmatch, sizes)))
        or any(map(_FAR_OFF.fullmatch, offsets))
        or any(_CLIPPED.fullmatch(style.get(name, "")) for name in ("clip", "clip-path"))
    )
    # Text for screen readers says what a tick beside it shows.
    return out_of_sight and not parse_tick(node.text())


def _find_inheriting(node: LexborNode, name: str, styles: Styles) -> list[LexborNode]:
    """Returns the text and pictures inside an element that do not set the property anew."""
    found, pending = [], [node]
    while pending:
        parent = pending.pop()
        if parent.is_text_node or (parent.tag in ("img", "svg") and name == "visibility"):
            found.append(parent)
        else:
            children = parent.iter(include_text=True)
            pending += (
                c
                for c in children
                if not c.is_comment_node and styles.get(c, name) in ("", "inherit")
            )
    return found


def _has_title(node: LexborNode) -> bool:
    return node.is_element_node and node.css_first("h1") is not None


def _is_cookie_notice(node: LexborNode) -> bool:
    if node.css_first("body, main, h1") is not None:
        return False
    return len(text := node.text()) < 5000 and bool(_ABOUT_COOKIES.search(text))
