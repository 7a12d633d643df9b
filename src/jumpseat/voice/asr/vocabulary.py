"""Contextual biasing: the manual's words and word pairs tip recognition towards "brake fluid"."""

import json
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from jumpseat.text.languages import LANGUAGES
from jumpseat.versioned import decode_versioned

VERSION = 1

# In nats, as Whisper's log-probabilities are. All are small, so clear speech is written as said.
_UNKNOWN_WORD = -1.5
_KNOWN_WORD = -0.4  # without a cost, the bonuses below would make words out of noise
_RARITY, _MAX_RARITY = 0.25, 8.0
_PAIR = 0.3
_OPENING = 1.0


def split_transcript(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower().replace("’", "'"))


def write_vocabulary(path: Path, texts: Iterable[str]) -> None:
    """Writes the counts of the words and word pairs in `texts`."""
    counts: Counter[str] = Counter()
    for text in texts:
        for clause in re.split(r"[,.;:()>]", text):
            words = split_transcript(clause)
            counts.update([*words, *map(" ".join, pairwise(words))])
    fields = {"version": VERSION, "counts": dict(sorted(counts.items()))}
    path.write_text(json.dumps(fields, ensure_ascii=False, separators=(",", ":")), "utf-8")


class BiasVocabulary:
    """Scores a transcript by how well its words and word pairs fit the manual."""

    def __init__(self, path: Path, language: str, encode: Callable[[str], list[int]]) -> None:
        self._counts = decode_versioned(
            path.read_bytes(), path, VERSION, lambda fields: Counter[str](fields["counts"])
        )
        self._total = sum(count for key, count in self._counts.items() if " " not in key) or 1
        openings = (["", *each.split()] for each in LANGUAGES[language].question_openings)
        self._openings = {pair for words in openings for pair in pairwise(words)}
        known = {key for key in self._counts if " " not in key}
        self._words = sorted(known | {word for _, word in self._openings})
        self._encode = encode
        self._cached_score = lru_cache(4096)(self._score_word)

    def score_text(self, text: str, whole: bool) -> float:
        """Returns what to add to the log-probability of `text`. Unless it is `whole`, its last word
        may be unfinished."""
        words = split_transcript(text)
        scores = [self._cached_score(*pair) for pair in pairwise(["", *words])]
        if (
            not whole
            and text[-1:].isalnum()
            and self._find_completion(words[-1]).startswith(words[-1])
        ):
            scores[-1] = max(scores[-1], _KNOWN_WORD)
        return sum(scores)

    def _find_completion(self, start: str) -> str:
        """Returns the first known word that sorts at or after `start`, or "" if there is none."""
        place = bisect_left(self._words, start)
        return self._words[place] if place < len(self._words) else ""

    def _score_word(self, before: str, word: str) -> float:
        if self._find_completion(word) != word:
            return _UNKNOWN_WORD
        counts = self._counts
        share = (counts[word] + 0.01) / self._total
        rarity = min(max(math.log(share) + self._estimate_surprisal(word) - 1, 0), _MAX_RARITY)
        pairing = math.log1p(counts[f"{before} {word}"] / (counts[before] * share + 1))
        opens = (before, word) in self._openings
        return _KNOWN_WORD + _RARITY * rarity + _PAIR * pairing + _OPENING * opens

    def _estimate_surprisal(self, word: str) -> float:
        """How unlikely Whisper finds a word in general, by Zipf's law: after the 256 bytes, its
        tokens are numbered from the most frequent down."""
        return min(
            sum(math.log(10 * max(token - 250, 10)) for token in self._encode(f" {form}"))
            for form in (word, word.title())
        )
