"""Renders the proofreading page. It has no script, and holds each picture once."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from jumpseat.bundle.manifest import Bundle, PartSeries
from jumpseat.bundle.passages import Passage, Section
from jumpseat.bundle.pictures import read_captions
from jumpseat.bundle.units.storage import read_sections_and_units
from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically


@dataclass(frozen=True)
class _Row:
    """One sentence, or those of a procedure, and the units that are built around them."""

    indices: range
    units: list[Unit]


@dataclass(frozen=True)
class _SectionView:
    """A section as the page shows it."""

    section: Section
    rows: list[_Row]
    unused: frozenset[int]  # the sentences that are in no unit


def write_page(bundle: Bundle, target: Path) -> str:
    """Writes the page, and returns a summary of it."""
    if target.suffix.lower() not in (".html", ".htm"):
        raise JumpseatError(f"{target} is no name for a web page. Name a file such as units.html.")
    sections, units = read_sections_and_units(bundle)
    views = list(_arrange(sections, units))
    unused, total = sum(len(v.unused) for v in views), sum(len(s.sentences) for s in sections)
    summary = f"{len(units):,} units. Sentences in no unit: {unused:,} of {total:,}"
    pictures = bundle.members(PartSeries.PICTURE)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").generate(
        bundle=bundle.folder.resolve().name,
        language=bundle.manifest.language,
        summary=summary,
        views=views,
        numbers={key: number for number, key in enumerate(pictures)},
        images=(base64.b64encode(path.read_bytes()).decode() for path in pictures.values()),
        captions=read_captions(bundle),
        quote=lambda unit, indices: Passage(unit.section, tuple(indices)).quote,
        list_pictures=lambda unit: dict.fromkeys(k for s in unit.sentences for k in s.pictures),
    )
    with write_atomically(target) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(page)
    return summary


def _arrange(sections: Sequence[Section], units: Sequence[Unit]) -> Iterator[_SectionView]:
    anchored: dict[tuple[int, int], list[Unit]] = defaultdict(list)
    used: dict[int, set[int]] = defaultdict(set)
    for unit in units:
        anchored[id(unit.section), unit.anchor].append(unit)
        for passage in (unit, *unit.warnings):
            used[id(passage.section)].update(passage.indices)
    for section in sections:
        rows, start, count = [], 0, len(section.sentences)
        while start < count:
            procedures = (unit for unit in anchored.get((id(section), start), ()) if unit.steps)
            indices = range(start, 1 + max((max(u.indices) for u in procedures), default=start))
            own = [unit for at in indices for unit in anchored.get((id(section), at), ())]
            rows.append(_Row(indices, own))
            start = indices.stop
        yield _SectionView(section, rows, frozenset(range(count)) - used[id(section)])
