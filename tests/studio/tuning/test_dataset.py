"""Training examples: a sample of the manual, and a maker's own pairs."""

import json
import re

import pytest
from support.endpoint import complete

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.units.storage import read_units
from jumpseat.engine.encoders import Reranker
from jumpseat.progress import ignore_progress
from jumpseat.studio.build.likely_questions import attach_questions, read_likely_questions
from jumpseat.studio.tuning.examples import read_examples
from jumpseat.studio.tuning.training_data import DatasetOptions, write_dataset


@pytest.fixture(autouse=True)
def reranker(monkeypatch):
    """A stand-in, which finds only boats unrelated."""
    monkeypatch.setattr(Reranker, "score", lambda _, question, text: -9 * ("boat" in question))


@pytest.fixture
def endpoint(endpoint):
    """Rewords each sentence, but with a wrong figure for the lid."""

    def describe(unit):
        part = re.search(r"clean the (\w+)", unit["text"])[1]
        minutes = 99 if part == "lid" else len(part)
        answer = f"Wipe the {part} with a damp cloth for {minutes} minutes to clean the {part}."
        return {"id": unit["id"], "questions": [endpoint.question.format(part)], "answer": answer}

    endpoint.reply = lambda units: complete(list(map(describe, units)))
    endpoint.question, endpoint.recipe = "my {} is filthy", DatasetOptions(endpoint=endpoint.url)
    return endpoint


def list_taught(bundle, path):
    """Returns each question that `build --pairs` takes from the file, with its unit's sentence."""
    units = attach_questions(read_units(Bundle(bundle)), read_likely_questions(path), "en")
    return {(question, unit.sentence.text) for unit in units for question in unit.questions}


def test_a_dataset_has_every_kind_and_nothing_unsupported(kettle, endpoint, tmp_path):
    examples = write_dataset(
        kettle, tmp_path / "data.jsonl", endpoint.recipe, 24, 1, ignore_progress
    )
    assert read_examples([tmp_path / "data.jsonl"]) == examples
    assert len(examples) == 24
    assert {one.kind for one in examples} == {"answer", "no", "refusal", "distracted"}
    assert {one.label for one in examples} == {"model-labelled"}
    assert not any("99" in one.answer for one in examples)
    sections = [{one.section for one in examples if one.split == s} for s in ("train", "test")]
    assert all(sections)
    assert sections[0].isdisjoint(sections[1])
    taught = list_taught(kettle, tmp_path / "data.jsonl")
    assert taught == {(one.question, one.evidence) for one in examples}


def test_a_dataset_without_evidence_serves_build_and_gains_it(kettle, endpoint, tmp_path):
    """0.4.0 wrote neither `evidence` nor `file`."""
    new, old = tmp_path / "new.jsonl", tmp_path / "old.jsonl"
    examples = write_dataset(kettle, new, endpoint.recipe, 24, 1, ignore_progress)
    rows = list(map(json.loads, new.read_text().splitlines()))
    for row in rows:
        del row["evidence"], row["file"]
    old.write_text("\n".join(map(json.dumps, rows)))
    assert list_taught(kettle, old) == list_taught(kettle, new)
    again = write_dataset(kettle, new, DatasetOptions([old]), 0, 1, ignore_progress)
    assert len(again) == len(examples)
    assert [x for x in again if not x.is_refusal] == [x for x in examples if not x.is_refusal]


@pytest.mark.parametrize("asked", ["The {} is wiped with a cloth.", "can i get a loan for a boat"])
def test_what_is_no_question_about_its_sentence_is_dropped(kettle, endpoint, tmp_path, asked):
    endpoint.question = asked
    with pytest.raises(JumpseatError, match="wrote nothing"):
        write_dataset(kettle, tmp_path / "data.jsonl", endpoint.recipe, 2, 1, ignore_progress)


def test_what_was_written_before_a_rate_limit_is_kept(kettle, endpoint, tmp_path):
    reply = endpoint.reply
    endpoint.reply = lambda units: (429, {}, b"") if endpoint.requests[1:] else reply(units)
    with pytest.raises(JumpseatError, match=r"limits the rate.*is kept"):
        write_dataset(kettle, tmp_path / "data.jsonl", endpoint.recipe, 20, 1, ignore_progress)
    endpoint.reply = reply
    resumed = write_dataset(
        kettle, tmp_path / "data.jsonl", endpoint.recipe, 20, 1, ignore_progress
    )
    assert endpoint.requests.count(endpoint.requests[0]) == 1
    assert resumed == write_dataset(
        kettle, tmp_path / "again.jsonl", endpoint.recipe, 20, 1, ignore_progress
    )


def test_a_makers_pairs_find_their_passages_or_are_dropped(kettle, tmp_path, caplog):
    (tmp_path / "pairs.csv").write_text(
        "Our answers\n\nQuestion;Answer\nDirty spout?;Wipe the spout with a damp cloth.\n"
        "How long do I wipe the cord?;Wipe the cord for 45 minutes.\n"
    )
    recipe = DatasetOptions([tmp_path / "pairs.csv"])
    [kept] = write_dataset(kettle, tmp_path / "data.jsonl", recipe, 0, 1, ignore_progress)
    assert (kept.label, kept.section) == ("maker", "kettle.md > The spout")
    assert (kept.file, kept.evidence[:18]) == ("kettle.md", "To clean the spout")


def test_a_pair_with_evidence_needs_no_answer(kettle, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "question,evidence\ndry it hot?,never put the kettle in an oven"
    )
    recipe = DatasetOptions([tmp_path / "pairs.csv"])
    [kept] = write_dataset(kettle, tmp_path / "data.jsonl", recipe, 0, 1, ignore_progress)
    assert (kept.kind, kept.passage) == ("likely", "Safety: Never put the kettle in an oven.")


def test_the_local_writer_gives_the_same_examples_for_the_same_seed(kettle, tmp_path):
    one, again, other = (
        write_dataset(
            kettle, tmp_path / "data.jsonl", DatasetOptions(seed=seed), 4, 1, ignore_progress
        )
        for seed in (1, 1, 2)
    )
    assert one == again != other
    taught = list_taught(kettle, tmp_path / "data.jsonl")
    assert {sentence for _, sentence in taught} == {line.evidence for line in other}
