"""Finding the prohibition that a question is about, so that the answer always includes it."""

import re
from collections.abc import Sequence

from jumpseat.bundle.passages import MAX_ANSWER_WORDS, Passage
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.text.analyzer import search_words
from jumpseat.text.length import spoken_words

_FORBIDS = re.compile(
    r"(?:^|[,:;.(] ?|\b(?:and|but|so|please) )(?:never|do not|don['’]ts?|avoid)\b"
    r"|\b(?:must|should|shall)(?: not| never|n['’]t)\b|\b(?:prohibited|forbidden)\b"
    r"|\bnot (?:allowed|permitted)\b|\bunder no circumstances\b"
    r"|\b(?:niemals|nie|keinesfalls|auf keinen fall|verboten)\b"
    r"|\b(?:(?-i:Sie)|darf|dürfen)\b[^,]*\bnicht\b|\bnicht \w+n[.!]"
    r"|切勿|请勿|不要(?!求)|严禁|禁止|不得(?!不)",
    re.IGNORECASE,
)
_LIST_LEAD_IN = re.compile(r"\b(?:the following|these)(?: \w+)?\.$")
_CONDITION = re.compile(r"^(?:\w+: )?(?:if|when)\b[^,]*, (?=do not|don['’]t|never)", re.IGNORECASE)
_PERMISSION_WORDS = "ok okay safe allowed fine alright 可以"
_MIN_OVERLAP = 0.75  # the share of a question's words that must be in the prohibition
_MIN_WORDS = 2
_LOGIT_MARGIN = 3.0  # how far a prohibition may score below the best sentence


def is_prohibition(text: str) -> bool:
    return bool(_FORBIDS.search(text))


def find_prohibition(
    question: str, candidates: Sequence[Candidate], logits: dict[str, float], language: str
) -> tuple[Passage, Passage] | None:
    """Returns the prohibition that the question is about, and the best passage that contains it."""
    asked = set(search_words(question, language)) - set(search_words(_PERMISSION_WORDS, language))
    if len(asked) < _MIN_WORDS:
        return None
    min_logit, found = max(logits.values()) - _LOGIT_MARGIN, []
    for candidate in candidates:
        passage = candidate.passage
        for index in passage.indices:
            logit = logits.get(Passage(passage.section, (index,)).search_text, min_logit - 1)
            if logit >= min_logit and (prohibition := _get_prohibition_at(passage, index)):
                share = len(
                    asked.intersection(search_words(prohibition.search_text, language))
                ) / len(asked)
                if share >= _MIN_OVERLAP and asked & set(
                    search_words(_strip_condition(prohibition), language)
                ):
                    found.append(((share, logit), prohibition, passage))
    return max(found, key=lambda row: row[0])[1:] if found else None


def _strip_condition(prohibition: Passage) -> str:
    """Drops an opening condition: "If the pressure is low, do not drive" is about driving."""
    return _CONDITION.sub("", prohibition.quote)


def _get_prohibition_at(passage: Passage, index: int) -> Passage | None:
    """Returns the sentence with its lead-ins, if any of them forbids something."""
    sentences = passage.section.sentences
    if sentences[index].introduces:
        return None
    earlier = (i for i in passage.indices if i < index)
    leads = [
        i for i in earlier if sentences[i].introduces or _LIST_LEAD_IN.search(sentences[i].text)
    ]
    prohibition = Passage(passage.section, (*leads, index))
    return (
        prohibition
        if any(is_prohibition(sentence.text) for sentence in prohibition.sentences)
        else None
    )


def append_prohibition(best: Candidate, prohibition: Passage) -> tuple[Passage, ...] | None:
    """Returns the best passage, shortened to fit the word limit, and then the prohibition.

    Returns None if the passage's best sentence would be cut.
    """
    passage, room = best.passage, MAX_ANSWER_WORDS - spoken_words(prohibition.quote)
    while spoken_words(passage.quote) > room or passage.sentences[-1].introduces:
        if passage.indices[-1] <= best.best_sentence.indices[-1]:
            return None
        passage = Passage(passage.section, passage.indices[:-1])
    return passage, prohibition
