"""The `generated` style: which part of a quote is put in the model's words, and what is said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.text import Passage, Sentence
from jumpseat.guide.generation.verifier import fault_in
from jumpseat.guide.generation.verifier.terms import DEEDS, unlabelled
from jumpseat.guide.retrieval.prohibitions import forbids
from jumpseat.guide.retrieval.ranking import Read
from jumpseat.guide.retrieval.retriever import Finding

_AS_GOOD = 1.0  # logits under the point's
_RESTRICTS = re.compile(r"\b(?:only|unless|must|make sure|ensure|except)\b", re.IGNORECASE)
_QUALIFIES = re.compile(r"(?:however|but|except|otherwise|this (?:only|does not))\b", re.IGNORECASE)
_URGES = re.compile(r"\b(?:immediately|at once|as soon as|pull over|stop driving)\b", re.IGNORECASE)
_COMES_AFTER = re.compile(
    r"(?:after|afterwards|once|next|now|finally|when done|\w+ (?:it|them)|.*\bagain)\b",
    re.IGNORECASE,
)
_ORDERS = re.compile(
    rf"(?:(?:then|now|first|next|\w+ly),? )?(?:{'|'.join(sorted(DEEDS))}"
    r"|be sure|make sure|ensure|wait|let|allow|warm|start|stop|release|locate|slide|touch"
    r"|unscrew) ",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(
    r"\b(?:the following|as follows|these steps|(?:steps|table|listed|shown|given) below)\b",
    re.IGNORECASE,
)
_STEP_NUMBER = re.compile(r"^\d+[.)] ")


@dataclass(frozen=True)
class Wording:
    text: str = ""  # "" if the quote is to be said
    fault: str = ""


def binds(sentence: Sentence) -> bool:
    """Such a sentence is always said, and in the manual's words."""
    return sentence.kind == "warning" or forbids(sentence.text)


def may_reword(sentence: Sentence) -> bool:
    """Not a rule, nor a sentence that only announces what follows."""
    return not (binds(sentence) or sentence.introduces or _ANNOUNCES.search(sentence.text))


def may_shorten(finding: Finding) -> bool:
    best = finding.candidates[0]
    point, *more = best.point.sentences  # a bundle of format 1 points to whole passages
    lists_rules = any(s.introduces and binds(s) for s in best.passage.sentences)
    return may_reword(point) and not (more or finding.rule or lists_rules)


def shortened(passage: Passage, point: Passage, read: Read, others: Sequence[Passage]) -> Passage:
    """The point and any sentence about as good, what goes on from them or restricts them, and
    warnings, with what each needs.

    Each of the section's passages makes sense alone, so a sentence needs what they all give it.
    A procedure stays whole, and so do a table's rows and a passage that calls for haste.
    """
    sentences, indices = passage.section.sentences, passage.indices
    is_table = passage.sentences[-1].kind == "fact"
    if is_table or _URGES.search(passage.quote) or _is_step(passage, point.indices[0]):
        return passage
    least = read(point) - _AS_GOOD
    points = [index for index in indices if read(Passage(passage.section, (index,))) >= least]
    if any(_is_step(passage, index) for index in points):
        return passage

    def needs(index: int) -> set[int]:
        holders = (other.indices for other in others if index in other.indices)
        found = set(indices).intersection(*holders)
        found |= {i for i in indices if sentences[i].kind == "step"}
        if _COMES_AFTER.match(unlabelled(sentences[index].text)):
            found |= {index - 1} & set(indices)
        return {i for i in found if i < index}

    said = {*points, *(index for index in indices if binds(sentences[index]))}
    for index in indices:
        text, is_step = sentences[index].text, sentences[index].kind == "step"
        leans = index - 1 in needs(index) and not is_step
        limits = _QUALIFIES.match(unlabelled(text)) or _RESTRICTS.search(text)
        if index - 1 in said and (leans or limits):
            said.add(index)
    for index in reversed(indices):
        if index in said:
            said |= needs(index)
    return Passage(passage.section, tuple(sorted(said)))


def _is_step(passage: Passage, index: int) -> bool:
    """It has a number, or is one of several orders in a row."""
    sentences = passage.section.sentences
    orders = {i for i in passage.indices if _ORDERS.match(sentences[i].text)}
    in_a_run = index in orders and not orders.isdisjoint((index - 1, index + 1))
    return in_a_run or sentences[index].kind == "step"


def checked(draft: str, point: Passage, passage: Passage) -> Wording:
    """The passage, with the model's draft in the place of its point."""
    if draft.lower() == unlabelled(point.quote).lower():
        return Wording()
    if fault := fault_in(draft, point.quote):
        return Wording(fault=fault)
    number = "".join(_STEP_NUMBER.findall(point.quote))
    said = {index: passage.section.sentences[index].text for index in passage.indices}
    return Wording(" ".join((said | {point.indices[0]: number + draft}).values()))
