"""The ranking parameters, which belong to one embedder and one reranker and travel with them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.versioned import decode_versioned

VERSION = 1
TABLES = Path(__file__).with_name("rankings")


@dataclass(frozen=True)
class RankingParameters:
    """How the models' scores become a choice and a confidence. `training/ranking.py` fits them."""

    candidates: int  # units that the reranker reads
    bm25_per_cosine: int  # in search, this many BM25 points count as much as a cosine of 1
    weights: dict[str, float]  # of a candidate's features, for a softmax over the candidates
    none: float  # the score of "none of these" in that softmax
    confidence: dict[str, float]  # a logistic regression for the chance of a right answer
    context_words: int  # models that often pick a near neighbour have answers filled up to these
    answer_above: float  # the confidence that an answer needs
    none_below: float  # an answer also needs the probability of "none of these" to be under this
    offer_above: float  # with less than this, not even the nearest topic is offered

    def write(self, path: Path) -> None:
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=1) + "\n", "utf-8")

    @classmethod
    def read(cls, path: Path) -> "RankingParameters":
        return decode_versioned(path.read_bytes(), path, VERSION, lambda fields: cls(**fields))


def read_ranking(bundle: Bundle) -> RankingParameters:
    """Formats 1 and 2 carry none, so they get the table that was fitted to their models."""
    if bundle.has(Part.RANKING):
        return RankingParameters.read(bundle.path(Part.RANKING))
    if bundle.manifest.language != "en":
        return RankingParameters.read(TABLES / "multilingual.json")
    adapted = bundle.manifest.models.get(Part.RERANKER, "").endswith(", adapted")
    return RankingParameters.read(TABLES / ("format-2.json" if adapted else "untrained.json"))
