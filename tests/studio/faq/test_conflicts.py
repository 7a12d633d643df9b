from pathlib import Path

import pytest

from jumpseat.bundle.approved import ApprovedAnswer
from jumpseat.progress import ignore_progress
from jumpseat.studio.faq.conflicts import ConflictChecker
from jumpseat.studio.validation.answer_checks import check_conflicts


@pytest.fixture(scope="module")
def find(sample_bundle):
    return ConflictChecker(sample_bundle, 1).find_conflict


@pytest.mark.long  # the model is a download of 1.4 GB
@pytest.mark.parametrize(
    ("question", "answer", "quoted"),
    [
        ("Can I put my baby in the front?", "Yes, that is fine.", "Never install a rear-facing"),
        ("Can I leave my dog in the car?", "You can leave your dog alone in it.", "Never leave"),
        ("What is the tire pressure?", "Inflate the tires to 20 psi.", "psi"),
        ("Can I use chains on 20-inch wheels?", "No, there is too little clearance.", ""),
        ("How do I turn on the massage seats?", "The Tessel has no massage seats.", ""),
        ("Who do I call about my lease?", "Ring the finance team on weekdays.", ""),
    ],
)
def test_a_conflict_quotes_the_manual(find, question, answer, quoted):
    found = find(question, answer)
    assert quoted in found and bool(found) == bool(quoted)


def test_validation_fails_on_a_conflict_until_someone_overrides_it():
    def find(question, answer):
        return "It says never."

    approved = [ApprovedAnswer("Can I put my baby in the front?", "Yes, that is fine.", b"")]
    assert not check_conflicts(find, approved, None, ignore_progress).passed
    step = check_conflicts(
        find, approved, signed := {"by": "ann", "reason": "So."}, ignore_progress
    )
    assert step.passed and step.details["override"] == signed


@pytest.mark.long
def test_most_held_out_contradictions_are_stopped_and_few_true_answers(find):
    """The aim is 95% of contradictions, which is not reached. This guards against getting worse."""
    lines = Path(__file__).with_name("answers_held_out.txt").read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line[0] != "#"]
    true, false = ([bool(find(row[0], row[at])) for row in rows if row[at]] for at in (1, 2))
    print(f"Stopped: {sum(false)} of {len(false)} contradictions, {sum(true)} of {len(true)} true")
    assert sum(false) >= 0.75 * len(false) and sum(true) < 0.1 * len(true)
