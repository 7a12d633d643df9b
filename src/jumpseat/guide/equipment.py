"""Applicability: ranking and labelling passages that hold only for a variant or an extra."""

import re
from collections.abc import Iterable
from dataclasses import replace

from jumpseat.bundle.passages import Passage
from jumpseat.guide.retrieval.query_expansion import normalize_synonyms
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.text.languages.base import Phrases

_OTHER_VARIANT_PENALTY = 5.0  # enough to lose to any other passage that answers
_SAYS_EXTRA = re.compile(
    r"\b(?:equipped|option(?:al)?|if (?:available|fitted|provided|applicable)|where fitted)\b"
    r"|sonderausstattung|vorhanden|配备|选装",
    re.IGNORECASE,
)
_GENERIC_WORDS = frozenset(
    {"engine", "transmission", "gearbox", "model", "models", "version", "variant"}
)


def _normalize(text: str) -> str:
    """Returns the words in canonical form, with a space around each for whole-word matching."""
    words = re.findall(r"[\w+]+", normalize_synonyms(text).casefold())
    return " ".join(["", *(word for word in words if word not in _GENERIC_WORDS), ""])


def mentions_tag(text: str, tag: str) -> bool:
    """Whether the text names any alternative of a tag such as "XT or XM".

    A short code must match in capitals, so that "at" is not taken for "AT".
    """
    return any(
        re.search(rf"\b{name}\b", text)
        if re.fullmatch("[A-Z]{1,3}", name)
        else _normalize(name) in _normalize(text)
        for name in tag.split(" or ")
    )


class Equipment:
    """The variant and the options of one product, as far as they are known."""

    def __init__(self, fitted: Iterable[str] = ()) -> None:
        given = [fitted] if isinstance(fitted, str) else fitted
        self._fitted = [name for name in given if name.strip()]

    def has(self, tag: str) -> bool:
        return any(mentions_tag(name.upper(), tag) for name in self._fitted)

    def demote_other_variants(self, candidates: list[Candidate], question: str) -> list[Candidate]:
        """Lowers the score of passages for other variants, unless the question names them."""

        def penalize(candidate: Candidate) -> Candidate:
            tags = candidate.passage.sentences[-1].variants
            if all(self.has(tag) or mentions_tag(question, tag) for tag in tags):
                return candidate
            features = candidate.features | {"other_variant": 1}
            return replace(
                candidate, features=features, score=candidate.score - _OTHER_VARIANT_PENALTY
            )

        if not self._fitted:
            return candidates
        return sorted(map(penalize, candidates), key=lambda candidate: -candidate.score)

    def add_applicability(self, passage: Passage, phrases: Phrases, wording: str = "") -> str:
        """Returns the quote, or its `wording`, with any variant or extra that it leaves unsaid."""
        quote, last = wording or passage.quote, passage.sentences[-1]
        unsaid = [tag for tag in last.variants if not mentions_tag(quote, tag)]
        before = [phrases.only_for.format(", ".join(unsaid))] if unsaid else []
        # An extra with no name goes by its heading, as in "Sunroof (if equipped)".
        heading = "".join(passage.section.headings[-1:]).partition("(")[0].strip() or quote
        lacking = [tag for tag in last.extras if not self.has(tag or heading)]
        after = [
            phrases.needs.format(tag) for tag in lacking if tag and not mentions_tag(quote, tag)
        ]
        if "" in lacking and not _SAYS_EXTRA.search(quote):
            after.append(phrases.an_extra)
        return " ".join([*before, quote, *after[:1]])
