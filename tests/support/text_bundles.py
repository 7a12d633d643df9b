"""Bundles that hold a manual's text and no models, for what only reads units."""

from jumpseat.bundle.manifest import Part, PartSeries
from jumpseat.bundle.staging import stage_bundle
from jumpseat.bundle.units.compiler import compile_units
from jumpseat.bundle.units.storage import write_units
from jumpseat.manual import read_manual
from jumpseat.studio.build.sections import make_section

_EMPTY = Part.INDEX, Part.LANGUAGE_MODEL, Part.EMBEDDER, Part.RERANKER, Part.RECOGNISER


def write_text_bundle(folder, sections, units, language="en", pictures=None):
    with stage_bundle(folder, language, {}) as stage:
        write_units(stage / Part.PASSAGES, sections, units)
        for part in _EMPTY:
            (stage / part).touch()
        for key, data in (pictures or {}).items():
            (stage / PartSeries.PICTURE.member(key)).write_bytes(data)
    return folder


def build_text_bundle(folder, manual, language="en"):
    sections = list(map(make_section, read_manual([manual]).sections))
    return write_text_bundle(folder, sections, compile_units(sections, language), language)
