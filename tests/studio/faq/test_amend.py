from jumpseat.studio.faq.amend import amend_bundle


def test_each_answer_that_the_manual_contradicts_is_named(sample_bundle, tmp_path):
    questions = ["How tight should the wheel nuts be?", "What is the torque for the wheel nuts?"]
    answers = dict.fromkeys(questions, "Use 90 Nm.")
    warnings = amend_bundle(sample_bundle, tmp_path / "next", answers, threads=1)
    assert [warning.split("”")[0] for warning in warnings] == [
        f"The answer to “{question}" for question in questions
    ]
