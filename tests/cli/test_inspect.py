import json

from support.programs import assert_refused, jumpseat

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import lines_of, read_passages


def test_inspect_lists_every_sentence_under_its_section(sample_bundle):
    rows = list(map(json.loads, jumpseat("inspect", sample_bundle, "--json").stdout.splitlines()))
    for line in lines_of(read_passages(Bundle(sample_bundle).path(Part.PASSAGES))):
        section = " > ".join(line.section.headings)
        assert any(row["section"] == section and line.quote in row["text"] for row in rows)


def test_inspect_says_why_a_question_got_its_answer(sample_bundle):
    question = "how do I open the bonnet"
    why = json.loads(jumpseat("inspect", sample_bundle, question, "--json").stdout)
    assert why["searched_for"] == "how do I open the hood"
    assert why["trust"] > 0
    assert why["candidates"][0]["text"] == why["answer"]
    assert "release lever" in why["candidates"][0]["point"]
    printed = jumpseat("inspect", sample_bundle, "who wrote Hamlet").stdout
    assert "could not find" in printed
    assert "Trust: -" in printed


def test_inspect_refuses_what_is_no_bundle(tmp_path):
    assert_refused(jumpseat("inspect", tmp_path), "not a bundle")
