"""Reading a tagged PDF's structure tree, which says what each piece of a page's content is."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import pikepdf

from jumpseat.manual.prose import clean
from jumpseat.manual.source import MAX_NESTING
from jumpseat.manual.table import MAX_COLUMNS

_HEADING_LEVELS = {"Title": 0, **{f"H{level}": level for level in range(1, 10)}}
# Elements that stand inside a paragraph. A note's mark is a Lbl, as a list's bullet is.
_INLINE = {
    *("Span", "Link", "Annot", "Quote", "Reference", "Code", "Em", "Strong", "Sub", "Formula"),
    *("Lbl", "Ruby", "RB", "RT", "RP", "Warichu", "WT", "WP", "NonStruct", "Figure"),
}


@dataclass(eq=False)
class TaggedTable:
    """A table of the structure tree."""

    width: int = 0  # in columns
    ragged: bool = False  # some rows lack cells, so the tags do not tell which column each is in


@dataclass(eq=False)
class TaggedCell:
    """A cell of a tagged table: its first row and column, and how many of each it covers."""

    table: TaggedTable
    row: int
    column: int
    rows: int
    columns: int
    header: bool


@dataclass(eq=False)
class StructureTag:
    """A paragraph, heading or list entry of the structure tree."""

    order: int  # in reading order
    heading: int | None = None  # its level
    entry: bool = False  # it opens a list entry
    depth: int = 0  # how many list entries it stands inside
    cell: TaggedCell | None = None
    contents: bool = False  # it is part of a table of contents


@dataclass(frozen=True)
class MarkedContent:
    """What the tree says of one piece of a page: its paragraph, and any alternative text."""

    tag: StructureTag
    alt: str


@dataclass
class PageMarks:
    """The marked content of one page."""

    by_id: dict[int, MarkedContent] = field(default_factory=dict)
    # LibreOffice may tie a figure to its image by nothing but a rectangle, in PDF coordinates.
    by_place: list[tuple[list[float], MarkedContent]] = field(default_factory=list)

    def find_at(self, rect: tuple[float, float, float, float]) -> MarkedContent | None:
        near = (
            m
            for at, m in self.by_place
            if all(abs(a - b) < 2 for a, b in zip(at, rect, strict=False))
        )
        return next(near, None)


def read_structure_tree(document: pikepdf.Pdf) -> dict[int, PageMarks]:
    """Returns the marked content by its page's index."""
    root = document.Root.get("/StructTreeRoot")
    if not isinstance(root, pikepdf.Dictionary):
        return {}
    walker = _TreeWalker(document, root)
    try:
        walker.visit(root, _Context(), 0)
    except (pikepdf.PikepdfError, TypeError, ValueError, AttributeError):
        return {}  # the layout is still there to be read
    return walker.found


@dataclass
class _Context:
    """What an element inherits from those around it."""

    page: int | None = None
    heading: int | None = None
    sections: int = 0
    entries: int = 0
    cell: TaggedCell | None = None
    contents: bool = False
    alt: str = ""
    paragraph: bool = False


