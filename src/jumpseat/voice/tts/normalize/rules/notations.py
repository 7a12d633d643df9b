"""Rules for figures that are not quantities: steps, dates, sizes, times, prices and the like."""

import re

from jumpseat.text.notation import LABEL
from jumpseat.text.quantities import NUMBER, UNIT
from jumpseat.voice.tts.normalize import numerals
from jumpseat.voice.tts.normalize.capitals import spell_out
from jumpseat.voice.tts.normalize.quantities import say_unit
from jumpseat.voice.tts.normalize.rules import END, START, Match, RuleList, get_text_before
from jumpseat.voice.tts.normalize.rules.codes import say_code

RULES = RuleList()

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "₹": "rupee"}


@RULES.add(r"(?:^|(?<=[.!?:] ))(?<![Ff]ig\. )(?<!No\. )(?<!prox\. )\d\d?[.)] (?=[A-Za-z\"“])")
def _say_step(match: Match) -> str:
    step = int(match[0][:-2])
    # After a colon, as in "Seats: 5. Doors: 4.", a figure is a value unless a list follows.
    following = match.string[match.end() : match.end() + 400]
    if get_text_before(match).endswith(": ") and not re.search(rf"\. {step + 1}[.)] ", following):
        return f"{numerals.say_cardinal(step)}."
    return f"Step {numerals.say_cardinal(step)}:"


# A figure that names something has no unit: "Step 2 A chime sounds", "Plug Model 3 in.".
@RULES.add(
    rf"{START}(?P<label>{LABEL}|(?i:fuse)(?= \d+ -)) (?P<index>\d{{1,3}})"
    rf"(?:(?= (?:A\b|in\b|[-–] (?!\d++(?:[.,;:)](?!\d)|$))))|(?P<letter>[A-Z])\b)"
)
def _say_label(match: Match) -> str:
    label = match["label"].lower() if match["label"].isupper() else match["label"]
    return f"{label} {numerals.say_number(match['index'])} {match['letter'] or ''}"


@RULES.add(rf"{START}(?:19|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d{END}")
def _say_date(match: Match) -> str:
    year, month, day = map(int, match[0].split("-"))
    return f"{_MONTHS[month - 1]} {numerals.say_ordinal(day)}, {numerals.say_year(year)}"


@RULES.add(
    rf"{START}(?P<when>{'|'.join(_MONTHS)}|[Ss]ince|[Yy]ear|[Ii]n)"
    rf" (?P<year>(?:19|20)\d\d)(?![.,]?\d|[-–]| ?{UNIT}){END}"
)
def _say_year(match: Match) -> str:
    return f"{match['when']} {numerals.say_year(int(match['year']))}"


@RULES.add(rf"{START}(?:19|20)\d0s{END}")
def _say_decade(match: Match) -> str:
    return re.sub("y$", "ie", numerals.say_year(int(match[0][:4]))) + "s"


@RULES.add(rf"{START}1-8\d\d-[\d-]{{0,4}}(?=[A-Z]{{3}})")
def _say_phone_number_with_a_word(match: Match) -> str:
    return _say_phone_or_part_number(match) + ","


@RULES.add(
    rf"{START}(?:\+\d{{1,3}}(?:[ -]\(?\d{{1,5}}\)?){{1,4}}[ -]\d{{3,8}}"
    r"|(?:1[ -])?\(\d{3}\) ?\d{3}[ .-]\d{4}|(?:1[ .]?)?[2-9]\d\d[ .]\d{3}[ .-]\d{4}"
    r"|\d{1,8}(?:-\d{1,8}){2,6}|0\d{2,4}(?: \d{3,6}){1,3}"
    # 555-0142 is a phone number, and 500-1000 a range.
    r"|\d{3}-(?:0\d{3}|\d{3}[1-9])|\d{7,}+"
    r"|(?:(?<=[Cc]all )|(?<=[Dd]ial ))(?:911|112|999|108|000))"
    rf"(?![.,/]?\d| ?{UNIT}){END}"
)
def _say_phone_or_part_number(match: Match) -> str:
    words = numerals.say_digits(match[0]).replace("eight zero zero,", "eight hundred,")
    return f"plus {words}" if match[0].startswith("+") else words


