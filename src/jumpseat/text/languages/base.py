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
    more_follows: str  # where nobody can say "next"
    say_next_to_resume: str
    say_next_for_manual: str  # after a command
    say_next_when_safe: str  # after an emergency
    step_count: str
    steps_left: str  # takes the step, the last one, and how many are left
    which_step: str
    no_procedure: str
    on_page: str  # and under a heading
    in_section: str
    no_source: str
    all_right: str
    command: str
    how_to: str  # makes a question for the manual of a command
    which_lamp: str
    which_part: str
    which_topic: str  # of two
    offer_topic: str
    nearest_topic: str  # the same, where nobody can accept it
    small_talk: dict[str, str]  # by route

    def fixed(self) -> list[str]:
        """Returns those with no blank to fill, which can be recorded at build time."""
        phrases = (each for each in vars(self).values() if isinstance(each, str))
        return [*(phrase for phrase in phrases if "{}" not in phrase), *self.small_talk.values()]


@dataclass(frozen=True)
class Emergency:
    """What is said at once in one kind of emergency, and what the manual is then asked."""

    text: str
    question: str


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
class LampWords:
    """What a lit lamp reports, and the patterns by which a manual's text on it is known."""

    state: str
    meaning: str  # says that the lamp shows this very state
    heading: str = ""  # enough by itself, in the heading or the row's label that names a lamp
    unless: str = ""  # marks a text that has the meaning as one about another lamp


@dataclass(frozen=True)
class VehicleWords:
    """The sentences about one vehicle's profile and signals, and then the patterns for them."""

    lacks: str
    not_listed_as_extra: str
    other_variant: str
    emergency_number: str
    park_first: str
    reports: str
    as_for: str  # one of several things that it reports
    unsure_of_lamp: str
    readings: str
    no_reading: str  # for some wheels
    no_readings: str
    tyres_low: str
    quoting: str
    wheels: tuple[str, str, str, str]
    decimal_mark: str
    lamps: dict[str, LampWords]

    asks_lamps: str
    asks_tyres: str
    asks_how: str  # so it wants the manual, and not a reading
    colours: str  # with a group for each, under its English name
    flashing: str
    lamp_heading: str
    tyre: str
    running_pressure: str
    other_pressure: str  # of a spare wheel, a repair, or a difference
    pressure_label: str
    at_a_standstill: str
    on_the_move: str
    while_driving: str  # in a prohibition


@dataclass(frozen=True)
class Language:
    """One language that a guide can be built in."""

    code: str
    name: str  # in English
    voice: str  # the default Piper voice
    analyze: Callable[[str], list[str]]  # from casefolded text to search terms
    phrases: Phrases
    news: NewsTemplates
    vehicle: VehicleWords
    emergencies: dict[str, Emergency]  # by route
    counting: tuple[str, ...]  # the words for "last", and then those for 1, 2, 3...
    exceptions: str  # a pattern for the words that start an exception to the sentence before
    abbreviations: str = ""  # a pattern in which no full stop ends a sentence
    unit_names: dict[str, str] = field(default_factory=dict)  # spellings, by the English name
    question_openings: tuple[str, ...] = ()  # the recogniser favours them
    question_words: tuple[str, ...] = ()  # that can open each of two questions in one breath

    def list_emergency_texts(self) -> dict[str, str]:
        return {kind: emergency.text for kind, emergency in self.emergencies.items()}

    def read_table(self, name: str) -> str:
        """Returns a text file from the language's folder."""
        return files(f"{__package__}.{self.code}").joinpath(name).read_text("utf-8")
