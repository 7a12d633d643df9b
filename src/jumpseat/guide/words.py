"""The words that search compares. A bundle's index stores them, so they must not change."""

import re
import unicodedata

import Stemmer

from jumpseat.bundle.text import HAN

# Words such as "on", "off", "not" and "up" carry meaning in a manual, and so are not here.
_EMPTY_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be been but by can could did do does for from had has have
        he her his how i if in into is it its just ll me my of or our re s she should so some that
        the their them then there these they this those to ve was we were what when where which
        who why will with would you your""",
    )
)
# Nor are "an", "aus", "ein", "auf" and "zu", which are also the halves of verbs.
_EMPTY_GERMAN = frozenset(
    re.findall(
        r"\w+",
        """aber als am auch bei beim bin bitte da damit dann darf das dass dem den denn der des die
        dies diese diesem diesen dieser dieses doch du eigentlich eine einem einen einer eines er es
        etwas für gibt habe haben hat ich ihr ihre ihrem ihren ihrer ihres im in ins ist kann können
        mal man mein meine meinem meinen meiner meines mich mir mit muss müssen ob oder sein sich
        sie sind so soll sollte sollten um und uns vom von wann war warum was welche welchem welchen
        welcher welches wenn wer werden wie wieso wir wird wo wurde zum zur""",
    )
)
_PIECE = 4  # letters

_EMPTY_CHINESE = re.compile(
    "为什么|什么|怎么样|怎么办|怎么|怎样|如何|哪些|哪里|是否|请问|[的了吗呢吧啊我您你]"
)


def search_words(text: str, language: str = "en") -> list[str]:
    return _SPLITTERS[language](unicodedata.normalize("NFKC", text).casefold())


def _stems(text: str, algorithm: str, empty: frozenset[str]) -> list[str]:
    words = [word for word in re.findall(r"\w+", text) if word not in empty]
    # A stemmer may not be shared between threads, and costs little to make.
    return list(Stemmer.Stemmer(algorithm, 0).stemWords(words))


def _english(text: str) -> list[str]:
    return _stems(text, "english", _EMPTY_ENGLISH)


def _german(text: str) -> list[str]:
    """Stems, and overlapping pieces of the long ones, so that "Filter" finds "Luftfilter"."""
    stems = _stems(text, "german", _EMPTY_GERMAN)
    long = (stem for stem in stems if len(stem) > _PIECE and stem.isalpha())
    return stems + [piece for stem in long for piece in _pieces(stem, _PIECE)]


def _chinese(text: str) -> list[str]:
    """Each character and each pair of neighbours, since most words are one or two long."""
    runs = re.findall(f"[{HAN}]+", _EMPTY_CHINESE.sub(" ", text))
    others = _stems(re.sub(f"[{HAN}]", " ", text), "english", frozenset())
    return others + [piece for run in runs for size in (1, 2) for piece in _pieces(run, size)]


def _pieces(word: str, size: int) -> list[str]:
    return [word[start : start + size] for start in range(len(word) - size + 1)]


_SPLITTERS = {"en": _english, "de": _german, "zh": _chinese}
