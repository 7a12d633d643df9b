r"""What a question asks, and about what: the distinctions that an embedding blurs.

A language's file in lexicons/ has these lines. Each takes what it matches, in the file's order.

    say WORDS: PATTERN           rewrites it; \1 is the pattern's group
    numbers WORD...              rewrites them as 0, 1, 2...; "-" skips one
    ask KIND...: PATTERN         the first that matches tells what is asked: how, where, when...
    word AXIS SENSE...: PATTERN  senses on one axis exclude each other; with "!", it must be said
    things WORD...               parts of a product, no two of them the same
    empty WORD...                words that tell nothing
"""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cache

from jumpseat.guide.retrieval.query_expansion import same_words
from jumpseat.text.analyzer import search_words
from jumpseat.text.languages import LANGUAGES

# Axes that the code knows.
ACTION, MEASURE, NEGATION, NUMBER, THING = "action", "measure", "not", "number", "thing"
UNLISTED = ""
_EMPTY = "empty"
_NUMBER = re.compile(r"(?:(?<![a-z])(?![ais] )([a-z]) ?)?(-?\d+(?:\.\d+)?)")  # 19, -5, E 18


@dataclass(frozen=True)
class Term:
    axis: str
    senses: frozenset[str]
    strict: bool = False  # a question without it is another question
    text: str = ""
    start: int = 0
    aside: bool = False  # said before the question proper, as in "I am in a hurry, how do I..."


@dataclass(frozen=True)
class Gist:
    asks: frozenset[str]  # empty if it cannot be told, as from bare keywords
    terms: tuple[Term, ...]

    @property
    def words(self) -> str:
        return " ".join(term.text for term in self.terms)


@dataclass
class _Lexicon:
    says: list[tuple[re.Pattern[str], str]] = field(default_factory=list)
    asks: list[tuple[re.Pattern[str], frozenset[str]]] = field(default_factory=list)
    words: list[tuple[re.Pattern[str], Term]] = field(default_factory=list)


def _plain(text: str) -> str:
    """In lower case, with no punctuation but a number's."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("+", " plus ")
    text = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text))
    return " ".join(re.findall(r"(?:(?<!\w)-(?=\d))?\w+(?:(?<=\d)\.\d\w*)?", text))


def gist_of(question: str, language: str) -> Gist:
    lexicon = _lexicon(language)
    text = _plain(same_words(question) if language == "en" else question)
    for pattern, words in lexicon.says:
        text = " ".join(pattern.sub(f" {words} ", text).split())
    rest = list(text)  # patterns look around them, so the text itself stays whole

    def take(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        found = [m for m in pattern.finditer(text) if "".join(rest[m.start() : m.end()]) == m[0]]
        for match in found:
            rest[match.start() : match.end()] = " " * len(match[0])
        return found

    asks, opening = frozenset[str](), 0
    for pattern, kinds in lexicon.asks:
        if found := take(pattern):
            asks, opening = kinds, found[0].start()
            break
    terms = [
        Term(
            NUMBER, frozenset({f"{match[1] or ''}{float(match[2])}"}), True, match[0], match.start()
        )
        for match in take(_NUMBER)
    ]
    terms += [
        replace(term, text=m[0], start=m.start())
        for pattern, term in lexicon.words
        for m in take(pattern)
    ]
    for word in re.finditer(r"[a-z]+|\S" if language == "zh" else r"\S+", "".join(rest)):
        if stems := search_words(word[0], language):
            terms.append(
                Term(UNLISTED, frozenset({max(stems, key=len)}), False, word[0], word.start())
            )
    terms = sorted((term for term in terms if term.axis != _EMPTY), key=lambda term: term.start)
    if terms and terms[-1].start > opening and text.count(" ", 0, opening) > 2:
        terms = [replace(term, aside=term.start < opening) for term in terms]
    axes = {term.axis for term in terms}
    # "Checking the oil", "Tank capacity"
    if not asks and terms and (terms[0].axis == ACTION or MEASURE in axes):
        asks = frozenset({"how"} if terms[0].axis == ACTION else {"amount"})
    return Gist(asks, tuple(terms))


@cache
def _lexicon(language: str) -> _Lexicon:
    def whole(source: str) -> re.Pattern[str]:
        return re.compile(source if language == "zh" else rf"\b(?:{source})\b")

    lexicon = _Lexicon()
    lines = LANGUAGES[language].read_table("lexicon.txt")
    for line in lines.splitlines():
        head, _, source = line.partition(": ")
        match head.replace("!", "").split():
            case ["say", *words]:
                lexicon.says.append((whole(source), " ".join(words)))
            case ["numbers", *words]:
                lexicon.says += [(whole(w), str(n)) for n, w in enumerate(words) if w != "-"]
            case ["ask", *kinds]:
                lexicon.asks.append((whole(source), frozenset(kinds)))
            case ["word", axis, *senses]:
                lexicon.words.append((whole(source), Term(axis, frozenset(senses), "!" in head)))
            case ["things", *words]:
                for word in words:
                    plural = whole(f"{word}(?:e?[sn]|e)?|{word.removesuffix('y')}ies")
                    lexicon.words.append((plural, Term(THING, frozenset({word}))))
            case ["empty", *words]:
                lexicon.words.append((whole("|".join(words)), Term(_EMPTY, frozenset())))
    return lexicon
