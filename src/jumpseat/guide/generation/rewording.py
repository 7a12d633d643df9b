"""Shortening a passage, and putting a verified rewording in place of its best sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.passages import Passage, Sentence
from jumpseat.guide.generation.verifier import find_fault
from jumpseat.guide.generation.verifier.terms import ACTION_VERBS, strip_label
from jumpseat.guide.retrieval.prohibitions import is_prohibition
from jumpseat.guide.retrieval.ranking import Rerank
from jumpseat.guide.retrieval.retriever import RetrievalResult

_LOGIT_MARGIN = 1.0  # a sentence that scores this close to the best one is kept
_RESTRICTS = re.compile(r"\b(?:only|unless|must|make sure|ensure|except)\b", re.IGNORECASE)
_QUALIFIES = re.compile(r"(?:however|but|except|otherwise|this (?:only|does not))\b", re.IGNORECASE)
_URGES = re.compile(r"\b(?:immediately|at once|as soon as|pull over|stop driving)\b", re.IGNORECASE)
_COMES_AFTER = re.compile(
    r"(?:after|afterwards|once|next|now|finally|when done|\w+ (?:it|them)|.*\bagain)\b",
    re.IGNORECASE,
)
_IMPERATIVE = re.compile(
    rf"(?:(?:then|now|first|next|\w+ly),? )?(?:{'|'.join(sorted(ACTION_VERBS))}"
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
class VerifiedWording:
    """The text of a generated answer, or the fault for which the verifier rejected it."""

    text: str = ""  # "" if the quote is to be said
    fault: str = ""


def is_binding(sentence: Sentence) -> bool:
    """Whether it is a warning or a prohibition, which is always said in the manual's words."""
    return sentence.kind == "warning" or is_prohibition(sentence.text)


def may_reword(sentence: Sentence) -> bool:
    """Whether the sentence is neither binding nor a mere lead-in to what follows."""
    return not (is_binding(sentence) or sentence.introduces or _ANNOUNCES.search(sentence.text))


def may_shorten(retrieval: RetrievalResult) -> bool:
    """Whether the result can be given in the generated style, rather than quoted."""
    best = retrieval.candidates[0]
    best_sentence, *more = best.best_sentence.sentences  # in format 1, a whole passage
    lists_rules = any(s.introduces and is_binding(s) for s in best.passage.sentences)
    return may_reword(best_sentence) and not (more or retrieval.prohibition or lists_rules)


def shorten_passage(
    passage: Passage, best_sentence: Passage, rerank: Rerank, others: Sequence[Passage]
) -> Passage:
    """Cuts a passage down to the sentences that the answer needs.

    It keeps the best sentence and any that score about as well, the sentences that continue or
    restrict those, and warnings, each with its context. Every passage in `others`, the section's
    passages, makes sense alone, so a sentence's context is what all that contain it share. A
    procedure, a table's rows and an urgent passage stay whole.
    """
    sentences, indices = passage.section.sentences, passage.indices
    is_table = passage.sentences[-1].kind == "fact"
    if is_table or _URGES.search(passage.quote) or _is_step(passage, best_sentence.indices[0]):
        return passage
    min_logit = rerank(best_sentence) - _LOGIT_MARGIN
    top_indices = [
        index for index in indices if rerank(Passage(passage.section, (index,))) >= min_logit
    ]
    if any(_is_step(passage, index) for index in top_indices):
        return passage

    def find_context(index: int) -> set[int]:
        holders = (other.indices for other in others if index in other.indices)
        found = set(indices).intersection(*holders)
        found |= {i for i in indices if sentences[i].kind == "step"}
        if _COMES_AFTER.match(strip_label(sentences[index].text)):
            found |= {index - 1} & set(indices)
        return {i for i in found if i < index}

    said = {*top_indices, *(index for index in indices if is_binding(sentences[index]))}
    for index in indices:
        text, is_step = sentences[index].text, sentences[index].kind == "step"
        leans = index - 1 in find_context(index) and not is_step
        limits = _QUALIFIES.match(strip_label(text)) or _RESTRICTS.search(text)
        if index - 1 in said and (leans or limits):
            said.add(index)
    for index in reversed(indices):
        if index in said:
            said |= find_context(index)
    return Passage(passage.section, tuple(sorted(said)))


def _is_step(passage: Passage, index: int) -> bool:
    """Whether the sentence is numbered, or is one of several imperatives in a row."""
    sentences = passage.section.sentences
    orders = {i for i in passage.indices if _IMPERATIVE.match(sentences[i].text)}
    in_a_run = index in orders and not orders.isdisjoint((index - 1, index + 1))
    return in_a_run or sentences[index].kind == "step"


def verify_draft(draft: str, best_sentence: Passage, passage: Passage) -> VerifiedWording:
    """Returns the passage with the model's draft in place of its best sentence, if it passes."""
    if draft.lower() == strip_label(best_sentence.quote).lower():
        return VerifiedWording()
    if fault := find_fault(draft, best_sentence.quote):
        return VerifiedWording(fault=fault)
    number = "".join(_STEP_NUMBER.findall(best_sentence.quote))
    said = {index: passage.section.sentences[index].text for index in passage.indices}
    return VerifiedWording(" ".join((said | {best_sentence.indices[0]: number + draft}).values()))
