"""Patterns that classify column headers."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})s?\.?", re.IGNORECASE)


# Headers that tell a listener nothing that the cell below does not.
_NAMING = (
    "part|item|name|component|parameter|dimension|feature|category|type|description|function"
    "|location|position|version|variant|operation|propert(?:y|ie)|callout|term"
    "|designation|(?:maintenance|service) item|bezeichnung|项目"
)
NAMING_HEADER = _any_of(_NAMING)
GENERIC_HEADER = _any_of(
    f"{_NAMING}|specification|spec|value|detail|data|remark|comment|note|information|measurement"
    "|meaning|explanation|definition|procedure|what it means|meaning ?/ ?action.*"
    "|to do this|beschreibung|wert|说明|描述"
)
KEY_HEADER = _any_of(r"|part|item|key|ref|callout|pos|step|#|n[or]|s[rl]?\.? ?no")
FUSE_HEADER = _any_of(r"a|\(a\)|amp.*|.*fuse.*|.*circuit.*")
UNIT_HEADER = _any_of("unit|einheit|单位")
_UNITS = (
    "mm|cm|m|km|in|inche?|ft|feet|mile|kg|g|lb|pound|kilogram|l|ml|lit(?:er|re)|gal|gallon|qt|quart"
    "|(?:milli|centi|kilo)?met(?:er|re)|psi|bar|kpa|n[·. ]?m|lbf?[·. -]ft|kwh?|hp|v|a|amp|w|°[cf]"
    "|mph|km/h|kmph|rpm|cc|ah|hz|db|%"
)
UNIT = _any_of(f"{_UNITS}|metric|imperial")
HEADER_WITH_UNIT = re.compile(rf"(.*?) ?(?:[(\[](?:in )?| in )((?:{_UNITS})s?)[)\]]?", re.I)
# Nouns of which "the ... is 35 litres" can be said.
QUANTITY = _any_of(
    "capacity|volume|quantity|qty|amount|length|width|height|depth|diameter|dia|radius|thickness"
    "|size|weight|mass|load|payload|pressure|speed|torque|power|output|displacement|ratio|voltage"
    "|current|rating|amperage|wattage|frequency|consumption|range|clearance|gap|room|wheel ?base"
    "|base|track|overhang|circle|offset|angle|temperature|number|content|time|limit|bore|stroke"
    "|area|distance|play|headroom|legroom|runout|viscosity"
)
# Nouns whose value may be a word.
ATTRIBUTE = _any_of("type|colou?r|grade|circuit|material|model|status|state")
