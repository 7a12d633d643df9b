"""Beam search over Whisper's tokens, with a guard against repetition loops."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from jumpseat.voice.asr.vocabulary import split_transcript

Tokens = tuple[int, ...]

# Each hypothesis costs a pass of the decoder, so only close ones are kept.
_BEAM_WIDTH = 3
_MARGIN = 2.0
_SHORTEST_REPETITION = 2
_LOOP_TOKENS = 8  # longer than a false start, such as "how do I, how do I"


class _Hypothesis(NamedTuple):
    """A partial transcript. Its score is its log-probability plus its bias."""

    score: float
    log_probability: float
    tokens: Tokens
    text: str


def beam_search(
    next_tokens: Callable[[Tokens], Iterable[tuple[int, str | None, float]]],
    bias: Callable[[str, bool], float],
    max_tokens: int,
) -> tuple[float, Tokens]:
    """Returns the score and the tokens of the best transcript.

    `next_tokens` gives the likely next tokens, each with its text (None for the end) and its
    log-probability. `bias` takes a text and whether it is finished, and returns what to add to its
    score.
    """
    beam = [_Hypothesis(0, 0, (), "")]
    finished: list[tuple[float, Tokens]] = []
    for _ in range(max_tokens):
        extended: dict[tuple[object, ...], _Hypothesis] = {}
        for parent in beam:
            for token, piece, log_probability in next_tokens(parent.tokens):
                total = parent.log_probability + log_probability
                if piece is None:
                    finished.append((total + bias(parent.text, True), parent.tokens))
                    continue
                text = parent.text + piece
                hypothesis = _Hypothesis(
                    total + bias(text, False), total, (*parent.tokens, token), text
                )
                # Hypotheses that differ only in case or punctuation are merged.
                key = *split_transcript(text), text[-1:].isalnum()
                extended[key] = max(extended.get(key, hypothesis), hypothesis)
        best = sorted(extended.values(), reverse=True)[:_BEAM_WIDTH]
        floor = max([*(score for score, _ in finished), *(top.score - _MARGIN for top in best[:1])])
        beam = []
        for hypothesis in best:
            if len(hypothesis.tokens) - len(drop_repetition(hypothesis.tokens)) > _LOOP_TOKENS:
                finished.append((hypothesis.score, hypothesis.tokens))
            elif hypothesis.score > floor:
                beam.append(hypothesis)
        if not beam:
            break
    score, tokens = max([*finished, *((each.score, each.tokens) for each in beam)])
    return score, drop_repetition(tokens)


def drop_repetition(tokens: Tokens) -> Tokens:
    """Drops an ending that only repeats what came before it, as Whisper's do on a short window."""
    for period in range(1, len(tokens) // 2 + 1):
        end = len(tokens)
        while end > period and tokens[end - 1] == tokens[end - 1 - period]:
            end -= 1
        if len(tokens) - end >= max(period, _SHORTEST_REPETITION):
            return tokens[:end]
    return tokens
