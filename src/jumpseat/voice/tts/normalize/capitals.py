"""Whether capitals are a word, such as WARNING, or initials, such as TPMS.

A wrong guess towards spelling is still understood, so a short word must be listed to be said.
"""

import re

_WORDS = re.compile(
    "ADD|AIR|AID|AIM|ALL|AN|AND|ANY|APP|ARE|ARM|AS|AT|AUX|BAD|BAG|BAR|BE|BIG|BOX|BUT|BY|CAN|CAP|CAR"
    "|CUP|CUT|DAY|DID|DIE|DIM|DO|DOG|DOT|DRY|DUE|ECO|END|EYE|FAN|FAR|FEW|FIT|FIX|FOB|FOG|FOR|GAP"
    "|GAS|GET|GO|HAS|HIT|HOT|HOW|HUB|ICE|IF|IN|IS|IT|ITS|KEY|KIT|LAP|LEG|LET|LID|LOW|LUG|MAP|MAX"
    "|MAY|MID|MIN|MIX|MUD|MY|NEW|NO|NOR|NOT|NOW|NUT|OF|OFF|OIL|OLD|ON|ONE|OR|OUR|OUT|OWN|PAD|PER"
    "|PIN|PUT|RED|RIM|RUN|SEE|SET|SIM|SIX|SO|SUN|TAB|TAP|TEN|THE|TIE|TIP|TO|TOO|TOP|TOW|TRY|TWO"
    "|UP|USE|VIN|WAS|WAY|WE|WET|WHO|WHY|YES|YOU|WIFI|FAT|ION|NET|TAG"
    "|BUS|CAB|HEX|HI|JET|LO|PAN|PLY|RAG|ROD|ROW|SAW|WAX|EIGHTH"
)
_READINGS = {"OK": "okay", "II": "two", "III": "three", "IV": "four"}
_INITIALS = re.compile("EVSE|ASTM|IEEE|EOBD|ACEA|UNECE|UTQG")
# The consonants that an English word can start with, then those that it can end with.
_SAYABLE = re.compile(
    r"(?:[bcfgps]l|[bcdfgpt]r|[cgpstw]h|s[cpt]r|s[ckmnpqtw]|[cpst]hr|sch|spl|[dt]w|kn|wr|[^aeiou])?"
    r"[aeiouy](?:.*[aeiouy])?"
    r"(?:[lnrw]?(?:[^aeiouyr]|[cgpst]h|tch|ck|[cfpsx]t|s[kmp]|m[bnp]|mpt|bt|ght|gn|ff|ss|tt|zz)"
    r"|r|[dfgnx]th|ngth)?s?"
)
_LONGEST_WORD = 30


def spell_out(letters: str) -> str:
    """Joins capitals with hyphens, which keep the letter A from the article: "A U-S-B port"."""
    return "-".join(letters.upper())


def say_capitals(letters: str) -> str:
    """Returns capitals in lower case if they are a word, and spelled out otherwise."""
    if letters in _READINGS:
        return _READINGS[letters]
    if _WORDS.fullmatch(letters):
        return letters.lower()
    if not 3 < len(letters) <= _LONGEST_WORD or _INITIALS.fullmatch(letters):
        return spell_out(letters)
    return letters.lower() if _SAYABLE.fullmatch(letters.lower()) else spell_out(letters)
