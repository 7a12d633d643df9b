import json
import socket
import sys

import pytest
from support.printed import printed
from support.programs import jumpseat, output_of
from typer.testing import CliRunner

from jumpseat import Guide, JumpseatError
from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.cli import app
from jumpseat.guide.generation.generator import AnswerGenerator
from jumpseat.studio.build.builder import SAMPLE_MANUAL, build_bundle
from jumpseat.studio.tuning.adapters import STARTING_ADAPTER


def tune(*arguments, **environment):
    words = ["tune", *map(str, arguments), "--examples", "0", "--json"]
    done = CliRunner().invoke(app, words, env=environment, catch_exceptions=False)
    return printed("tune", done.stdout)


def test_tuning_in_sagemakers_folders_adds_only_an_adapter(kettle, pairs, tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    folders = {
        "CHANNEL_BUNDLE": kettle,
        "CHANNEL_PAIRS": pairs.parent,
        "MODEL_DIR": tmp_path / "model",
    }
    folders["OUTPUT_DATA_DIR"] = tmp_path / "output"
    report = tune(**{f"SM_{name}": str(path) for name, path in folders.items()})
    assert report["style"] == "quoted"
    assert report["safety"]["asked"] == report["safety"]["questions"] == 1
    assert (tmp_path / "output" / "model-loss.png").read_bytes().startswith(b"\x89PNG")

    before, after = (read_manifest(folder).files for folder in (kettle, tmp_path / "model"))
    assert {part for part in after if after[part] != before.get(part)} == {
        Part.ADAPTER,
        Part.TUNING,
    }
    guide = Guide.open(tmp_path / "model", style="generated")
    answer = guide.ask("how do I clean the spout")
    assert "wipe the spout with a damp cloth for 5 minutes" in answer.answer.lower()
    assert (answer.origin == "quoted") == answer.answer.startswith("To clean the spout, simply")

    monkeypatch.setattr(AnswerGenerator, "reword", lambda *_: "Wipe the spout for 50 minutes.")
    answer = guide.ask("how do I clean the spout")
    assert (answer.origin, answer.evidence.failed_check) == ("quoted", "adds “50”")
    assert answer.answer.startswith("To clean the spout, simply")


def test_merging_leaves_no_adapter(kettle, pairs, tmp_path):
    tune(kettle, "-o", tmp_path / "merged", "--pairs", pairs, "--merge")
    before, after = (read_manifest(folder).files for folder in (kettle, tmp_path / "merged"))
    assert Part.ADAPTER not in after
    assert after[Part.LANGUAGE_MODEL] != before[Part.LANGUAGE_MODEL]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("question,answer\nWhy?,Because.", (), "Too few pairs: 1"),
        ("question,remark\nWhy?,Because.", (), 'names "question" and "answer"'),
        (
            "question,answer" + "".join(f"\n{n}?,{n}." for n in range(10)),
            ("--adapter", STARTING_ADAPTER),
            "another model",
        ),
    ],
)
def test_bad_input_is_named_and_writes_nothing(kettle, tmp_path, rows, options, cause):
    (tmp_path / "pairs.csv").write_text(rows)
    with pytest.raises(JumpseatError, match=cause):
        tune(kettle, "-o", tmp_path / "tuned", "--pairs", tmp_path / "pairs.csv", *options)
    assert [path.name for path in tmp_path.iterdir()] == ["pairs.csv"]


@pytest.mark.long
def test_two_processes_learn_what_one_does(kettle, pairs, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launch += ["--num_processes", 2, "--main_process_port", port, "-m", "jumpseat", "tune"]
    options = ["--pairs", pairs, "--examples", 0, "--json"]
    both = json.loads(output_of(*launch, kettle, "-o", tmp_path / "two", *options))
    alone = tune(kettle, "-o", tmp_path / "one", "--pairs", pairs)
    assert len(both["losses"]) > 2
    assert both["losses"] == pytest.approx(alone["losses"], rel=1e-3)


@pytest.mark.long
def test_the_starting_adapter_rewords_the_sample_manual(tmp_path):
    build_bundle([SAMPLE_MANUAL], tmp_path / "bundle")
    questions = SAMPLE_MANUAL.with_name("questions.jsonl")
    options = ["--examples", 20, "--questions", questions, "--json"]
    done = jumpseat("tune", tmp_path / "bundle", "-o", tmp_path / "tuned", *options)
    report = json.loads(done.stdout)
    assert report["generated"]["own_wording"] > 0.1
    assert report["generated"]["median_words"] <= report["quoted"]["median_words"]
    assert report["safety"]["contradicted"] == 0
