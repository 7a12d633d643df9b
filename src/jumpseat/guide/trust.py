"""The signs that the manual answers a question at all."""

import re

from jumpseat.guide.asked import Asked
from jumpseat.guide.choice import Candidate
from jumpseat.guide.search import Search
from jumpseat.guide.words import search_words

_MOST_WORDS = 8  # that are weighed one by one


def trust_signs(question: str, asked: Asked, best: Candidate, search: Search) -> dict[str, float]:
    """A word weighs as much as it is like the whole question: "sunroof" more than "open"."""
    stems, said = (set(search_words(t, search.language)) for t in (question, best.passage.titled))
    words = dict.fromkeys(re.findall(r"[^\W\d]+", question.casefold()))
    lacking = [w for w in words if set(search_words(w, search.language)) - said][:_MOST_WORDS]
    weights = {word: search.likeness(word, question) for word in lacking}
    return {
        "base": 1,
        "score": best.score,
        "relevance": best.signs["relevance"],
        "cosine": best.signs["cosine"],
        "passage_cosine": best.signs["passage_cosine"],
        "share_of_words": len(stems & said) / max(len(stems), 1),
        "not_in_passage": max(weights.values(), default=0),
        "not_in_manual": max((w for word, w in weights.items() if not search.uses(word)), default=0),
        "words": min(len(stems), _MOST_WORDS),
        "no_value": bool(asked.value) and not best.signs["value"],
        "remark": asked.remark,
    }
