"""`Language`, and the fixed phrases and templates that each language must provide."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files


@dataclass(frozen=True)
class Phrases:
    """The sentences that a guide says in words of its own."""

    not_in_manual: str
    not_heard: str
    too_long: str
    not_understood: str
    say_next: str
    nothing_more: str
    nothing_asked: str
    nothing_new: str
    sorry: str  # that an answer did not help
    new_release: str
    updated: str  # the same, where there are no changes to hear
    an_extra: str
    needs: str  # an extra, by name
    only_for: str  # a variant

    def fixed(self) -> list[str]:
        """Returns those with no blank to fill, which can be recorded at build time."""
        return [phrase for phrase in vars(self).values() if "{}" not in phrase]


@dataclass(frozen=True)
class NewsTemplates:
    """The sentences that answer "What's new?". Both tables are keyed by the kind of change."""

    summaries: tuple[str, str]  # for one section, and for several
    under: str
    no_heading: str
    same_heading: str
    quoting: dict[str, str]
    pointing: dict[str, str]  # for a change with no text; "added" serves the kinds not named
    space: str = " "


@dataclass(frozen=True)
class Language:
    """One language that a guide can be built in."""

    code: str
    name: str  # in English
    voice: str  # the default Piper voice
    analyze: Callable[[str], list[str]]  # from casefolded text to search terms
    phrases: Phrases
    news: NewsTemplates
    exceptions: str  # a pattern for the words that start an exception to the sentence before
    abbreviations: str = ""  # a pattern in which no full stop ends a sentence
    unit_names: dict[str, str] = field(default_factory=dict)  # spellings, by the English name
    question_openings: tuple[str, ...] = ()  # the recogniser favours them

    def read_table(self, name: str) -> str:
        """Returns a text file from the language's folder."""
        return files(f"{__package__}.{self.code}").joinpath(name).read_text("utf-8")
