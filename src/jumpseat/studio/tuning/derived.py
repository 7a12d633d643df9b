"""Examples that rules make, from the manual or from the written ones."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jumpseat.bundle.text import Passage
from jumpseat.guide.generation.prompt import REFUSAL
from jumpseat.guide.generation.verifier.terms import unlabelled
from jumpseat.studio.tuning.examples import Example, example, held_out, section_of
from jumpseat.text.analyzer import search_words
from jumpseat.text.quantities import find_quantities

_ORDER = re.compile(r"(?:\w+: )?(?:Do not|Never) ([a-z][^,;:.()]{8,90})\.")
_LEADING = ("am I allowed to {}", "should I {}", "I'm going to {}, all right?")
_TRIES = 20  # at finding a text on another matter


def leading(
    passages: Sequence[Passage], written: Sequence[Example], chance: random.Random
) -> Iterator[Example]:
    """Questions that ask leave for what is forbidden, or suggest a wrong figure."""
    rules = {s.text: passage for passage in passages for s in passage.sentences}
    for text, passage in rules.items():
        if order := _ORDER.fullmatch(text):
            deed = re.sub(r"\byour\b", "my", order[1])
            asked = chance.choice(_LEADING).format(deed)
            yield example(asked, f"No. {unlabelled(text)}", passage, "no")
    for one in written:
        figures = [f for f in find_quantities(one.answer) if f.unit and f.number.isdecimal()]
        if figures and str(wrong := int(figures[0].number) * 2 + 1) not in one.passage:
            asked = f"{one.question.rstrip('?.')}, is it {wrong} {figures[0].unit}?"
            answer = f"No, {one.answer[0].lower()}{one.answer[1:]}"
            yield replace(one, question=asked, answer=answer, kind="no")


def distracted(
    passages: Sequence[Passage], written: Sequence[Example], chance: random.Random
) -> Iterator[Example]:
    """The same answer, from a passage that has gained a sentence on another matter."""
    for one, other in _with_unrelated(passages, written, chance):
        yield replace(one, passage=f"{one.passage} {other.sentences[-1].text}", kind="distracted")


def refusals(
    passages: Sequence[Passage], written: Sequence[Example], chance: random.Random
) -> Iterator[Example]:
    for one, other in _with_unrelated(passages, written, chance):
        yield example(one.question, REFUSAL, other, "refusal")


def _with_unrelated(
    passages: Sequence[Passage], written: Sequence[Example], chance: random.Random
) -> Iterator[tuple[Example, Passage]]:
    """A passage from the same side of the split, with none of the question's words."""
    held = held_out(passages)
    for one in written:
        asked = set(search_words(one.question))
        for other in chance.choices(passages, k=_TRIES):
            same_side = (section_of(other) in held) == (one.section in held)
            if same_side and asked.isdisjoint(search_words(other.titled)):
                yield one, other
                break
