from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.sources import SourceFinder
from jumpseat.text.languages.grammar import grammar_of


def test_the_source_of_a_miss_holds_its_facts_and_fits_its_question():
    texts = ["The washer pump gives 13 bar.", "Give the tyres air to 13 bar.", "Check the air."]
    section = Section("m.md", (), tuple(Sentence(text, "text", 0, None) for text in texts))
    passages = [Passage(section, (index,)) for index in range(3)]
    sources = SourceFinder(passages, grammar_of("en"))
    assert sources.find(EvalQuestion("How much air?", facts=(("13 bar",),))) == (passages[1], True)
    assert sources.find(EvalQuestion("Washer?", facts=(("9 litres",),))) == (passages[0], False)
