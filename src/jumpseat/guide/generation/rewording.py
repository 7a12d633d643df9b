"""Which sentences the language model may reword, and the check on its draft."""

import re
from dataclasses import dataclass

from jumpseat.bundle.passages import Sentence
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.generation.verifier import find_fault
from jumpseat.guide.generation.verifier.terms import strip_label
from jumpseat.text.roles import Role

_STEP_NUMBER = re.compile(r"^\d+[.)] ")


@dataclass(frozen=True)
class VerifiedWording:
    """The text that replaces a sentence, or the fault for which the verifier rejected it."""

    text: str = ""  # "" if the quote is to be said
    fault: str = ""


def is_binding(sentence: Sentence) -> bool:
    """Whether it is a warning or a prohibition, which is always said in the manual's words."""
    return sentence.kind == "warning" or sentence.forbids


def is_plain_statement(sentence: Sentence) -> bool:
    """Whether the sentence is neither binding nor a mere lead-in to what follows."""
    return not (is_binding(sentence) or sentence.introduces or Role.CONDITION in sentence.roles)


def may_reword(unit: Unit) -> bool:
    """A procedure stays in the manual's words, as does an entry of a list of warnings."""
    lists_rules = any(each.introduces and is_binding(each) for each in unit.sentences)
    return is_plain_statement(unit.sentence) and not (unit.steps or lists_rules)


def verify_draft(draft: str, sentence: str) -> VerifiedWording:
    if draft.lower() == strip_label(sentence).lower():
        return VerifiedWording()
    if fault := find_fault(draft, sentence):
        return VerifiedWording(fault=fault)
    return VerifiedWording("".join(_STEP_NUMBER.findall(sentence)) + draft)
