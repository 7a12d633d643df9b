from support.printed import printed
from support.programs import assert_refused, jumpseat

from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.units.storage import read_units


def test_inspect_lists_every_sentence_under_its_section(sample_bundle):
    lines = jumpseat("inspect", sample_bundle, "--json").stdout.splitlines()
    rows = [printed("inspect", line) for line in lines]
    for line in read_units(Bundle(sample_bundle)):
        section = " > ".join(line.section.headings)
        assert any(row["section"] == section and line.sentence.text in row["text"] for row in rows)


def test_inspect_says_why_a_question_got_its_answer(sample_bundle):
    question = "how do I open the bonnet"
    why = printed("inspect QUESTION", jumpseat("inspect", sample_bundle, question, "--json").stdout)
    assert why["searched_for"] == question
    assert why["trust"] > 0
    assert why["candidates"][0]["point"] in why["answer"]
    assert "release lever" in why["candidates"][0]["point"]
    shown = jumpseat("inspect", sample_bundle, "who wrote Hamlet").stdout
    assert "could not find" in shown
    assert "which is -" in shown


def test_inspect_lists_the_names_that_a_profile_may_use(sample_bundle):
    variants, extras, features, *_ = jumpseat("inspect", sample_bundle).stdout.splitlines()
    assert variants.startswith("Variants: ") and extras.startswith("Extras: ")
    assert "cruise control" in features.lower()


def test_inspect_refuses_what_is_no_bundle(tmp_path):
    assert_refused(jumpseat("inspect", tmp_path), "not a bundle")


def test_inspect_writes_a_page_of_every_unit(sample_bundle, tmp_path):
    units, page = read_units(Bundle(sample_bundle)), tmp_path / "units.html"
    assert f"{len(units):,} units" in jumpseat("inspect", sample_bundle, "--page", page).stdout
    assert page.read_text().count("<article>") == len(units)
