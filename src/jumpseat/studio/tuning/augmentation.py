"""Data augmentation: examples that rules derive from the manual or from the written ones."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.generation.prompt import REFUSAL
from jumpseat.guide.generation.verifier.terms import strip_label
from jumpseat.studio.build.likely_questions import to_section_name
from jumpseat.studio.tuning.examples import Example, choose_held_out, make_example
from jumpseat.text.analyzer import search_words
from jumpseat.text.quantities import find_quantities

_PROHIBITION = re.compile(r"(?:\w+: )?(?:Do not|Never) ([a-z][^,;:.()]{8,90})\.")
_LEADING_TEMPLATES = ("am I allowed to {}", "should I {}", "I'm going to {}, all right?")
_MAX_TRIES = 20  # at finding an unrelated passage


def make_leading_questions(
    units: Sequence[Unit], written: Sequence[Example], rng: random.Random
) -> Iterator[Example]:
    """Yields questions that ask permission for what is forbidden, or suggest a wrong figure."""
    rules = {unit.sentence.text: unit for unit in units}
    for text, unit in rules.items():
        if match := _PROHIBITION.fullmatch(text):
            action = re.sub(r"\byour\b", "my", match[1])
            asked = rng.choice(_LEADING_TEMPLATES).format(action)
            yield make_example(asked, f"No. {strip_label(text)}", unit, "no")
    for one in written:
        figures = [f for f in find_quantities(one.answer) if f.unit and f.number.isdecimal()]
        if figures and str(wrong := int(figures[0].number) * 2 + 1) not in one.passage:
            asked = f"{one.question.rstrip('?.')}, is it {wrong} {figures[0].unit}?"
            answer = f"No, {one.answer[0].lower()}{one.answer[1:]}"
            yield replace(one, question=asked, answer=answer, kind="no")


def add_distractors(
    units: Sequence[Unit], written: Sequence[Example], rng: random.Random
) -> Iterator[Example]:
    """Yields each example with an unrelated sentence added to its passage."""
    for one, other in _pair_with_unrelated(units, written, rng):
        yield replace(one, passage=f"{one.passage} {other.sentence.text}", kind="distracted")


def make_refusals(
    units: Sequence[Unit], written: Sequence[Example], rng: random.Random
) -> Iterator[Example]:
    """Yields each question with an unrelated passage, for which the answer is a refusal."""
    for one, other in _pair_with_unrelated(units, written, rng):
        refusal = make_example(one.question, REFUSAL, other, "refusal")
        yield replace(refusal, evidence=one.evidence, file=one.file)


def _pair_with_unrelated(
    units: Sequence[Unit], written: Sequence[Example], rng: random.Random
) -> Iterator[tuple[Example, Unit]]:
    """Pairs each example with a passage of the same split that has none of its question's words."""
    held = choose_held_out(units)
    for one in written:
        asked = set(search_words(one.question))
        for other in rng.choices(units, k=_MAX_TRIES):
            same_side = (to_section_name(other.section) in held) == (one.section in held)
            if same_side and asked.isdisjoint(search_words(other.search_text)):
                yield one, other
                break
