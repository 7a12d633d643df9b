"""The ways in which the model may put a sentence. The checker has the last word on each."""

import re
from collections.abc import Callable, Iterator

from jumpseat.guide.generation.verifier.terms import EXPECTS, order_for, unlabelled

MOST_WAYS = 64


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_PADDING = _pattern(
    r"^(?:also|additionally|in addition|for example|therefore),? |\b(?:simply|please|also) "
    r"|\bin order (?=to )"
    r"|(?:(?<= is )|(?<= are ))(?:located|situated|provided) (?=(?:on|in|at|under|inside) )"
)
_REMARK = _pattern(
    r" \((?:see|refer to|as shown|for example|such as|which)\b(?:[^()]|\([^()]*\))*\)"
    r"|(?<=[a-z]) ?\(\d\)"
)
_AFTERTHOUGHT = _pattern(
    r"(?:, which|,? (?:such as|because|so that|as shown|to (?:avoid|prevent|ensure|protect)))\b"
    r"(?:(?! and | or | not |if |when )[^,\d])*(?=\.$)"
)
_BIDDING = _pattern(
    rf"(?:^|(?<=, ))you (?:can|may|must|should|need to) (?:also )?(?!not|only|{EXPECTS})"
)
_PASSIVE = _pattern(
    r"(?P<opening>^|[^,]*, )(?P<thing>(?:[\w-]+ ){1,6}?)(?:must|should|needs? to|is to|are to) be "
    r"(?P<verb>\w+)(?P<rest>(?:(?! and | or | by (?!\w+ing\b)).)*)"
)
_OPENING = _pattern(
    r"(?P<opening>(?:to|for|if|when|whenever|while|before|after|once|in|during|at)\b[^,:]+), "
    r"(?:then )?(?P<rest>(?:, then |"
    r"(?!\b(?:if|when|until|till|while|before|after|unless|its?|and the)\b)[^,:;])+)\."
)
_VALUE = _pattern(
    r"(?P<opening>for [^,]+), (?P<name>the (?:(?! is )[^,])+?) "
    r"(?P<value>(?:is|are) \d(?:(?! and ).)*)"
)


def ways_of(sentence: str) -> list[str]:
    """The sentence itself comes first."""
    ways = [_capital(unlabelled(sentence))]
    for edit in _EDITS:
        edited = [_capital(new) for way in ways for new in edit(way)]
        ways = list(dict.fromkeys(ways + edited))[:MOST_WAYS]
    return ways


def _without(pattern: re.Pattern[str]) -> Callable[[str], list[str]]:
    return lambda text: [pattern.sub("", text)]


def _as_an_order(text: str) -> Iterator[str]:
    if (found := _PASSIVE.fullmatch(text)) and (verb := order_for(found["verb"])):
        yield f"{found['opening']}{verb} {_small(found['thing']).strip()}{found['rest']}"


def _answer_first(text: str) -> Iterator[str]:
    if found := _VALUE.fullmatch(text):
        yield f"{found['name']} {_small(found['opening'])} {found['value']}"
    elif found := _OPENING.fullmatch(text):
        yield f"{found['rest']} {_small(found['opening'])}."


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _small(text: str) -> str:
    """Unless it starts with a name, which a second capital betrays."""
    first, _, rest = text.partition(" ")
    is_name = first[1:] != first[1:].lower() or (rest[:1].isupper() and len(first) > 6)
    return text if is_name else text[:1].lower() + text[1:]


_EDITS = (
    *map(_without, (_PADDING, _REMARK, _AFTERTHOUGHT, _BIDDING)),
    _as_an_order,
    _answer_first,
)
