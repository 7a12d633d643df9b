"""Patterns for the type of a question: how-to, yes-or-no, or a check of a figure."""

import re

_HOW = re.compile(r"\bhow (?:do|can|to|should|would)\b|\bwhat (?:do|should) i do\b", re.IGNORECASE)
_ACTION = re.compile(
    r"(?:^|[,:.] |\b(?:then|and|by|can) )(?:press|push|pull|touch|tap|select|turn|rotate|slide|lift"
    r"|move|hold|insert|remove|open|connect|go to|navigate|set|click|send|enter|choose|swipe|roll"
    r"|loosen|unscrew|switch)(?:ing)?\b| > ",
    re.IGNORECASE,
)
_WHETHER = re.compile(
    r"(?:^\W*|[:,] )(?:can|could|may|should|is|are|am|do|does|will|would|must|darf|dürfen|kann)\b"
    r"|吗\W*$",
    re.IGNORECASE,
)
# The figure that ends "is the capacity 45 litres?" or "the capacity is 45 litres, right?".
_SUGGESTION = re.compile(
    r"(?P<before>.*?\b(?:is|are) (?:the|my|its) .*?|.*(?=\d.*\b(?:right|correct)\W*$))"
    r"(?<=\s)(?<!\ba )(?<!\bat )(?<!\bto )(?<!over )(?<!under )(?<!above )(?<!below )"
    r"[-−]?\d[\d.,/]*(?: ?(?:[^\s\d,?]{1,4}|lb-ft|liters|litres|gallons|miles|months|years"
    r"|hours|minutes|inches|degrees))?"
    r"(?P<after>(?: for [^,?]+)?(?:, (?:is that )?(?:right|correct))?\W*)",
    re.IGNORECASE,
)


def answers_how_to(question: str, text: str) -> bool:
    """Whether the question asks how, and the text names an action such as "press" or "pull"."""
    return bool(_HOW.search(question) and _ACTION.search(text))


def is_yes_no_question(question: str) -> bool:
    return bool(_WHETHER.search(question))


def strip_suggested_figure(question: str) -> str:
    """Drops the figure in "is the tank's capacity 45 litres?", as it may match the wrong row."""
    found = _SUGGESTION.fullmatch(question)
    asks = found and (is_yes_no_question(question) or found["after"].startswith(","))
    return found["before"] + found["after"] if found and asks else question
