"""A build from a TOML file, and one that quantizes its model."""

from pathlib import Path

import pytest
from support.editions import MANUAL, passages_of
from support.programs import assert_refused, jumpseat

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import Bundle, Part, read_manifest
from jumpseat.bundle.staging import restage_bundle
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.progress import ignore_progress
from jumpseat.quantize.job import QuantizeRequest
from jumpseat.studio.build.builder import build_bundle
from jumpseat.studio.build.language_model import quantize_for_manual
from jumpseat.studio.build.settings import BuildSettings, read_build_file


def read(folder, content):
    (folder / "guide.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_build_file(folder / "guide.toml")


def test_paths_start_at_the_file_and_names_stay_names(tmp_path, monkeypatch):
    monkeypatch.chdir("/")
    content = (
        '\ufeffManuals = "a.pdf"\r\noutput = "~/b"\r\napproved = "../c.csv"\r\nthreads = 2\r\n'
        'model = "maker/small"\r\nvoice = "voices/ours.onnx"\r\n'
    )
    assert read(tmp_path, content) == BuildSettings(
        [tmp_path / "a.pdf"],
        Path.home() / "b",
        "maker/small",
        approved=tmp_path / "../c.csv",
        voice=str(tmp_path / "voices/ours.onnx"),
        threads=2,
    )
    (tmp_path / "maker/small").mkdir(parents=True)
    assert read(tmp_path, content).model == str(tmp_path / "maker/small")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('aproved = "a.csv"', "unknown key 'aproved'. Did you mean approved"),
        ('[build]\noutput = "b"', "unknown table 'build'"),
        ('output = "a"\nOutput = "b"', "output twice"),
        ("output = bundle", "not valid TOML.*line 1"),
        ('output = "guides\\new"', "control character"),
        ('manuals = ["a.pdf", 3]', "manuals must be text"),
        ('output = ""', "output must be text"),
        ('tokens = "many"', "tokens must be a number"),
        ("threads = true", "threads must be a number"),
        ('output = "b"'.encode("utf-16"), "not UTF-8"),
        pytest.param("manuals = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * (2 << 20), "over 1,048,576 bytes", id="large"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, content, cause):
    with pytest.raises(JumpseatError, match=f"guide.toml.*{cause}"):
        read(tmp_path, content)


def test_a_build_that_lacks_something_gets_one_message(tmp_path):
    file = tmp_path / "guide.toml"
    assert_refused(jumpseat("build", file), "does not exist")
    file.write_text('output = "b"')
    assert_refused(jumpseat("build", file), "names no manual")
    assert_refused(jumpseat("build", file, "a.pdf"), "alone")
    assert_refused(jumpseat("build", "a.pdf"), "-o BUNDLE")
    file.write_text('manuals = "a.pdf"\noutput = "b"\nmethod = "magic"')
    assert_refused(jumpseat("build", file), "no method 'magic'")
    file.write_text('manuals = "a.pdf"\noutput = "b"\ntokens = 100')
    assert_refused(jumpseat("build", file), "at least 512 tokens")


def test_a_file_describes_a_build_and_an_option_overrides_it(tmp_path, tiny_q4):
    (tmp_path / "manual.md").write_text(MANUAL)
    (tmp_path / "guide.toml").write_text(
        f'manuals = ["manual.md"]\noutput = "bundle"\nmodel = "{tiny_q4}"\ntype = "q8_0"\n'
    )
    done = jumpseat("build", tmp_path / "guide.toml", "--type", "q5_0")
    assert done.returncode == 0, done.stderr
    entry = read_manifest(tmp_path / "bundle").files[Part.LANGUAGE_MODEL]
    model = GgufFile(tmp_path / "bundle" / entry.path)
    assert model.tensors["blk.0.ffn_up.weight"].type.name.lower() == "q5_0"


def test_a_new_edition_of_a_tuned_bundle_says_how_to_tune_it(sample_bundle, tmp_path, caplog):
    with restage_bundle(Bundle(sample_bundle), tmp_path / "old") as stage:
        (stage / Part.TUNING).write_text("{}")
    with pytest.raises(JumpseatError, match="does not exist"):
        build_bundle([tmp_path / "none.md"], tmp_path / "new", previous=tmp_path / "old")
    assert f"tune {tmp_path}/new -o TUNED --adapter {tmp_path}/old" in caplog.text


def test_the_manual_calibrates_the_model_once(tiny_checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    request, model = QuantizeRequest(method="gptq", tokens=1024, threads=1), str(tiny_checkpoint)
    first = quantize_for_manual(model, request, passages_of(MANUAL), ignore_progress)
    other = quantize_for_manual(
        model, request, passages_of(MANUAL, ("wheel", "road")), ignore_progress
    )
    assert first.read_bytes() != other.read_bytes()
    assert quantize_for_manual(model, request, passages_of(MANUAL), stages=pytest.fail) == first