@RULES.add(
    rf"{START}(?P<use>P|LT|T)?(?P<width>\d{{3}})/(?P<aspect>\d\d)"
    r" ?(?P<build>Z?R|D) ?(?P<rim>\d\d(?:\.5)?)(?!\d)(?: (?P<load>\d{2,3}[H-Z])\b)?"
)
def _say_tire_size(match: Match) -> str:
    return (
        f"{spell_out(match['use'] or '')} {numerals.say_in_pairs(match['width'])},"
        f" {numerals.say_number(match['aspect'])} {spell_out(match['build'])}"
        f" {numerals.say_number(match['rim'])}"
    ) + (f", {say_code(match['load'])}" if match["load"] else "")


@RULES.add(rf"{START}(?P<cold>\d?[05])W[-–/]? ?(?P<hot>16|[1-9]0|85|140){END}(?! ?{UNIT})")
def _say_oil_grade(match: Match) -> str:
    return f"{numerals.say_number(match['cold'])} W {numerals.say_in_pairs(match['hot'])}"


@RULES.add(
    rf"{START}(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d)(?![\d:])|(?= ?[ap]\.?m\b| ?[AP]M\b))"
    r"(?: ?(?P<noon>[apAP])(?:\.[mM]\.(?! [A-Z]|$)|\.?[mM]\b))?"
)
def _say_time(match: Match) -> str:
    minute = int(match["minute"] or 0)
    noon = spell_out(f"{match['noon']}m") if match["noon"] else ""
    if minute == 0:
        return f"{numerals.say_cardinal(int(match['hour']))} " + (noon or "o'clock")
    past = f"{'oh ' if minute < 10 else ''}{numerals.say_cardinal(minute)}"
    return f"{numerals.say_cardinal(int(match['hour']))} {past} {noon}"


@RULES.add(rf"(?P<currency>[$€£₹]) ?(?P<price>{NUMBER})(?P<scale> [mb]illion)?")
def _say_price(match: Match) -> str:
    price, name = match["price"], _CURRENCIES[match["currency"]]
    if match["scale"]:
        return f"{numerals.say_number(price)}{match['scale']} {name}s"
    whole, _, cents = price.partition(".")
    if len(cents) != 2:
        whole, cents = price, "00"
    change = numerals.say_cardinal(int(cents)) if int(cents) else ""
    return f"{numerals.say_number(whole)} {name}{'' if whole == '1' else 's'} {change}"


@RULES.add(rf"{START}\d{{1,6}}(?:st|nd|rd|th){END}")
def _say_ordinal(match: Match) -> str:
    return numerals.say_ordinal(int(match[0][:-2]))


@RULES.add(rf"{START}\d++(?:\.\d++){{2,}}+")
def _say_version(match: Match) -> str:
    return " point ".join(map(numerals.say_number, match[0].split(".")))


@RULES.add(r"(?P<degrees>\d{1,3})° ?(?P<minutes>\d\d?)['′](?!['′])")
def _say_angle(match: Match) -> str:
    degrees = say_unit("°", one=match["degrees"] == "1")
    return f"{numerals.say_number(match['degrees'])} {degrees} {_say_minutes(match['minutes'])}"


# A wheel's alignment, as in 30' ± 15', is in minutes of arc. Feet are never given with a tolerance.
@RULES.add(r"−?\d\d?['′](?= ?±)|(?:(?<=['′] )|(?<=['′]))± ?\d\d?['′]|−(?=\d{1,3}° ?\d\d?['′])")
def _say_signed_minutes(match: Match) -> str:
    sign = {"−": "minus", "±": "plus or minus"}.get(match[0][0], "")
    figure = match[0].strip("−± '′")
    return f"{sign} {_say_minutes(figure)}" if figure else sign


def _say_minutes(figure: str) -> str:
    return f"{numerals.say_cardinal(int(figure))} {say_unit('min', one=int(figure) == 1)}"


@RULES.add(rf"{START}\d{{1,3}}(?:\.\d)?[Kk](?= ?(?:miles|mi|km)\b)")
def _say_thousands(match: Match) -> str:
    return f"{numerals.say_number(match[0][:-1])} thousand"


@RULES.add(rf"{START}M(?P<thread>\d\d?) ?[xX×] ?(?=\d)")
def _say_thread_size(match: Match) -> str:
    return f"M {numerals.say_number(match['thread'])} by"


@RULES.add(r"(?P<feet>\d{1,2})['′] ?(?P<inches>\d{1,2})(?:[\"”]|′′|'')")
def _say_feet_and_inches(match: Match) -> str:
    lengths = ((match["feet"], "ft"), (match["inches"], "in"))
    return " ".join(
        f"{numerals.say_number(n)} {say_unit(unit, one=n == '1')}" for n, unit in lengths
    )
