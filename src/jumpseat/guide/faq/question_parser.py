r"""The question parser, which extracts the type and the terms that an embedding blurs.

It is driven by text/languages/CODE/lexicon.txt, which has these kinds of line. They apply in the
file's order, and each consumes the text that it matches. An axis is a category of terms, such as
side or action, and a sense is one value on it.

    say WORDS: PATTERN           rewrites it; \1 is the pattern's group
    numbers WORD...              rewrites them as 0, 1, 2...; "-" skips one
    ask KIND...: PATTERN         the first that matches tells what is asked: how, where, when...
    word AXIS SENSE...: PATTERN  senses on one axis exclude each other; with "!", it must be said
    things WORD...               parts of a product, no two of them the same
    empty WORD...                stop words
"""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cache

from jumpseat.text.analyzer import search_words
from jumpseat.text.languages import LANGUAGES
from jumpseat.text.synonyms import normalize_synonyms

# The axes that have rules of their own.
ACTION, MEASURE, NEGATION, NUMBER, THING = "action", "measure", "not", "number", "thing"
UNLISTED = ""
_EMPTY = "empty"
_NUMBER = re.compile(r"(?:(?<![a-z])(?![ais] )([a-z]) ?)?(-?\d+(?:\.\d+)?)")  # 19, -5, E 18


@dataclass(frozen=True)
class QuestionTerm:
    """A word or phrase of a question, with its axis and its possible senses on that axis."""

    axis: str
    senses: frozenset[str]
    required: bool = False  # a question without it is another question
    text: str = ""
    start: int = 0
    in_preamble: bool = False  # before the question itself: "I am in a hurry, how do I..."


@dataclass(frozen=True)
class ParsedQuestion:
    """A question reduced to its types, such as "how" or "where", and its terms."""

    types: frozenset[str]  # empty if unknown, as with bare keywords
    terms: tuple[QuestionTerm, ...]

    @property
    def words(self) -> str:
        return " ".join(term.text for term in self.terms)


@dataclass
class _Lexicon:
    """The compiled lines of one language's lexicon."""

    rewrites: list[tuple[re.Pattern[str], str]] = field(default_factory=list)
    types: list[tuple[re.Pattern[str], frozenset[str]]] = field(default_factory=list)
    words: list[tuple[re.Pattern[str], QuestionTerm]] = field(default_factory=list)


def _normalize(text: str) -> str:
    """Returns the text in lower case, with no punctuation except in numbers."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("+", " plus ")
    text = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text))
    return " ".join(re.findall(r"(?:(?<!\w)-(?=\d))?\w+(?:(?<=\d)\.\d\w*)?", text))


def parse_question(question: str, language: str) -> ParsedQuestion:
    lexicon = _load_lexicon(language)
    text = _normalize(normalize_synonyms(question) if language == "en" else question)
    for pattern, words in lexicon.rewrites:
        text = " ".join(pattern.sub(f" {words} ", text).split())
    rest = list(text)  # what is not yet consumed; `text` stays whole for lookarounds

    def consume(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        found = [m for m in pattern.finditer(text) if "".join(rest[m.start() : m.end()]) == m[0]]
        for match in found:
            rest[match.start() : match.end()] = " " * len(match[0])
        return found

    types, opening = frozenset[str](), 0
    for pattern, kinds in lexicon.types:
        if found := consume(pattern):
            types, opening = kinds, found[0].start()
            break
    terms = [
        QuestionTerm(
            NUMBER, frozenset({f"{match[1] or ''}{float(match[2])}"}), True, match[0], match.start()
        )
        for match in consume(_NUMBER)
    ]
    terms += [
        replace(term, text=m[0], start=m.start())
        for pattern, term in lexicon.words
        for m in consume(pattern)
    ]
    for word in re.finditer(r"[a-z]+|\S" if language == "zh" else r"\S+", "".join(rest)):
        if stems := search_words(word[0], language):
            terms.append(
                QuestionTerm(
                    UNLISTED, frozenset({max(stems, key=len)}), False, word[0], word.start()
                )
            )
    terms = sorted((term for term in terms if term.axis != _EMPTY), key=lambda term: term.start)
    if terms and terms[-1].start > opening and text.count(" ", 0, opening) > 2:
        terms = [replace(term, in_preamble=term.start < opening) for term in terms]
    axes = {term.axis for term in terms}
    # "Checking the oil", "Tank capacity"
    if not types and terms and (terms[0].axis == ACTION or MEASURE in axes):
        types = frozenset({"how"} if terms[0].axis == ACTION else {"amount"})
    return ParsedQuestion(types, tuple(terms))


@cache
def _load_lexicon(language: str) -> _Lexicon:
    def compile_words(source: str) -> re.Pattern[str]:
        return re.compile(source if language == "zh" else rf"\b(?:{source})\b")

    lexicon = _Lexicon()
    lines = LANGUAGES[language].read_table("lexicon.txt")
    for line in lines.splitlines():
        head, _, source = line.partition(": ")
        match head.replace("!", "").split():
            case ["say", *words]:
                lexicon.rewrites.append((compile_words(source), " ".join(words)))
            case ["numbers", *words]:
                lexicon.rewrites += [
                    (compile_words(w), str(n)) for n, w in enumerate(words) if w != "-"
                ]
            case ["ask", *kinds]:
                lexicon.types.append((compile_words(source), frozenset(kinds)))
            case ["word", axis, *senses]:
                lexicon.words.append(
                    (compile_words(source), QuestionTerm(axis, frozenset(senses), "!" in head))
                )
            case ["things", *words]:
                for word in words:
                    plural = compile_words(f"{word}(?:e?[sn]|e)?|{word.removesuffix('y')}ies")
                    lexicon.words.append((plural, QuestionTerm(THING, frozenset({word}))))
            case ["empty", *words]:
                lexicon.words.append(
                    (compile_words("|".join(words)), QuestionTerm(_EMPTY, frozenset()))
                )
    return lexicon
