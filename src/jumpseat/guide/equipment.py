"""Telling a listener what a quote is limited to: a variant, or an extra."""

import re
from collections.abc import Iterable
from dataclasses import replace

from jumpseat.bundle.text import Passage
from jumpseat.guide.retrieval.query_expansion import same_words
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.text.languages.base import Phrases

_OTHER_VARIANT = 5.0  # of a score: enough to lose to any passage that also answers
_SAYS_EXTRA = re.compile(
    r"\b(?:equipped|option(?:al)?|if (?:available|fitted|provided|applicable)|where fitted)\b"
    r"|sonderausstattung|vorhanden|配备|选装",
    re.IGNORECASE,
)
_KIND = frozenset({"engine", "transmission", "gearbox", "model", "models", "version", "variant"})


def _words(text: str) -> str:
    words = re.findall(r"[\w+]+", same_words(text).casefold())
    return " ".join(["", *(word for word in words if word not in _KIND), ""])


def names(text: str, tag: str) -> bool:
    """Any of the tag's alternatives. A short code must keep its capitals, so "at" is no "AT"."""
    return any(
        re.search(rf"\b{name}\b", text)
        if re.fullmatch("[A-Z]{1,3}", name)
        else _words(name) in _words(text)
        for name in tag.split(" or ")
    )


class Equipment:
    """The variant and the options of one product, as far as they are known."""

    def __init__(self, fitted: Iterable[str] = ()) -> None:
        given = [fitted] if isinstance(fitted, str) else fitted
        self._fitted = [name for name in given if name.strip()]

    def has(self, tag: str) -> bool:
        return any(names(name.upper(), tag) for name in self._fitted)

    def preferred(self, candidates: list[Candidate], question: str) -> list[Candidate]:
        """Marks down what is for other variants, unless the question names them."""

        def marked(candidate: Candidate) -> Candidate:
            tags = candidate.passage.sentences[-1].variants
            if all(self.has(tag) or names(question, tag) for tag in tags):
                return candidate
            signs = candidate.signs | {"other_variant": 1}
            return replace(candidate, signs=signs, score=candidate.score - _OTHER_VARIANT)

        if not self._fitted:
            return candidates
        return sorted(map(marked, candidates), key=lambda candidate: -candidate.score)

    def worded(self, passage: Passage, phrases: Phrases, wording: str = "") -> str:
        """The quote, or a wording of it, with the limits that it does not state itself."""
        quote, last = wording or passage.quote, passage.sentences[-1]
        unsaid = [tag for tag in last.variants if not names(quote, tag)]
        before = [phrases.only_for.format(", ".join(unsaid))] if unsaid else []
        # An extra with no name goes by its heading, as in "Sunroof (if equipped)".
        heading = "".join(passage.section.headings[-1:]).partition("(")[0].strip() or quote
        lacking = [tag for tag in last.extras if not self.has(tag or heading)]
        after = [phrases.needs.format(tag) for tag in lacking if tag and not names(quote, tag)]
        if "" in lacking and not _SAYS_EXTRA.search(quote):
            after.append(phrases.an_extra)
        return " ".join([*before, quote, *after[:1]])
