"""Spotting one-word commands, such as "next".

A word alone has no context, and Whisper finds "back" no likelier than "bag". Said to a guide, it
is far likelier. So the commands are scored beside the free transcript, with a head start.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jumpseat.voice.asr.beam_search import Tokens
from jumpseat.voice.asr.vocabulary import split_transcript

_COMMANDS = {"en": ("next", "stop", "repeat", "back", "yes", "no")}  # each is one token
# In nats. More gains few commands, and takes many other words for them.
_HEAD_START = 3.0


class SpottedCommand(NamedTuple):
    """A command, with the log-probability that it is all that was said."""

    word: str
    log_probability: float

    def outscores(self, transcript: str, score: float) -> bool:
        """Whether it beats the best transcript. "Stop" gets no head start on "stop lamp"."""
        words = set(split_transcript(transcript))
        head_start = 0 if self.word in words else _HEAD_START
        return words == {self.word} or self.log_probability + head_start > score


class CommandSpotter:
    """Finds the likeliest of a language's commands in Whisper's predictions."""

    def __init__(self, language: str, encode: Callable[[str], list[int]], end: int) -> None:
        self._spellings = {
            word: [encode(f" {spelling}")[0] for spelling in (word, word.title())]
            for word in _COMMANDS.get(language, ())
        }
        self._endings = [end, *(encode(mark)[0] for mark in ".!?")]

    def spot(self, predict: Callable[[Tokens], NDArray[np.float32]]) -> SpottedCommand:
        """`predict` gives the log-probability of each token after those that it is passed."""
        if not self._spellings:
            return SpottedCommand("", -np.inf)
        first = predict(())
        start, word = max(
            (np.logaddexp.reduce(first[tokens]), word) for word, tokens in self._spellings.items()
        )
        spellings = self._spellings[word]
        second = predict((spellings[first[spellings].argmax()],))
        # Whisper often writes a lone word twice.
        end = np.logaddexp.reduce(second[self._endings + spellings])
        return SpottedCommand(word, float(start + end))
