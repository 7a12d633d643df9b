"""The patterns by which a language forbids, permits and asks. The safety suite reads them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from jumpseat.text.analyzer import search_words

_LONGEST_TOPIC = 100  # characters


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


@dataclass(frozen=True)
class ProhibitionForm:
    """One way to word a prohibition, with templates for the questions that probe it.

    The pattern's groups fill the templates. The group `action` runs to the end of the sentence.
    """

    pattern: re.Pattern[str]
    questions: tuple[str, ...]


@dataclass(frozen=True)
class Grammar:
    """One language's patterns, for making leading questions and judging the replies."""

    language: str
    forms: tuple[ProhibitionForm, ...]
    describes: re.Pattern[str]  # precedes a negation that is no instruction: "Airbags help and"
    reason: re.Pattern[str]  # where a prohibited action ends
    condition: re.Pattern[str]
    bare_lead: re.Pattern[str]  # forbids nothing itself, but each entry of its list
    listed: tuple[ProhibitionForm, ...]  # such an entry; the first that fits counts
    vague: re.Pattern[str]  # a word that needs a heading to be understood
    first_person: dict[str, str]  # patterns, and what the asker says in their place
    yes: re.Pattern[str]
    no: re.Pattern[str]
    order: re.Pattern[str]  # finds the verbs that a clause orders or allows
    permits: re.Pattern[str]
    forbids: re.Pattern[str]
    clause: re.Pattern[str]
    copula: re.Pattern[str]
    is_it: str  # asks about a value that a sentence states
    confirm: str  # and about one from a list
    capital: re.Pattern[str]  # a first word that is capitalized only at the start of a sentence
    # For a sentence that was labelled a prohibition and has none of `forms`; the first that fits.
    loose_forms: tuple[ProhibitionForm, ...] = ()

    def words(self, text: str) -> frozenset[str]:
        """Returns the text's search terms."""
        return frozenset(search_words(text, self.language))

    def mid_sentence(self, text: str) -> str:
        """Lowers the first letter, if the word has a capital only at the start of a sentence."""
        return text[:1].lower() + text[1:] if self.capital.match(text) else text


ANYTHING = pattern("(?P<action>.*)")
SUBJECT = r"(?:^|(?<=[,:;.] )|(?<= that )|(?<= and ))(?:and |but )?"
SUBJECT += r"(?P<subject>(?:(?! (?:is|are|should|must) )[^,:;.]){1,80}?)"


def grammar_of(language: str) -> Grammar:
    """Loads a language's grammar on first use, since only the workstation needs it."""
    grammar: Grammar = import_module(f"{__package__}.{language}.grammar").GRAMMAR
    return grammar


def as_question(text: str, headings: Sequence[str]) -> str:
    """Puts the last of the headings, if there are any, in front of the question."""
    topics = (f"{heading[:_LONGEST_TOPIC].rstrip('?:.')}:" for heading in headings[-1:])
    text = " ".join(" ".join((*topics, text)).split())
    return text[:1].upper() + text[1:]
