"""Redacting phone numbers, mail addresses and VINs from typed or transcribed text."""

import re
import unicodedata

_LETTER = r"[^\W\u4e00-\u9fff]"  # Chinese has no spaces, so its characters end a word
_START, _END = f"(?<!{_LETTER})", f"(?!{_LETTER})"

_PART = rf"(?:{_LETTER}|[+%'-]){{1,64}}"
_DOT = r"(?: (?:dot|punkt|underscore|dash|hyphen|minus|\[dot\]|\(dot\)) | ?点 ?|\.)"
_DOTTED = rf"{_PART}(?:{_DOT}{_PART}){{0,5}}"
_SPELLED = rf"(?:{_START}(?:{_LETTER} ){{2,32}})?"
_AT = r"(?: at (?:sign |the rate (?:of )?)?| ät )(?!(?:the|a|this|that) d)"  # "look at the dot"
_DOMAINS = (
    "com|org|net|edu|gov|info|io|me|co|uk|de|at|ch|cn|in|fr|eu|ca|au"
    "|nl|be|es|it|pt|ie|se|dk|fi|no|pl|cz|ru|tr|br|mx|jp|kr|hk|tw|sg|nz|za"
)
_PROVIDERS = "g ?mail|hotmail|outlook|yahoo|icloud|gmx"
_MAIL = re.compile(
    rf"{_SPELLED}{_DOTTED}(?: ?(?:@|艾特|[(\[]at[)\]]) ?"
    rf"(?![\d.,\u2013-]+(?: |$|rpm)){_DOTTED}(?:\. (?:com|org|net){_END})?"  # not "63 kW @ 6000"
    rf"|{_AT}(?:(?:{_PART}{_DOT}){{1,4}}(?:{_DOMAINS})|{_PART}\. com|{_PROVIDERS}){_END})",
    re.IGNORECASE,
)

_NUMBER_WORD = (
    "zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple|ten|eleven|twelve|hundred"
    "|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)(?:teen|ty)"
    "|null|eins|zwei|zwo|drei|vier|fünf|sechs|sieben|acht|neun|elf|zwölf"
    r"|\w{0,24}(?:zehn|zig|ßig|hundert)"
)
_LETTER_WORD = (
    "al(?:f|ph)a|bravo|charlie|delta|echo|foxtrot|golf|hotel|juliett?|kilo|lima|mike"
    "|november|papa|romeo|sierra|tango|uniform|victor|whiske?y|x-?ray|yankee|zulu|zed|[a-z]"
)
_SPOKEN_CHARACTER = rf"(?:{_LETTER_WORD}|{_NUMBER_WORD}|\d+)"

_VIN = re.compile(r"(?<![A-Z\d])[A-Z\d](?:[ ,.-]{0,2}[A-Z\d]){16}(?![A-Z\d])", re.IGNORECASE)
_LOOSE_VIN = re.compile(
    r"(?<![A-Z\d])(?=\d*[A-Z])[A-Z\d]{12,16}\d{4}(?![A-Z\d])"  # with a character lost or gained
    rf"|{_START}(?<!')(?=(?:\d[ ,.-]*|one |two |three |four |five )?(?:{_LETTER_WORD}){_END})"
    rf"(?:{_SPOKEN_CHARACTER}[ ,.-]+){{9,24}}(?:{_NUMBER_WORD}|\d+|o){_END}",
    re.IGNORECASE,
)

_HANZI = "零〇幺一二三四五六七八九"
_GAP = r"(?:[ ()._·\u2010-\u2015\u2212/-]{1,3}|, | (?:dash|dot|hyphen) )"
_FREE = "8(?:00|33|44|55|66|77|88)"
# Letters that stand for digits. The less sure the opening is, the less they may look like words.
_VANITY = (
    rf"(?:\+?1-{_FREE}|0800)[ .-][a-z\d](?:[.-]?[a-z\d]){{6,11}}"
    rf"|(?:\+?[01][ .-]?)?(?-i:\(?{_FREE}\)?[ .-][A-Z\d](?:[ .-]?[A-Z\d]){{6}}[A-Z]{{0,5}}"
    r"|(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])(?:[A-Z\d][.-]?){4}[A-Z]{3})"
)
_PHONE = re.compile(
    rf"(?<![a-z\d])(?:{_VANITY})(?![a-z\d])(?<!\d)"
    r"|\d{2,4},\d{3,4},\d{4,}"
    rf"|{_START}(?:plus )?"
    rf"(?:(?:{_NUMBER_WORD}|\d+)(?: dash |[ ,.-]+)){{6,}}(?:{_NUMBER_WORD}|\d+){_END}"
    rf"|(?:\+ ?)?\(?[\d{_HANZI}](?:(?:{_GAP}|(?<=[{_HANZI}])[,、])?[\d{_HANZI}]){{6,}}",
    re.IGNORECASE,
)
_FIGURE = r"(?:(?:19|20)\d\d|\d{1,3}[ .]?\d00|\d{1,3}\.\d\d?)"  # a year, round, or a decimal
_DATE_OR_RANGE = re.compile(
    rf"\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{4}}|{_FIGURE}(?: ?[\u2013/-] ?|, ){_FIGURE}"
)


def redact(text: str) -> str:
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    text = _MAIL.sub("[mail]", " ".join(unicodedata.normalize("NFKC", visible).split()))
    return _PHONE.sub(_redact_phone, _LOOSE_VIN.sub("[VIN]", _redact_vins(text)))


def _redact_phone(found: re.Match[str]) -> str:
    """Returns the replacement for a possible phone number. A date or a range is kept."""
    return found[0] if _DATE_OR_RANGE.fullmatch(found[0].removeprefix("(")) else "[phone]"


def _redact_vins(text: str) -> str:
    """Replaces VINs. Candidates may overlap, so a match that is no VIN must not hide the next."""
    start = 0
    while found := _VIN.search(text, start):
        start = found.start() + 1
        if _is_vin(found[0]):
            text = f"{text[: found.start()]}[VIN]{text[found.end() :]}"
    return text


def _is_vin(characters: str) -> bool:
    """Whether 17 characters are a VIN. One that is read out comes in groups, and ends in digits.

    No group may look like a word, unless the first is a maker's three-character code and the last a
    whole serial number.
    """
    groups = re.split(r"[ ,.-]+", characters)
    joined = "".join(groups)
    if len(groups) == 1:
        return not (joined.isalpha() or joined.isdigit())
    words = [g for g in groups if g.isalpha() and len(g) > 1 and re.search("[aeu]", g)]
    is_laid_out = re.fullmatch(r"\w{3} .*\d.* \d{5,6}", " ".join(groups))
    return bool(
        (is_laid_out or not words) and re.fullmatch(r"(?!\d+$)[^IOQ]+\d{4}", joined.upper())
    )
