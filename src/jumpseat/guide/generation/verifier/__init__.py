"""Whether the model's wording says only what a sentence of the manual says.

Nothing is taken on trust. Each term is traced to the sentence, and the wording passes only if it
comes from there by edits that keep the meaning: leaving out padding and remarks, moving a
condition to the other end, and turning a passive into an instruction.
"""

import re

from jumpseat.guide.generation.verifier.edits import Edit
from jumpseat.guide.generation.verifier.rules import RULES
from jumpseat.guide.generation.verifier.terms import unlabelled
from jumpseat.guide.retrieval.prohibitions import forbids

__all__ = ["fault_in"]

MOST_CHARACTERS = 1000  # of a wording; tracing is more than linear


def fault_in(wording: str, sentence: str) -> str:
    """Why the wording may not be spoken, or ""."""
    if len(wording) > MOST_CHARACTERS:
        return "is too long"
    if forbids(sentence) and _letters(sentence) not in _letters(wording):
        return "rewords a prohibition"
    edit = Edit(wording, sentence)
    return next((fault for rule in RULES for fault in rule(edit)), "")


def _letters(text: str) -> str:
    return "".join(re.findall(r"\w+", unlabelled(text).casefold()))
