"""The edit from a sentence to its rewording: what was kept, dropped and added."""

from itertools import groupby

from jumpseat.guide.generation.verifier.alignment import align_terms
from jumpseat.guide.generation.verifier.terms import SentenceTerm, split_terms

Clause = int  # as `SentenceTerm` numbers them


class SentenceEdit:
    """A rewording, aligned term by term with its source sentence.

    A `place` is an index into `source`, and an `at` is an index into `said`, the rewording's terms.
    """

    def __init__(self, wording: str, sentence: str) -> None:
        self.wording, self.sentence = wording, sentence
        self.said = list(split_terms(wording.replace(". ", ": ")))
        self.source = list(split_terms(sentence))
        self.place_of = align_terms(self.said, self.source)
        self.at = {place: at for at, place in self.place_of.items()}
        # The places of the terms that count, in the order in which they are said.
        self.kept = [place for place in self.place_of.values() if self.source[place].counts]
        self.clauses: dict[Clause, list[int]] = {}
        for place, term in enumerate(self.source):
            if term.counts:
                self.clauses.setdefault(term.clause, []).append(place)

    def clause_of(self, place: int) -> Clause:
        return self.source[place].clause

    def text_of(self, clause: Clause) -> str:
        return " ".join(term.text.lower() for term in self.source if term.clause == clause)

    def added(self) -> list[int]:
        return [at for at in range(len(self.said)) if at not in self.place_of]

    def dropped(self, clause: Clause) -> list[SentenceTerm]:
        return [self.source[place] for place in self.clauses[clause] if place not in self.at]

    def touches(self, clause: Clause) -> bool:
        return any(place in self.at for place in self.clauses[clause])

    def said_order(self) -> list[Clause]:
        """The clauses as they are said, without asides. One that is cut in two stands twice."""
        main = (self.clause_of(place) for place in self.kept if not self.source[place].aside)
        return [clause for clause, _ in groupby(main)]

    def following(self, place: int) -> int | None:
        """The next term that counts in the same clause."""
        return next((p for p in self.clauses.get(self.clause_of(place), ()) if p > place), None)

    def said_after(self, place: int) -> int | None:
        return next(iter(self.kept[self.kept.index(place) + 1 :]), None)
