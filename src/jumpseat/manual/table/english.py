"""Say a row of figures as an English sentence, where its names show that to be safe."""

import re
from collections.abc import Sequence
from itertools import groupby

from jumpseat.manual.prose import MARK, closed
from jumpseat.manual.table.headers import ATTRIBUTE, QUANTITY

Pair = tuple[str, str]  # a column's name, which may be empty, and the value in it

_FIGURE = re.compile(r"(?i:approx\w*\.? |about |up to |max\.? |min\.? )?[-+−±~<>≤≥]? ?\d")
_ASIDE = re.compile(rf" ?\(.*?\)|{MARK}")
_QUALIFIED = re.compile(r" (?:of|with|from|at|for|in|to|per|without|behind|between|when) .*")
_SIDE_LAST = re.compile(r"(.+?)(?: -|,)? (front|rear|left|right)", re.IGNORECASE)
_NO_NOUN = re.compile(
    r"(?:check|inspect|adjust|replace|change|set|add|subtract|reduce|increase|use|keep|press|select"
    r"|measure|tighten|low|high|no(?= )|the|a|an|if|when|to|behind|with|without|at|for|up)\b"
    r"(?! (?:beam|voltage))",
    re.IGNORECASE,
)
_LONGEST_VALUE = 16  # words
_LONGEST_NAME = 150  # characters


def sentence(context: Sequence[str], names: Sequence[str], pairs: Sequence[Pair]) -> str:
    """Empty where there is none. The context is the table's title and the row's group."""
    if not names or not pairs or any(":" in text for text in (*names, *(v for _, v in pairs))):
        return ""
    if any(len(value.split()) > _LONGEST_VALUE or value.endswith(".") for _, value in pairs):
        return ""
    whole = ", ".join(names)
    if len(whole) > _LONGEST_NAME:
        return ""
    name = f"{side[2]} {side[1]}" if (side := _SIDE_LAST.fullmatch(whole)) else whole
    if "," not in name and all(_suits(name, value) for _, value in pairs):
        return _about_quantity(list(context), name, pairs)
    if len(pairs) < 4 and not _NO_NOUN.match(name) and all(_suits(*pair) for pair in pairs):
        clauses = [f"the {_lowered(header)} is {value}" for header, value in pairs]
        return closed(f"For {', '.join([*context, whole])}, {_joined(clauses)}")
    return ""


def head_noun(name: str) -> str:
    """In "Maximum weight with driver (kg)", it is "weight"."""
    return _QUALIFIED.sub("", _ASIDE.sub("", name[:_LONGEST_NAME])).rpartition(" ")[2]


def _suits(name: str, value: str) -> bool:
    noun = head_noun(name)
    if _NO_NOUN.match(name) or (noun.endswith("s") and not noun.endswith(("ss", "us"))):
        return False
    return bool(ATTRIBUTE.fullmatch(noun) or (QUANTITY.fullmatch(noun) and _FIGURE.match(value)))


def _about_quantity(context: list[str], name: str, pairs: Sequence[Pair]) -> str:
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
    return closed(f"{opening} {_lowered(name)} is {_joined(values)}")


def _lowered(name: str) -> str:
    """Abbreviations keep their capitals."""
    return re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), name)


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
