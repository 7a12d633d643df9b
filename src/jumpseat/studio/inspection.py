"""`inspect`: what a bundle holds, and why a question gets its answer, as data and as text."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby, zip_longest
from typing import Any

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage, read_passages
from jumpseat.guide.answer import cite_passage, validate_question
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.retrieval.search import deduplicate

_CANDIDATES_SHOWN = 5

JsonRow = dict[str, Any]


def list_contents(bundle: Bundle) -> Iterator[JsonRow]:
    """Yields enough passages to cover the manual once, then the approved answers."""
    passages = read_passages(bundle.path(Part.PASSAGES))
    for _, group in groupby(passages, lambda passage: id(passage.section)):
        yield from map(_describe_passage, _cover_section(list(group)))
    for entry in read_approved(bundle):
        yield {
            "approved": entry.question,
            "answer": entry.answer,
            "held": entry.held,
            "rests_on": [" ".join(ground.sentences) for ground in entry.grounds],
        }


def explain_answer(pipeline: Pipeline, question: str) -> JsonRow:
    """Returns the answer to a question, with its confidence and the best candidates' features."""
    answer = pipeline.answer_question(validate_question(question))
    row = answer.to_dict()
    del row["timings_ms"]
    if finding := answer.evidence.retrieval:
        row |= {
            "searched_for": finding.query,
            "trust": round(finding.confidence, 2),
            "trust_signs": _round_features(finding.features),
            "prohibition": finding.prohibition and finding.prohibition.quote,
            "candidates": [
                _describe_passage(c.passage)
                | {
                    "point": c.best_sentence.quote,
                    "score": round(c.score, 2),
                    "signs": _round_features(c.features),
                }
                for c in deduplicate(finding.candidates)[:_CANDIDATES_SHOWN]
            ],
        }
    return row


def _cover_section(section: list[Passage]) -> Iterator[Passage]:
    """Yields passages that cover a section, skipping one if the next holds all that it adds."""
    shown = -1
    for passage, later in zip_longest(section, section[1:]):
        new = [index for index in passage.indices if index > shown]
        if new and not (later and set(new) <= set(later.indices) and shown >= 0):
            shown = new[-1]
            yield passage


def _describe_passage(passage: Passage) -> JsonRow:
    last = passage.sentences[-1]
    tags = {"variants": last.variants, "extras": last.extras}
    return asdict(cite_passage(passage)[0]) | {"text": passage.quote} | tags


def _round_features(features: dict[str, float]) -> dict[str, float]:
    return {name: round(float(value), 2) for name, value in features.items()}


def contents_as_text(rows: Iterator[JsonRow]) -> Iterator[str]:
    for place, own in groupby(rows, lambda row: "approved" in row or (row["file"], row["section"])):
        yield "\nApproved answers" if place is True else f"\n{': '.join(filter(None, place))}"
        for row in own:
            if "approved" in row:
                yield f"  {row['approved']}\n    {row['answer']}"
                yield from (f"    Rests on: {ground}" for ground in row["rests_on"])
                yield from [f"    HELD: {row['held']}"] if row["held"] else []
            else:
                yield f"  {_format_labels(row)}{row['text']}"


def explanation_as_text(row: JsonRow) -> Iterator[str]:
    yield f"Answer: {row['answer']}"
    if "candidates" not in row:
        yield "The question means the same as an approved one."
        return
    yield f"Searched for: {row['searched_for']}"
    features = _format_features(row["trust_signs"])
    yield f"Trust: {row['trust']} (under 0 is declined), from {features}"
    if row["prohibition"]:
        yield f"It touches this prohibition, which must be heard: {row['prohibition']}"
    for number, found in enumerate(row["candidates"], 1):
        yield f"\n{number}. Score {found['score']}, {found['file']}: {found['section']}"
        yield f"   {_format_labels(found)}{found['text']}"
        yield f"   Point: {found['point']}\n   Signs: {_format_features(found['signs'])}"


def _format_labels(row: JsonRow) -> str:
    labels = [f"page {row['page']}"] if row["page"] else []
    labels += [f"{name} only" for name in row["variants"]]
    labels += [f"extra: {name}" if name else "extra" for name in row["extras"]]
    return f"[{', '.join(labels)}] " if labels else ""


def _format_features(features: dict[str, float]) -> str:
    return ", ".join(f"{n.replace('_', ' ')} {value:g}" for n, value in features.items() if value)