class _TreeWalker:
    """Visits the tree in reading order, and starts a new tag at each edge of a block."""

    def __init__(self, document: pikepdf.Pdf, root: Any) -> None:
        self.pages = {page.obj.objgen: index for index, page in enumerate(document.pages)}
        roles = root.get("/RoleMap", {})
        self.roles = {name[1:]: str(role)[1:] for name, role in roles.items()}
        self.found: dict[int, PageMarks] = defaultdict(PageMarks)
        self.seen: set[tuple[int, int]] = set()
        self.orders = count()
        self.current: StructureTag | None = None
        self.opens_entry = False  # the next tag is the first of a list entry
        self.labelled = False  # the current tag holds only an entry's label, and awaits its text

    def visit(self, element: Any, outer: _Context, nesting: int) -> None:
        if nesting > MAX_NESTING or (element.is_indirect and element.objgen in self.seen):
            return
        self.seen.add(element.objgen)
        role = self.get_role(element)
        context = self.enter(element, role, outer)
        kids = list(_iter_kids(element))
        # Chromium tags a <div> and a <b> alike, so only the surroundings tell them apart.
        inline = role in _INLINE and (outer.paragraph or role not in ("NonStruct", "Figure"))
        if not inline and not self.labelled:
            self.current = None
        if role == "LI":
            self.current, self.opens_entry, self.labelled = None, True, False
        context.paragraph = (
            outer.paragraph or role in ("P", "LI", "TD", "TH", "Caption")
        ) or context.heading is not None
        if role == "NonStruct" and kids[1:] and all(map(self.is_inline, kids)):
            context.paragraph = True
        if role == "Figure" and not kids and context.page is not None:
            if rect := [float(edge) for edge in _get_attribute(element, "/BBox", [])]:
                self.found[context.page].by_place.append((rect, self.mark(context)))
        elif role == "Table" and (cells := self.lay_out_table(element, outer)):
            for kid, cell in cells:
                self.visit(kid, _Context(context.page, cell=cell), nesting + 1)
        else:
            for kid in kids:
                if isinstance(kid, int) or "/MCID" in kid:
                    self.add_content(kid, context)
                elif "/S" in kid:
                    self.visit(kid, context, nesting + 1)
        if role == "Lbl" and self.current and self.current.entry:
            self.labelled = True
        elif not inline:
            self.current, self.labelled = None, False

    def enter(self, element: Any, role: str, outer: _Context) -> _Context:
        context = _Context(**vars(outer))
        if "/Pg" in element:
            context.page = self.pages.get(element.Pg.objgen)
        context.sections += role in ("Sect", "Part")
        context.entries += role == "LI"
        context.contents |= role in ("TOC", "Index")
        context.heading = (
            outer.sections if role == "H" else _HEADING_LEVELS.get(role, outer.heading)
        )
        if role == "Figure":
            context.alt = clean(str(element.get("/Alt", ""))) or outer.alt
        return context

    def get_role(self, element: Any) -> str:
        role = str(element.get("/S", "/"))[1:]
        for _ in range(5):  # one name may be mapped to another
            if role not in _HEADING_LEVELS:
                role = self.roles.get(role, role)
        return role

    def is_inline(self, kid: Any) -> bool:
        return isinstance(kid, int) or "/S" not in kid or self.get_role(kid) in _INLINE

    def add_content(self, kid: Any, context: _Context) -> None:
        page = context.page
        if not isinstance(kid, int):
            if "/Stm" in kid:  # it counts in a form's own sequence, which would clash
                return
            page = self.pages.get(kid.Pg.objgen) if "/Pg" in kid else page
            kid = int(kid.MCID)
        if page is not None:
            self.found[page].by_id[kid] = self.mark(context)

    def mark(self, context: _Context) -> MarkedContent:
        if not self.current:
            self.current = StructureTag(
                next(self.orders),
                context.heading,
                self.opens_entry,
                context.entries - self.opens_entry,
                context.cell,
                context.contents,
            )
        elif self.labelled:
            self.current.heading = context.heading
        self.opens_entry = self.labelled = False
        return MarkedContent(self.current, context.alt)

    def find(self, element: Any, roles: set[str], nesting: int) -> Iterator[Any]:
        """Yields the outermost elements with these roles, down to `nesting` levels."""
        for kid in _iter_kids(element):
            if isinstance(kid, int):
                continue
            if self.get_role(kid) in roles:
                yield kid
            elif nesting > 1:
                yield from self.find(kid, roles, nesting - 1)

    def lay_out_table(self, table: Any, outer: _Context) -> list[tuple[Any, TaggedCell | None]]:
        """Returns the caption and the cells, or nothing if the table only arranges the page."""
        rows = [list(self.find(row, {"TD", "TH"}, 1)) for row in self.find(table, {"TR"}, 2)]
        if outer.cell or not 1 < max(map(len, rows), default=0) <= MAX_COLUMNS:
            return []
        if any(any(True for _ in self.find(cell, {"Table"}, 2)) for row in rows for cell in row):
            return []
        result = TaggedTable()
        taken: list[set[int]] = [set() for _ in rows]
        found: list[tuple[Any, TaggedCell | None]]
        found = [(caption, None) for caption in self.find(table, {"Caption"}, 1)]
        for y, row in enumerate(rows):
            for element in row:
                x = next(x for x in count() if x not in taken[y])
                down = min(max(1, int(_get_attribute(element, "/RowSpan", 1))), len(rows) - y)
                across = max(1, int(_get_attribute(element, "/ColSpan", 1)))
                if x + across > MAX_COLUMNS:
                    return []
                for covered in taken[y : y + down]:
                    covered.update(range(x, x + across))
                header = self.get_role(element) == "TH"
                found.append((element, TaggedCell(result, y, x, down, across, header)))
        result.width = max(map(len, taken))
        result.ragged = any(0 < len(row) < result.width for row in taken)
        return found


def _iter_kids(element: Any) -> Iterator[Any]:
    kids = element.get("/K")
    for kid in kids if isinstance(kids, pikepdf.Array) else [kids]:
        if isinstance(kid, int | pikepdf.Dictionary):
            yield kid


def _get_attribute(element: Any, name: str, default: Any) -> Any:
    attributes = element.get("/A")
    for owner in attributes if isinstance(attributes, pikepdf.Array) else [attributes]:
        if isinstance(owner, pikepdf.Dictionary) and name in owner:
            return owner[name]
    return default
