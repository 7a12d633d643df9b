"""Raised text, lowered text, fractions and footnotes inside a paragraph, as plain Unicode.

What a raised "1" means depends on its neighbours, which a reader meets one at a time. So it marks
each piece, joins them, and calls `flatten` on the paragraph:

    flatten("Keep 1" + mark_raised("1") + "/" + mark_lowered("2") + " in")  # "Keep 1½ in"

The marks are control characters, which XML cannot hold.
"""

import re
import unicodedata

from jumpseat.manual.prose import clean, end_with_stop
from jumpseat.manual.table.headers import UNIT
from jumpseat.text.sentences import split_sentences

_MAX_BRACKETED_WORDS = 10
_RAISED = re.compile("\x01([^\x01\x02]*)\x02")
_LOWERED = re.compile("\x03([^\x03\x04]*)\x04")
_NOTE = re.compile(" ?\x05([^\x05\x06]*)\x06")
_FRACTION = re.compile(
    "\x01(\\d+)\x02 ?[/⁄∕] ?\x03(\\d+)\x04"
    "|(?<![^\\W\\d])\x01(\\d\\d?)\x02[/⁄∕](2|3|4|8|16|32|64)\\b(?![.,]\\d)"
)
_NOTE_BEFORE_UNIT = re.compile(
    rf"(?<=\d)((?:\x05[^\x05\x06]*\x06)+)(\s?(?i:{UNIT.pattern})(?<!\.))(?![\w/])"
)
_NOTE_AFTER_STOP = re.compile("([.,;:!?])((?:\x05[^\x05\x06]*\x06)+)")
_PLACEHOLDER = "\x07"
_SUPERSCRIPTS = dict(
    zip(
        "0123456789+-−–abcdefghijklmnoprstuvwxyz",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ",
        strict=True,
    )
)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_VULGAR_FRACTIONS = {unicodedata.normalize("NFKC", sign): sign for sign in "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
_ORDINAL = re.compile("st|nd|rd|th|e?re?|ème", re.IGNORECASE)


def mark_raised(text: str) -> str:
    return _mark("\x01", text, "\x02")


def mark_lowered(text: str) -> str:
    return _mark("\x03", text, "\x04")


def mark_note(text: str) -> str:
    """Marks a footnote's text, to stand where its reference mark does."""
    return f"\x05{clean(text)}\x06" if text.strip() else ""


def mark_fraction(numerator: str, denominator: str) -> str:
    parts = [clean(flatten(part)) for part in (numerator, denominator)]
    if all(map(str.isdecimal, parts)):
        return f"{mark_raised(parts[0])}/{mark_lowered(parts[1])}"
    return f" {'/'.join(map(group_terms, parts))} "


def group_terms(text: str) -> str:
    """Puts an expression of several terms in brackets."""
    return f"({text})" if re.search(r".[-−+×·*/ ]", text) else text


def flatten(text: str) -> str:
    """Replaces the marks. Line breaks and tabs stay."""
    text = text.replace("\x02\x01", "").replace("\x04\x03", "")
    text = _FRACTION.sub(_format_fraction, text)
    text = _LOWERED.sub(lambda match: match[1].translate(_SUBSCRIPTS), text)
    text = _RAISED.sub(_format_raised, text)
    return "\n".join(_place_notes(line) if "\x05" in line else line for line in text.split("\n"))


def _mark(start: str, text: str, end: str) -> str:
    if "\x05" in text:  # a footnote's mark is raised, but its text is not
        return text
    return re.sub(r"\S+", lambda word: start + word[0] + end, flatten(text))


def _format_fraction(match: re.Match[str]) -> str:
    numerator, denominator = filter(None, match.groups())
    after_digit = match.string[match.start() - 1 : match.start()].isdigit()
    plain = f"{' ' * after_digit}{numerator}/{denominator}"
    return _VULGAR_FRACTIONS.get(f"{numerator}⁄{denominator}", plain)


def _format_raised(match: re.Match[str]) -> str:
    text, before = match[1], match.string[max(0, match.start() - 2) : match.start()]
    after = match.string[match.end() : match.end() + 3]
    after_digit = before[-1:].isdigit()
    if text in ("o", "O", "0", "º") and re.match(r" ?[CF]\b", after):
        return "°"
    if text in ("o", "º") and after_digit:
        return "°"
    if text == "TM":
        return "™"
    if after_digit and _ORDINAL.fullmatch(text):
        return text
    if fraction := re.fullmatch(r"(\d+)/(\d+)", text):
        return _VULGAR_FRACTIONS.get(f"{fraction[1]}⁄{fraction[2]}", f" {text}")
    marks = re.findall(r"[^()\[\],]+", text)  # "1)" and "1,2"
    if marks and all(re.fullmatch(r"[-+−–]?\d*|[a-z]", mark) for mark in marks):
        return " ".join("".join(_SUPERSCRIPTS.get(c, c) for c in mark) for mark in marks)
    return f" {text}" if after_digit and re.search(r"[^\W_]", text) else text


def _place_notes(line: str) -> str:
    """Puts each short note in brackets at its mark, and each long one after its sentence."""
    line = _NOTE_AFTER_STOP.sub(r"\2\1", _NOTE_BEFORE_UNIT.sub(r"\2\1", line))
    waiting: list[str] = []

    def replace_note(match: re.Match[str]) -> str:
        note = match[1]
        if len(note.split()) <= _MAX_BRACKETED_WORDS and len(split_sentences(note)) == 1:
            return f" ({note.rstrip('.。')})"
        waiting.append(end_with_stop(note))
        return _PLACEHOLDER

    line = _NOTE.sub(replace_note, line)
    if not waiting:
        return line
    notes, sentences = iter(waiting), []
    for sentence in split_sentences(line):
        own = [next(notes) for _ in range(sentence.count(_PLACEHOLDER))]
        sentence = sentence.replace(_PLACEHOLDER, "")
        sentences += [end_with_stop(sentence) if own and sentence else sentence, *own]
    return " ".join(sentences)
