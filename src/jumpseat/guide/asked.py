"""What kind of question was asked."""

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
_CHECKS = re.compile(
    r"(?:^|[:,] )(?:is|are)\b(?! it (?:ok|safe))|(?:right|correct)\W*$", re.IGNORECASE
)
_LAST_FIGURE = re.compile(
    r"(?<=\s)[-−]?\d[\d.,/]*(?: ?[^\s\d,?]{1,8}){0,2}"
    r"(?=(?: for [^,?]+)?(?:, (?:is that )?(?:right|correct))?\W*$)"
)


def shows_how(question: str, text: str) -> bool:
    """Whether the question asks how, and the text says what to do with one's hands."""
    return bool(_HOW.search(question) and _ACTION.search(text))


def asks_whether(question: str) -> bool:
    return bool(_WHETHER.search(question))


def without_suggestion(question: str) -> str:
    """Drops the figure in "is the tank's capacity 45 litres?", which may be another row's."""
    return _LAST_FIGURE.sub("", question) if _CHECKS.search(question) else question
