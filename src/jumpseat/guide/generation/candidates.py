"""The candidate rewordings of a sentence, from which the language model chooses.

The verifier still checks the one that is chosen.
"""

import re
from collections.abc import Callable, Iterator

from jumpseat.guide.generation.verifier.terms import EXPECTS, strip_label, to_imperative

MAX_CANDIDATES = 64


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
_YOU_MODAL = _pattern(rf"(?:^|(?<=, ))you (?:must|should|need to) (?:also )?(?!not|only|{EXPECTS})")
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


def make_candidates(sentence: str) -> list[str]:
    """Returns the sentence itself, and then its rewordings."""
    candidates = [_capitalize(strip_label(sentence))]
    for edit in _EDITS:
        edited = [_capitalize(new) for candidate in candidates for new in edit(candidate)]
        candidates = list(dict.fromkeys(candidates + edited))[:MAX_CANDIDATES]
    return candidates


def _make_remover(pattern: re.Pattern[str]) -> Callable[[str], list[str]]:
    return lambda text: [pattern.sub("", text)]


def _to_imperative(text: str) -> Iterator[str]:
    if (found := _PASSIVE.fullmatch(text)) and (verb := to_imperative(found["verb"])):
        yield f"{found['opening']}{verb} {_decapitalize(found['thing']).strip()}{found['rest']}"


def _move_answer_first(text: str) -> Iterator[str]:
    if found := _VALUE.fullmatch(text):
        yield f"{found['name']} {_decapitalize(found['opening'])} {found['value']}"
    elif found := _OPENING.fullmatch(text):
        yield f"{found['rest']} {_decapitalize(found['opening'])}."


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def _decapitalize(text: str) -> str:
    """Lowers the first letter, unless a second capital shows that the text starts with a name."""
    first, _, rest = text.partition(" ")
    is_name = first[1:] != first[1:].lower() or (rest[:1].isupper() and len(first) > 6)
    return text if is_name else text[:1].lower() + text[1:]


_EDITS = (
    *map(_make_remover, (_PADDING, _REMARK, _AFTERTHOUGHT, _YOU_MODAL)),
    _to_imperative,
    _move_answer_first,
)
