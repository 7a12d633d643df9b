"""Making sure that a question which touches a prohibition hears it."""

import re
from collections.abc import Sequence

from jumpseat.bundle.text import MOST_WORDS, Passage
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
_LISTS = re.compile(r"\b(?:the following|these)(?: \w+)?\.$")
_CONDITION = re.compile(r"^(?:\w+: )?(?:if|when)\b[^,]*, (?=do not|don['’]t|never)", re.IGNORECASE)
_LEAVE = "ok okay safe allowed fine alright 可以"
_TOUCHES = 0.75  # of a question's words are in the rule
_FEWEST_WORDS = 2
_AS_RELEVANT = 3.0  # logits under the best sentence's


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(text))


def touched(
    question: str, candidates: Sequence[Candidate], logits: dict[str, float], language: str
) -> tuple[Passage, Passage] | None:
    """The rule that the question names, alone and in the best passage that holds it."""
    asked = set(search_words(question, language)) - set(search_words(_LEAVE, language))
    if len(asked) < _FEWEST_WORDS:
        return None
    least, found = max(logits.values()) - _AS_RELEVANT, []
    for candidate in candidates:
        passage = candidate.passage
        for index in passage.indices:
            logit = logits.get(Passage(passage.section, (index,)).titled, least - 1)
            if logit >= least and (rule := _rule_at(passage, index)):
                share = len(asked.intersection(search_words(rule.titled, language))) / len(asked)
                if share >= _TOUCHES and asked & set(search_words(_deed(rule), language)):
                    found.append(((share, logit), rule, passage))
    return max(found, key=lambda row: row[0])[1:] if found else None


def _deed(rule: Passage) -> str:
    """Without an opening condition: "If the pressure is low, do not drive" is about driving."""
    return _CONDITION.sub("", rule.quote)


def _rule_at(passage: Passage, index: int) -> Passage | None:
    """The sentence with those that introduce it, if they forbid something."""
    sentences = passage.section.sentences
    if sentences[index].introduces:
        return None
    earlier = (i for i in passage.indices if i < index)
    leads = [i for i in earlier if sentences[i].introduces or _LISTS.search(sentences[i].text)]
    rule = Passage(passage.section, (*leads, index))
    return rule if any(forbids(sentence.text) for sentence in rule.sentences) else None


def with_rule(best: Candidate, rule: Passage) -> tuple[Passage, ...] | None:
    """The answer, shortened to leave time for the rule. None if its point would be lost."""
    passage, room = best.passage, MOST_WORDS - spoken_words(rule.quote)
    while spoken_words(passage.quote) > room or passage.sentences[-1].introduces:
        if passage.indices[-1] <= best.point.indices[-1]:
            return None
        passage = Passage(passage.section, passage.indices[:-1])
    return passage, rule
