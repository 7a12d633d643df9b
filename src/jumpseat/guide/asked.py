"""What kind of answer an English question wants, and whether a sentence is of that kind."""

import re
from dataclasses import dataclass

_NUMBER = r"(?:\d[\d.,/]*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|half)\b)"
_LENGTH = r'mm|cm|m|in|inch(?:es)?|ft|feet|foot|yards?|(?:milli|centi)?met(?:er|re)s?|"|”'
_WAY = r"kms?|k|miles?|mi|kilomet(?:er|re)s?"
_TIME = r"s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|weeks?|months?|years?"
_VOLUME = r"l|ml|cc|lit(?:er|re)s?|gal(?:lons?)?|quarts?|qt|pints?|cu|cubic|oz"
_WEIGHT = r"kgs?|g|lbs?|pounds?|kilo\w*|tons?"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _amount(*units: str) -> re.Pattern[str]:
    return _pattern(rf"{_NUMBER}[ -]?(?:{'|'.join(units)})(?!\w)")


# The first row whose words are in the question gives the form of the value.
_VALUES = [
    (_pattern(rf"\b(?:{asks})\b"), form)
    for asks, form in (
        (
            r"(?:what|which)\b.*\bnumber\b.*\b(?:call|ring|dial)|(?:phone|helpline) number",
            _pattern(r"\d[\d ()-]{7,}\d"),
        ),
        ("how often|interval|when should|when do i need|when is|when's", _amount(_WAY, _TIME)),
        ("how long", _amount(_TIME, _LENGTH, _WAY)),
        ("how (?:old|soon)|how much time|what age", _amount(_TIME)),
        ("how (?:fast|slow)|what speed|(?:top|max\\w*) speed|fastest", _amount("mph|km/?p?h|rpm")),
        ("how tight|what torque|torque for", _amount("n.?m|lbs?|ft|kgf?.?m")),
        ("how heavy|how much weight|what(?:'s| is)?(?: the)? weight|weigh", _amount(_WEIGHT)),
        ("how (?:hot|cold|warm)|what temperature", _amount("°.?[cf]|º.?[cf]|deg\\w*|[cf]")),
        (r"how much air|what(?:'s| is)?(?: \w+){0,3} pressure", _amount("psi|bar|kpa")),
        (
            "how (?:far|close|wide|tall|high|low|deep|thick|thin)|how much (?:room|clearance)",
            _amount(_LENGTH, _WAY),
        ),
        (r"how (?:much|many|big)\b.*\b(?:hold|take|fit)|capacity", _amount(_VOLUME, _WEIGHT)),
        (
            r"how (?:much|many|big|large|small)|what size|maximum|minimum|voltage|wattage|rating"
            r"|(?:what|which) (?:\w+ ){0,2}(?:grade|type|battery|bulb|oil|fuse|size)",
            _pattern(r"\w\d|\d\w|\d \w"),
        ),
    )
]
_HOW = _pattern(r"\bhow (?:do|can|to|should|would)\b|\bwhat (?:do|should) i do\b|\bsteps\b")
_WH = _pattern(r"\W*(?:how|what|where|which|who|when)")
_WHETHER = _pattern(
    r"(?:^\W*|[:,] )(?:can|could|may|should|is|are|am|do|does|will|would|must|darf|dürfen|kann)\b"
    r"|吗\W*$"
)

_ACTION = _pattern(
    r"(?:^|[,:.] |\b(?:then|and|by|can) )(?:press|push|pull|touch|tap|select|turn|rotate|slide|lift"
    r"|move|hold|insert|remove|open|connect|go to|navigate|set|click|send|enter|choose|swipe|roll"
    r"|loosen|unscrew|switch)(?:ing)?\b| > "
)
# The figure in "is the tank's capacity 45 litres?", which may well be another row's.
_SUGGESTED = _pattern(
    r"(?:(?<=\s)[-−]?\d[\d.,/]*(?: ?[^\s\d,?]{1,8}){0,2})"
    r"(?=(?: for [^,?]+)?(?:, (?:is that )?(?:right|correct))?\W*$)"
)
_CHECKS = _pattern(r"(?:^|[:,] )(?:is|are)\b(?! it (?:ok|safe))|(?:right|correct)\W*$")


@dataclass(frozen=True)
class Asked:
    value: re.Pattern[str] | None  # the form of the figure that is wanted
    how: bool
    whether: bool
    remark: bool  # such as "the brakes squeal"

    def fits(self, sentence: str) -> bool:
        form = self.value or (_ACTION if self.how else None)
        return bool(form and form.search(sentence))


def what_is_asked(question: str) -> Asked:
    how, whether = bool(_HOW.search(question)), bool(_WHETHER.search(question))
    value = next((form for asks, form in _VALUES if asks.search(question)), None)
    return Asked(None if how else value, how, whether, not (whether or _WH.match(question)))


def without_suggestion(question: str) -> str:
    return _SUGGESTED.sub("", question) if _CHECKS.search(question) else question
