"""Writing powers, indexes, fractions, formulas and ticks in plain Unicode, as a person reads them."""

import re
import unicodedata
from collections.abc import Callable

from selectolax.lexbor import LexborNode

_PLAIN, _RAISED, _LOWERED = "0123456789+−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "₀₁₂₃₄₅₆₇₈₉₊₋"
_RAISE = str.maketrans(f"{_PLAIN}-–", f"{_RAISED}⁻⁻")
_LOWER = str.maketrans(f"{_PLAIN}-–", f"{_LOWERED}₋₋")
_LEVEL = str.maketrans(_RAISED + _LOWERED, _PLAIN * 2)
_VULGAR = {unicodedata.normalize("NFKD", sign): sign for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
_FRACTION = re.compile(
    rf"([{_RAISED[:10]}]{{1,3}}) ?(?:[/⁄∕] ?([{_LOWERED[:10]}]{{1,3}})|[⁄∕](\d{{1,3}}))"
    r"|(?<!\d)(\d{1,3})⁄(\d{1,3})"
)
_YES = re.compile(r"yes|ja|是|check(?:ed|[ -]?mark)?|tick|true|included|available|[✓✔✅☑]", re.I)
_NO = re.compile(r"no|nein|否|cross|false|not (?:included|available)|unavailable|[✗✘❌✖]", re.I)


def raise_text(text: str) -> str:
    """Returns superscript text in a form that cannot join the figure before it."""
    inner = text.strip()
    number = inner.strip("[()]")
    space = " " * text.endswith(" ")
    if re.fullmatch(r"[-+−–]?\d+", number):
        return number.translate(_RAISE) + space
    if re.fullmatch(r"\d+\)?(?:, ?\d+\)?)+", number):  # the marks of several notes
        return " ".join(re.findall(r"\d+", number)).translate(_RAISE) + space
    if inner in ("o", "O", "∘", "◦", "º"):
        return "°" + space
    if re.fullmatch("[a-z]", number):
        return f" ({number}){space}"
    return f" {text}" if inner[:1].isdigit() else text.replace("TM", "™")


def lower_text(text: str) -> str:
    return text.translate(_LOWER) if text.strip().isdecimal() else text


def compose_fractions(text: str) -> str:
    """Turns "1¹⁄₂" into "1½", and "1⁵⁄₁₆" into "1 5/16"."""

    def compose(match: re.Match[str]) -> str:
        top, bottom = (part.translate(_LEVEL) for part in match.groups() if part)
        space = " " * text[: match.start()][-1:].isalnum()
        return _VULGAR.get(f"{top}⁄{bottom}") or f"{space}{top}/{bottom}"

    return _FRACTION.sub(compose, text)


def parse_tick(name: str) -> str:
    """Returns "✓" or "✗" if that is what an icon of this name shows, or else ""."""
    return "✓" if _YES.fullmatch(name.strip()) else "✗" if _NO.fullmatch(name.strip()) else ""


def read_formula(node: LexborNode, check_depth: Callable[[int], None], depth: int) -> str:
    """Returns a MathML element as one line."""
    check_depth(depth)
    tag = (node.tag or "").rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if tag == "mspace":
        return " "
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        text = re.sub("[\u2061-\u2064]", "", node.text())
        return f" {text} " if text in tuple("=×·±≤≥<>≈") else text
    parts = [read_formula(child, check_depth, depth + 1) for child in node.iter()]
    first, second, third = [*parts, "", "", ""][:3]
    if tag == "mfrac" and first.isdecimal() and second.isdecimal():
        return _VULGAR.get(f"{first}⁄{second}") or f" {first}/{second}"
    if tag == "mfrac":
        return f" {_bracket(first)}/{_bracket(second)}"
    if tag == "msup":
        return first + _raise_exponent(second)
    if tag in ("msub", "msubsup"):
        index = lower_text(second) if second.isdecimal() else f" {second} "
        return first + index + _raise_exponent(third)
    if tag in ("msqrt", "mroot"):
        return (
            f"{raise_text(second)}√{_bracket(first)}"
            if tag == "mroot"
            else f"√{_bracket(''.join(parts))}"
        )
    if tag == "mfenced":
        return f"({', '.join(parts)})"
    return ("; " if tag == "mtable" else " " if tag == "mtr" else "").join(parts)


def _raise_exponent(text: str) -> str:
    plain = re.fullmatch(r"[-+−]?\d*|[∘◦o]", text)
    return raise_text(text) if plain else text if text in "°′″*®" else f"^{_bracket(text)}"


def _bracket(text: str) -> str:
    return text if re.fullmatch(r"[\w.,]+", text) else f"({text.strip()})"
