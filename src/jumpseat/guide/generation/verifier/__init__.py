"""The verifier, which checks that a rewording says only what the manual's sentence says.

`terms` splits both texts into terms, `alignment` finds the origin of each term in the sentence,
`edits` records what was kept, dropped and added, and `rules` looks for changes of meaning. A
rewording passes only if it was made by edits that keep the meaning: leaving out padding and
remarks, moving a condition to the other end, and turning a passive into an imperative.
"""

import re

from jumpseat.guide.generation.verifier.edits import SentenceEdit
from jumpseat.guide.generation.verifier.rules import RULES
from jumpseat.guide.generation.verifier.terms import strip_label
from jumpseat.text.roles import is_prohibition

__all__ = ["find_fault"]

MAX_CHARACTERS = 1000  # of a wording; alignment takes more than linear time


def find_fault(wording: str, sentence: str) -> str:
    """Returns why the wording may not be spoken, or "" if it passes."""
    if len(wording) > MAX_CHARACTERS:
        return "is too long"
    if is_prohibition(sentence) and _letters(sentence) not in _letters(wording):
        return "rewords a prohibition"
    edit = SentenceEdit(wording, sentence)
    return next((fault for rule in RULES for fault in rule(edit)), "")


def _letters(text: str) -> str:
    return "".join(re.findall(r"\w+", strip_label(text).casefold()))
