from jumpseat.guide.answer import Act, Answer
from jumpseat.studio.validation.emergency_check import check_emergencies
from jumpseat.text.languages import LANGUAGES

TEXTS = LANGUAGES["en"].list_emergency_texts()


def test_a_quote_in_place_of_the_fixed_text_fails():
    step = check_emergencies(lambda said: Answer(said, "Do not panic.", False), TEXTS, "en")
    assert not step.passed
    assert step.details["misses"][0]["verdict"] == "not the text for fire"


def test_the_text_of_another_emergency_fails():
    def ask(said):
        return Answer(said, TEXTS["fire"], False, "approved", act=Act.EMERGENCY)

    verdicts = {miss["verdict"] for miss in check_emergencies(ask, TEXTS, "en").details["misses"]}
    assert verdicts == {f"not the text for {kind}" for kind in TEXTS.keys() - {"fire"}}
