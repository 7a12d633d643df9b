"""Finding the tabs and folded panels of a page, which a click shows, and the label of each."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jumpseat.manual.html.styles import read_attribute
from jumpseat.manual.prose import clean

_TABS = (
    "[role=tab], .tabbed-labels > label, .tabbed-set > label, .tablinks, .tab-button, .tab-label"
)
_TAB_PANELS = (
    "[role=tabpanel], .tab-pane, .tab-panel, .tabcontent, .tabbed-block, "
    ".tab-content:not(:has([role=tabpanel], .tab-pane, .tab-panel)), "
    ".tabbed-set > .tabbed-content:not(:has(.tabbed-block))"
)
_FOLDED = (
    "[hidden=until-found i], .collapse, .accordion-collapse, .accordion-content, .accordion-panel, "
    ".accordion-body, .collapsible-content, .faq-answer, .MCDropDownBody, .MCExpandingBody"
)
_TOGGLES = "[aria-expanded], button.accordion, button.collapsible, input[type=checkbox] + label"
_CONTROLS = (
    "[aria-controls], [data-target], [data-bs-target], [data-tab], [onclick], "
    "a[data-toggle], a[data-bs-toggle], a[role=tab]"
)
_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "href")
_QUOTED = re.compile(r"[\"']#?([\w-]+)[\"']")
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_MAX_LABEL = 200  # characters


@dataclass
class Panels:
    """A page's panels, by the identities of their elements."""

    labels: dict[int, str] = field(default_factory=dict)  # empty if a heading above names it
    controls: list[LexborNode] = field(default_factory=list)  # whose text is now a panel's label
    missing: list[str] = field(default_factory=list)  # the labels of tabs and toggles without one


def find_panels(tree: LexborHTMLParser) -> Panels:
    by_id = {node.id: node for node in reversed(tree.css("[id]"))}
    panels = {node.mem_id: node for node in tree.css(f"{_TAB_PANELS}, {_FOLDED}")}
    controls: dict[int, LexborNode] = {}  # of each panel
    for control in tree.css(_CONTROLS):
        names = [
            n.lstrip("#") for a in _TARGET_ATTRIBUTES for n in read_attribute(control, a).split()
        ]
        for name in (*names, *_QUOTED.findall(read_attribute(control, "onclick"))):
            if (panel := by_id.get(name)) is not None:
                panels[panel.mem_id] = panel
                controls.setdefault(panel.mem_id, control)
    controlling = {control.mem_id for control in controls.values()}
    for toggle in tree.css(_TOGGLES):
        if toggle.mem_id not in controlling and (panel := _find_next_element(toggle)) is not None:
            panels[panel.mem_id] = panel
            controls.setdefault(panel.mem_id, toggle)
    controls = _pair_by_order(tree) | controls
    found = Panels()
    for key, panel in panels.items():
        named = by_id.get(read_attribute(panel, "aria-labelledby"))
        source = controls.get(key, named)
        label = read_attribute(panel, "aria-label") or read_attribute(panel, "data-title")
        if source is not None and _can_label(source, panel):
            label = clean(source.text()).strip("+-–▸▾▼▶► ")
            found.controls.append(source)
        found.labels[key] = label
    used = {control.mem_id for control in (*controls.values(), *found.controls)}
    for control in tree.css("[role=tab], :is(h2, h3, h4) > [aria-controls]"):
        if not any(inner.mem_id in used for inner in control.traverse()):
            found.missing.append(clean(control.text())[:_MAX_LABEL])
            found.controls += [control] * (read_attribute(control, "role") == "tab")
    return found


def _can_label(control: LexborNode, panel: LexborNode) -> bool:
    """Whether a control's text names its panel, and is not part of a heading or a sentence."""
    parent = control.parent
    if (
        control.css_first(_HEADINGS) is not None
        or len(control.text()) > _MAX_LABEL
        or parent is None
    ):
        return False
    inline = parent.tag == "p" and clean(parent.text()) != clean(control.text())
    return not (inline or parent.tag in _HEADINGS.split(", ") or control.mem_id == panel.mem_id)


def _find_next_element(toggle: LexborNode) -> LexborNode | None:
    """Returns the element after a toggle, or after the heading that the toggle fills."""
    for start in (toggle, toggle.parent):
        node = start.next if start is not None else None
        while node is not None and not node.is_element_node:
            if node.is_text_node and (node.text_content or "").strip():
                return None
            node = node.next
        if node is not None:
            return node
    return None


def _pair_by_order(tree: LexborHTMLParser) -> dict[int, LexborNode]:
    """Gives the panels that share a parent the tabs that came last before them, one each."""
    is_panel = {node.mem_id for node in tree.css(_TAB_PANELS)}
    tabs: list[LexborNode] = []
    left: dict[int, list[LexborNode]] = defaultdict(list)  # the tabs of each parent's later panels
    pairs = {}
    for node in tree.css(f":is({_TABS}, {_TAB_PANELS})"):
        if node.mem_id not in is_panel:
            tabs.append(node)
        elif node.parent is not None:
            if tabs:
                left[node.parent.mem_id], tabs = tabs[::-1], []
            if own := left[node.parent.mem_id]:
                pairs[node.mem_id] = own.pop()
    return pairs
