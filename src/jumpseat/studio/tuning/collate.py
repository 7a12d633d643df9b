"""Examples as tokens, in the order in which they are trained on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.guide.generation.prompt import REFUSAL, Prompt

BATCH = 4  # lessons in a step, however many processes share it
MAX_TOKENS = 512
_ASKING = 0.3  # what a question's token weighs beside an answer's; it is far harder to foresee
_SORTED_TOGETHER = 16 * BATCH


@dataclass(frozen=True)
class Lesson:
    ids: list[int]
    weights: list[float]  # in the loss, of each token; the passage's have none


def lesson(prompt: Prompt, passage: str, question: str, answer: str, asks: bool = True) -> Lesson:
    """An empty answer is a refusal. With `asks`, the model also learns to put such a question."""
    parts = (
        (prompt.opening + prompt.passage(passage), 0.0),
        (prompt.question(question), _ASKING * bool(asks and answer)),
        (prompt.answer(answer or REFUSAL), 1.0),
    )
    return Lesson([i for ids, _ in parts for i in ids], [w for ids, w in parts for _ in ids])


def batches(lessons: Sequence[Lesson], seed: int) -> list[list[Lesson]]:
    """One pass, shuffled, but with lessons of like length together, which saves padding."""
    chance, found = random.Random(seed), []
    order = chance.sample(lessons, len(lessons))
    for start in range(0, len(order), _SORTED_TOGETHER):
        run = sorted(order[start : start + _SORTED_TOGETHER], key=lambda one: len(one.ids))
        cut = [run[first : first + BATCH] for first in range(0, len(run), BATCH)]
        found += chance.sample(cut, len(cut))
    return found
