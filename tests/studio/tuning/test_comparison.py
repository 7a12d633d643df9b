from dataclasses import replace

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.tuning import TuningRecord, write_tunings
from jumpseat.progress import ignore_progress
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.tuning.comparison import (
    DraftBundle,
    StyleComparison,
    compare_styles,
    find_objection,
)


def test_a_comparison_that_is_cut_short_says_so_and_takes_a_fair_sample(kettle, tmp_path, caplog):
    write_tunings(tmp_path, [TuningRecord("quoted", 0, 0, 0)])
    draft = DraftBundle(Bundle(kettle), {Part.TUNING: tmp_path / Part.TUNING})
    questions = [EvalQuestion("how do I clean the lid", expected="Wipe it.")] * 4
    questions += [EvalQuestion("who wrote Hamlet")] * 4
    shares = iter([0] * 4)
    metrics = compare_styles(
        draft, [], questions, 1, ignore_progress, lambda: next(shares, 1)
    ).generated
    assert metrics["answerable"] and metrics["unanswerable"]
    assert "4 of 8 questions" in caplog.text


def test_generated_becomes_the_default_only_when_it_is_safe_and_about_as_right():
    metrics = {
        "right": 0.7,
        "declined": 0.9,
        "answerable": 40,
        "own_wording": 0.5,
        "failed_checks": 0.1,
    }
    safety = {"passed": True, "contradicted": 0, "asked": 90, "questions": 90}
    good = StyleComparison(metrics, metrics | {"right": 0.65}, safety)
    assert find_objection(good) == ""
    for change in ({"right": 0.64}, {"declined": 0.8}, {"answerable": 3}, {"own_wording": 0}):
        assert find_objection(replace(good, generated=metrics | change))
    for change in ({"passed": False}, {"contradicted": 1}, {"asked": 89}):
        assert find_objection(replace(good, safety=safety | change))
