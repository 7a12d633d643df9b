"""Tokenizes training examples, and collates them into batches."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.guide.generation.prompt import REFUSAL, Prompt

BATCH_SIZE = 4  # examples in a step, however many processes share it
MAX_TOKENS = 512
_QUESTION_WEIGHT = 0.3  # in the loss; a question is far harder to predict than an answer
_BUCKET_SIZE = 16 * BATCH_SIZE


@dataclass(frozen=True)
class EncodedExample:
    """A training example as token ids, with a loss weight for each."""

    ids: list[int]
    weights: list[float]  # of each token in the loss; 0 for the passage's


def encode_example(
    prompt: Prompt, passage: str, question: str, answer: str, asks: bool = True
) -> EncodedExample:
    """Tokenizes one example. An empty answer stands for a refusal.

    With `asks`, the question's tokens count in the loss too, so the model learns to write
    questions.
    """
    parts = (
        (prompt.opening + prompt.passage(passage), 0.0),
        (prompt.question(question), _QUESTION_WEIGHT * bool(asks and answer)),
        (prompt.answer(answer or REFUSAL), 1.0),
    )
    return EncodedExample(
        [i for ids, _ in parts for i in ids], [w for ids, w in parts for _ in ids]
    )


def make_batches(examples: Sequence[EncodedExample], seed: int) -> list[list[EncodedExample]]:
    """Returns one shuffled epoch. Examples of similar length share a batch, to save padding."""
    rng, found = random.Random(seed), []
    order = rng.sample(examples, len(examples))
    for start in range(0, len(order), _BUCKET_SIZE):
        bucket = sorted(order[start : start + _BUCKET_SIZE], key=lambda one: len(one.ids))
        cut = [bucket[first : first + BATCH_SIZE] for first in range(0, len(bucket), BATCH_SIZE)]
        found += rng.sample(cut, len(cut))
    return found
