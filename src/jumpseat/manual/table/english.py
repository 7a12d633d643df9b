"""Wording a row of figures as an English sentence, where its names show that to be safe."""

import re
from collections.abc import Sequence
from itertools import groupby

from jumpseat.manual.prose import FOOTNOTE_MARK, end_with_stop
from jumpseat.manual.table.headers import ATTRIBUTE, QUANTITY

HeaderAndValue = tuple[str, str]  # a column's name, which may be empty, and the value in it

_FIGURE = re.compile(r"(?i:approx\w*\.? |about |up to |max\.? |min\.? )?[-+−±~<>≤≥]? ?\d")
_ASIDE = re.compile(rf" ?\(.*?\)|{FOOTNOTE_MARK}")
_QUALIFIED = re.compile(r" (?:of|with|from|at|for|in|to|per|without|behind|between|when) .*")
_SIDE_LAST = re.compile(r"(.+?)(?: -|,)? (front|rear|left|right)", re.IGNORECASE)
_NO_NOUN = re.compile(
    r"(?:check|inspect|adjust|replace|change|set|add|subtract|reduce|increase|use|keep|press|select"
    r"|measure|tighten|low|high|no(?= )|the|a|an|if|when|to|behind|with|without|at|for|up)\b"
    r"(?! (?:beam|voltage))",
    re.IGNORECASE,
)
_MAX_VALUE_WORDS = 16
_MAX_NAME_CHARACTERS = 150


def make_sentence(
    context: Sequence[str], names: Sequence[str], pairs: Sequence[HeaderAndValue]
) -> str:
    """Returns the row as a sentence, or "". `context` is the table's title and the row's group."""
    if not names or not pairs or any(":" in text for text in (*names, *(v for _, v in pairs))):
        return ""
    if any(len(value.split()) > _MAX_VALUE_WORDS or value.endswith(".") for _, value in pairs):
        return ""
    whole = ", ".join(names)
    if len(whole) > _MAX_NAME_CHARACTERS:
        return ""
    name = f"{side[2]} {side[1]}" if (side := _SIDE_LAST.fullmatch(whole)) else whole
    if "," not in name and all(_fits_template(name, value) for _, value in pairs):
        return _describe_quantity(list(context), name, pairs)
    if len(pairs) < 4 and not _NO_NOUN.match(name) and all(_fits_template(*pair) for pair in pairs):
        clauses = [f"the {_lower_words(header)} is {value}" for header, value in pairs]
        return end_with_stop(f"For {', '.join([*context, whole])}, {_join_with_and(clauses)}")
    return ""


def head_noun(name: str) -> str:
    """Returns the main noun: "weight" in "Maximum weight with driver (kg)"."""
    return _QUALIFIED.sub("", _ASIDE.sub("", name[:_MAX_NAME_CHARACTERS])).rpartition(" ")[2]


def _fits_template(name: str, value: str) -> bool:
    """Whether "the NAME is VALUE" makes sense."""
    noun = head_noun(name)
    if _NO_NOUN.match(name) or (noun.endswith("s") and not noun.endswith(("ss", "us"))):
        return False
    return bool(ATTRIBUTE.fullmatch(noun) or (QUANTITY.fullmatch(noun) and _FIGURE.match(value)))


def _describe_quantity(context: list[str], name: str, pairs: Sequence[HeaderAndValue]) -> str:
    context = [part for part in context if part.lower() not in name.lower()]
    if (
        context
        and " " not in _ASIDE.sub("", name)
        and not QUANTITY.fullmatch(head_noun(context[-1]))
    ):
        name = f"{context.pop()} {name}"  # "Fuel tank" and "Capacity"
    pairs = [("" if h.lower() in name.lower().split() else h, value) for h, value in pairs]
    if len(pairs) > 1 and not all(h and not QUANTITY.fullmatch(head_noun(h)) for h, _ in pairs):
        return ""
    values = []
    for value, alike in groupby(pairs, key=lambda pair: pair[1]):
        headers = " and ".join(header for header, _ in alike)
        if headers.lower() in ("front", "rear", "front and rear"):
            values.append(f"{value} at the {headers.lower()}")
        else:
            values.append(
                f"{value} for {headers}" if pairs[1:] else value + f" ({headers})" * bool(headers)
            )
    opening = f"{', '.join(context)}: the" if context else "The"
    return end_with_stop(f"{opening} {_lower_words(name)} is {_join_with_and(values)}")


def _lower_words(name: str) -> str:
    """Lowers capitalized words. Abbreviations keep their capitals."""
    return re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), name)


def _join_with_and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
