from support.printed import printed
from support.programs import assert_refused, jumpseat

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import as_single_sentences, read_passages


def test_inspect_lists_every_sentence_under_its_section(sample_bundle):
    lines = jumpseat("inspect", sample_bundle, "--json").stdout.splitlines()
    rows = [printed("inspect", line) for line in lines]
    for line in as_single_sentences(read_passages(Bundle(sample_bundle).path(Part.PASSAGES))):
        section = " > ".join(line.section.headings)
        assert any(row["section"] == section and line.quote in row["text"] for row in rows)


def test_inspect_says_why_a_question_got_its_answer(sample_bundle):
    question = "how do I open the bonnet"
    why = printed("inspect QUESTION", jumpseat("inspect", sample_bundle, question, "--json").stdout)
    assert why["searched_for"] == "how do I open the hood"
    assert why["trust"] > 0
    assert why["candidates"][0]["text"] == why["answer"]
    assert "release lever" in why["candidates"][0]["point"]
    shown = jumpseat("inspect", sample_bundle, "who wrote Hamlet").stdout
    assert "could not find" in shown
    assert "Trust: -" in shown


def test_inspect_refuses_what_is_no_bundle(tmp_path):
    assert_refused(jumpseat("inspect", tmp_path), "not a bundle")
