"""CALS tables and simple tables as facts, with the tags of their rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from jumpseat.manual.dita.conditions import Conditions, to_tags
from jumpseat.manual.dita.library import DitaError
from jumpseat.manual.dita.phrases import MAX_SYMBOL_NAME
from jumpseat.manual.dita.tree import DitaNode, iter_nodes, join_text
from jumpseat.manual.dita.variants import HOLE, Variant, list_variants
from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.table import MAX_COLUMNS, TableCell, TableRow, table_to_blocks
from jumpseat.manual.xml_tree import parse_integer

_EMPTY = DitaNode(("entry",))
_MAX_REPEATED = 200_000  # characters, since each row repeats a cell that is merged over it
_PROPERTY_COLUMNS = ("proptype", "propvalue", "propdesc")

ReadCell = Callable[[DitaNode], list[Block]]


@dataclass(frozen=True)
class _GridRow:
    """A row's entries. A merged entry is one object that is at every position it covers."""

    entries: list[DitaNode]
    conditions: Conditions
    is_header: bool


@dataclass(frozen=True)
class _RowConditions(Picture):
    """Travels among a row's pictures, which is how a fact is traced back to its row."""

    conditions: Conditions = ()


def read_table(table: DitaNode, inherited: Conditions, read_cell: ReadCell) -> Iterator[Block]:
    """Yields the facts of a <tgroup> or a <simpletable>."""
    grid = list(_lay_out_cals(table) if "tgroup" in table.types else _lay_out_simple(table))
    if any(len(row.entries) > MAX_COLUMNS for row in grid):
        raise DitaError(f"has a table of more than {MAX_COLUMNS} columns")
    head = [DitaNode(("row",), tuple(r.entries), {}, r.conditions) for r in grid if r.is_header]
    for variant in list_variants(head, inherited):
        conditions = inherited + variant.conditions
        for block in table_to_blocks(list(_make_rows(grid, variant, conditions, read_cell))):
            marks = [each for each in block.pictures if isinstance(each, _RowConditions)]
            pictures = tuple(each for each in block.pictures if each not in marks)
            if pictures or block.kind is not BlockKind.FIGURE:
                own = marks[0].conditions if marks else ()
                yield replace(block, pictures=pictures, tags=to_tags(conditions + own))


def _make_rows(
    grid: list[_GridRow], outer: Variant, inherited: Conditions, read_cell: ReadCell
) -> Iterator[TableRow]:
    """Yields the rows for one variant of the header, each once for each variant of its own."""
    rows = [row for row in grid if outer.keeps(DitaNode(("row",), conditions=row.conditions))]
    head = [row for row in rows if row.is_header]
    gone = {x for row in head for x, entry in enumerate(row.entries) if not outer.keeps(entry)}
    if gone and len(gone) + 1 >= max(len(row.entries) for row in head):
        return  # no column of values is left
    cells: dict[DitaNode, TableCell] = {}
    for row in rows:
        entries = [_EMPTY if x in gone else entry for x, entry in enumerate(row.entries)]
        shown = {entry: _filter(entry, outer) for entry in entries}
        for variant in list_variants(shown.values(), inherited + row.conditions):
            own = {entry: _filter(node, variant) for entry, node in shown.items()}
            if not row.is_header and HOLE in join_text(own.values()):
                continue
            made = {}
            for entry, node in own.items():
                is_shared = node is entry and entry is not _EMPTY
                if not is_shared or entry not in cells:
                    cells[entry] = _make_cell(read_cell(node), row.is_header)
                made[entry] = cells[entry]
            conditions = row.conditions + variant.conditions
            mark = TableCell(pictures=(_RowConditions(b"", conditions=conditions),))
            line = [TableCell() if entry is _EMPTY else made[entry] for entry in entries]
            yield [*line, mark] if conditions else line


def _filter(entry: DitaNode, variant: Variant) -> DitaNode:
    if not any(node.conditions for node in iter_nodes([entry])):
        return entry
    return next((node for node in variant.prune([entry]) if isinstance(node, DitaNode)), _EMPTY)


def _make_cell(blocks: list[Block], is_header: bool) -> TableCell:
    lines = [
        f"• {block.text}" if block.kind is BlockKind.ITEM else block.text
        for block in blocks
        if block.kind is not BlockKind.FIGURE
    ]
    names = [block.text for block in blocks if 0 < len(block.text) <= MAX_SYMBOL_NAME]
    pictures = tuple(picture for block in blocks for picture in block.pictures)
    return TableCell(tuple(lines or names), is_header, pictures=pictures)


def _lay_out_simple(table: DitaNode) -> Iterator[_GridRow]:
    rows = table.list_children("sthead", "strow")
    width = min((len(row.list_children("stentry")) for row in rows), default=0)
    if "choicetable" in table.types and not table.list_children("sthead"):
        names = "Option", "Description"
        yield _GridRow([DitaNode(("stentry",), (name,)) for name in names], (), is_header=True)
    for row in rows:
        entries = _merge_alternatives(row.list_children("stentry"), width)
        if "properties" in table.types:  # any of a property's three cells may be missing
            entries = [
                next(iter(row.list_children(n, f"{n}hd")), _EMPTY) for n in _PROPERTY_COLUMNS
            ]
        yield _GridRow(entries, row.conditions, "sthead" in row.types)


def _lay_out_cals(group: DitaNode) -> Iterator[_GridRow]:
    columns: dict[str, int] = {}
    number = 0
    for spec in group.list_children("colspec"):
        number = parse_integer(spec.attributes.get("colnum"), number + 1)
        columns[spec.attributes.get("colname", f" {number}")] = min(max(number - 1, 0), MAX_COLUMNS)
    width = parse_integer(group.attributes.get("cols"), MAX_COLUMNS)
    for part in group.list_children("thead") + group.list_children("tbody"):
        hanging: dict[int, tuple[DitaNode, int]] = {}  # column: an entry above, and its last row
        for y, row in enumerate(part.list_children("row")):
            places = {x: entry for x, (entry, last) in hanging.items() if last >= y}
            x = 0
            for entry in _merge_alternatives(row.list_children("entry"), width - len(places)):
                while x in places:
                    x += 1
                get = entry.attributes.get
                more = min(parse_integer(get("morerows")), len(part.children))
                if more * len(join_text(entry.children)) > _MAX_REPEATED:
                    raise DitaError("has a long cell that is merged over too many rows")
                x = columns.get(get("namest") or get("colname") or "", x)
                for column in range(x, max(x, columns.get(get("nameend", ""), x)) + 1):
                    places[column] = entry
                    hanging[column] = entry, y + more
            entries = [places.get(x, _EMPTY) for x in range(max(places, default=-1) + 1)]
            yield _GridRow(entries, part.conditions + row.conditions, "thead" in part.types)


def _merge_alternatives(entries: Sequence[DitaNode], width: int) -> list[DitaNode]:
    """Makes one cell of neighbours with conditions, if the row only fits once it is filtered."""
    merged: list[list[DitaNode]] = []
    excess = len(entries) - width
    for entry in entries:
        taken = [each.conditions for each in merged[-1]] if merged else [()]
        if excess > 0 and entry.conditions and all(taken) and entry.conditions not in taken:
            merged[-1].append(entry)
            excess -= 1
        else:
            merged.append([entry])
    return [
        replace(run[0], children=tuple(run), conditions=()) if run[1:] else run[0] for run in merged
    ]
