"""The search for the tokens that best fit a recording."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from jumpseat.voice.asr.vocabulary import words_of

Tokens = tuple[int, ...]

# Each rival reading costs a pass of the decoder, so only close ones are kept.
_RIVALS = 3
_MARGIN = 2.0
_SHORTEST_ECHO = 2
_LOOP_TOKENS = 8  # longer than a false start, such as "how do I, how do I"


class _Reading(NamedTuple):
    score: float
    log_probability: float
    tokens: Tokens
    text: str


def best_reading(
    following: Callable[[Tokens], Iterable[tuple[int, str | None, float]]],
    gain: Callable[[str, bool], float],
    most_tokens: int,
) -> Tokens:
    """A beam search. `following` gives the likely next tokens, each with its text, which is None
    for the end, and its log-probability. `gain` adds to the score of a text, whole or not."""
    rivals = [_Reading(0, 0, (), "")]
    ended: list[tuple[float, Tokens]] = []
    for _ in range(most_tokens):
        longer: dict[tuple[object, ...], _Reading] = {}
        for rival in rivals:
            for token, piece, chance in following(rival.tokens):
                total = rival.log_probability + chance
                if piece is None:
                    ended.append((total + gain(rival.text, True), rival.tokens))
                    continue
                text = rival.text + piece
                reading = _Reading(total + gain(text, False), total, (*rival.tokens, token), text)
                # Readings that differ only in case or punctuation are no rivals.
                key = *words_of(text), text[-1:].isalnum()
                longer[key] = max(longer.get(key, reading), reading)
        best = sorted(longer.values(), reverse=True)[:_RIVALS]
        floor = max([*(score for score, _ in ended), *(top.score - _MARGIN for top in best[:1])])
        rivals = []
        for reading in best:
            if len(reading.tokens) - len(without_echo(reading.tokens)) > _LOOP_TOKENS:
                ended.append((reading.score, reading.tokens))
            elif reading.score > floor:
                rivals.append(reading)
        if not rivals:
            break
    return without_echo(max([*ended, *((rival.score, rival.tokens) for rival in rivals)])[1])


def without_echo(tokens: Tokens) -> Tokens:
    """Drops an ending that only repeats what came before it, as Whisper's do on a short window."""
    for period in range(1, len(tokens) // 2 + 1):
        end = len(tokens)
        while end > period and tokens[end - 1] == tokens[end - 1 - period]:
            end -= 1
        if len(tokens) - end >= max(period, _SHORTEST_ECHO):
            return tokens[:end]
    return tokens
