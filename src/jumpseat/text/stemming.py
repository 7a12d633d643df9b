"""The steps from which each language builds its search terms."""

import re

import Stemmer


def stems(text: str, algorithm: str, stop_words: frozenset[str] = frozenset()) -> list[str]:
    """Returns the Snowball stem of each word that is no stop word."""
    words = [word for word in re.findall(r"\w+", text) if word not in stop_words]
    # A stemmer may not be shared between threads, and costs little to make.
    return list(Stemmer.Stemmer(algorithm, 0).stemWords(words))


def ngrams(word: str, size: int) -> list[str]:
    """Returns each run of `size` characters."""
    return [word[start : start + size] for start in range(len(word) - size + 1)]
