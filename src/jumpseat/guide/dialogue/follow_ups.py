"""Rewriting a follow-up, such as "and the rear ones?", as a self-contained question."""

import re
from collections.abc import Callable

from jumpseat.text.analyzer import search_words

_ELLIPSIS = re.compile(
    r"(?:(?:ok|okay|and|so|but),? )*(?:and|what about|how about|same for|und|was ist mit) (.+)"
    r"|那么?(.+)|(.+)呢"
)
_FULL_QUESTION = re.compile(
    r"(?:how|what|where|when(?= (?:do|should|is|can))|why|which|who|can|could|should|do|does|is|are"
    r"|will|wie|was|wo|wann|warum|welche\w*|kann|darf|muss)\b|.*(?:怎|什么|如何|多少|哪|吗)"
)
_PRONOUN = re.compile(r"\b(?:it|them|that|this|those|they|one|ones)\b")
_DUMMY_IT = re.compile(r"\bit (?:take|safe|ok|okay) to\b")
_CLAUSE = re.compile(r", (?:how|what|where|why|can|should)\b")
_CIRCUMSTANCE = re.compile(
    r"\b(?:in|when|while|with|without|if|at|during|after|before|(?<!turn )(?<!switch )on) "
)

# In a follow-up, one word of a row takes the place of another.
_ALTERNATIVES = [
    re.compile(row)
    for row in (
        r"\b(?:front|rear|back|spare)\b",
        r"\b(?:left|right)\b",
        r"\b(?:driver|passenger)\b",
        r"\b(?:petrol|gasoline|diesel)\b",
        r"\b(?:manual|automatic)\b",
        r"\b(?:min|max|minimum|maximum)\b",
        r"\b(?:winter|summer)\b",
        r"\b(?:high|low)\b",
        r"\b(?:inside|outside)\b",
        r"\b(?:open|close|shut)(?:ing)?\b|\bclosing\b",
        r"\b(?:lock|unlock)(?:ing)?\b",
        r"(?:(?<=turn )|(?<=switch ))on\b|\bon$|\boff\b",
        r"\d+",
        r"\b(?:vorne?|hinten)\b",
        r"\b(?:links|rechts)\b",
        "[前后]",
        "[左右]",
    )
]
# Words that say what is wanted, and not of what.
_NON_SUBJECT_WORDS = frozenset(
    search_words(
        """on off up down out back again much many often long big far fast tight heavy size kind
        type one ones mean need use turn switch open close lock unlock change replace check adjust
        set reset clean find get put take go make stop start keep work hold remove install fit fix
        enable disable activate deactivate cancel located safe ok okay not no t don doesn won cost
        last top fill refill charge"""
    )
)
_ALSO_NOUNS = re.compile(r"locks?|switch(?:es)?|hold|start|charge")


def rewrite_follow_up(text: str, previous: str, similarity: Callable[[str, str], float]) -> str:
    """Fills in what a follow-up leaves out from the previous question.

    A self-contained question is returned as it is. `similarity` picks the subject to replace.
    """
    said, previous = (question.lower().rstrip(" ?？.!。") for question in (text, previous))
    subjects = _find_subjects(previous)
    ellipsis = _ELLIPSIS.fullmatch(said)
    rest = next(filter(None, ellipsis.groups())).removesuffix("呢") if ellipsis else said
    if _FULL_QUESTION.match(rest) or _CLAUSE.search(rest) or not ellipsis:
        if (
            not subjects
            or _find_subjects(rest)
            or _DUMMY_IT.search(rest)
            or not _PRONOUN.search(rest)
        ):
            return text
        subject = (_find_subjects(_CIRCUMSTANCE.split(previous)[0]) or subjects)[-1]
        return _PRONOUN.sub(lambda _: f"the {subject}", rest, count=1)

    new = re.sub(r"^(?:for )?(?:the |my |a )?| ones?$", "", rest)
    for row in _ALTERNATIVES:
        if (word := row.search(new)) and row.search(previous):
            changed = row.sub(word[0], previous, count=1)
            unheard = set(search_words(new)) - set(search_words(changed)) - _NON_SUBJECT_WORDS
            if not unheard or new in changed:
                return changed
    narrows = _CIRCUMSTANCE.match(rest) or any(row.fullmatch(new) for row in _ALTERNATIVES)
    if narrows or _PRONOUN.search(rest) or not subjects or not rest.isascii():
        return f"{previous} {new}"
    return previous.replace(max(subjects, key=lambda subject: similarity(subject, new)), new, 1)


def _find_subjects(question: str) -> list[str]:
    """Returns the runs of words that name things."""
    runs: list[list[str]] = [[]]
    for word in re.findall(r"[\w-]+", question):
        if set(search_words(word)) - _NON_SUBJECT_WORDS or (
            runs[-1] and _ALSO_NOUNS.fullmatch(word)
        ):
            runs[-1].append(word)
        else:
            runs.append([])
    return [" ".join(run) for run in runs if run]
