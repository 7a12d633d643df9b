from dataclasses import replace

from support.texts import compile_sections

from jumpseat.bundle.manifest import REQUIRED, Bundle, Part, read_manifest
from jumpseat.bundle.passages import list_sections
from jumpseat.bundle.staging import restage_bundle, stage_bundle
from jumpseat.bundle.units.storage import read_units, write_units
from jumpseat.manual import read_manual
from jumpseat.studio.build.builder import SAMPLE_MANUAL


def write_bundle(folder, units, **options):
    with stage_bundle(folder, "en", {}, **options) as stage:
        for part in REQUIRED:
            (stage / part).write_text(part)
        write_units(stage / Part.PASSAGES, list_sections(units), units)
    return Bundle(folder)


def test_units_are_read_back_as_they_were_written(tmp_path):
    units = compile_sections(read_manual([SAMPLE_MANUAL]).sections)
    units[3] = replace(units[3], questions=("where is it?",))
    assert {unit.kind for unit in units} == {"fact", "procedure", "rule", "indicator"}
    assert read_units(write_bundle(tmp_path / "bundle", units)) == units


def test_a_corrected_bundle_of_format_2_stays_one_that_its_devices_can_run(tmp_path):
    old = write_bundle(tmp_path / "old", [], oldest="0.2.0", version=2)
    with restage_bundle(old, tmp_path / "new"):
        pass
    manifest = read_manifest(tmp_path / "new")
    assert (manifest.version, manifest.oldest_application) == (2, "0.2.0")
