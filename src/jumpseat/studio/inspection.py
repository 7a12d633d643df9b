"""`inspect`: what a bundle holds, and why a question gets its answer, as data and as text."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.units.storage import read_units
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.answer import cite_passage
from jumpseat.guide.dialogue.conversation import Conversation
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.vehicle.names import list_names

_CANDIDATES_SHOWN = 5

JsonRow = dict[str, Any]


def list_contents(bundle: Bundle) -> Iterator[JsonRow]:
    """Yields the units, and then the approved answers. A procedure stands for its steps."""
    for _, group in groupby(read_units(bundle), lambda unit: id(unit.section)):
        shown: set[int] = set()
        for unit in group:
            if unit.steps or unit.anchor not in shown:
                yield _describe_unit(unit)
                shown.update(unit.indices if unit.steps else ())
    for entry in read_approved(bundle):
        yield {
            "approved": entry.question,
            "answer": entry.answer,
            "held": entry.held,
            "rests_on": [" ".join(ground.sentences) for ground in entry.grounds],
        }


def explain_answer(pipeline: Pipeline, question: str) -> JsonRow:
    """Returns the answer to a question, with its confidence and the best candidates' features."""
    answer = Conversation(pipeline, prompts=False).ask(question)
    row = answer.to_dict() | {"route": answer.evidence.route}
    del row["timings_ms"]
    if found := answer.evidence.retrieval:
        row |= {
            "searched_for": found.query,
            "trust": round(found.confidence - pipeline.retriever.parameters.answer_above, 3),
            "trust_signs": _round_features(found.features),
            "prohibition": next((u.quote for u in found.units if u.sentence.forbids), None),
            "candidates": [
                _describe_unit(each.unit)
                | {
                    "point": each.unit.sentence.text,
                    "score": round(each.score, 2),
                    "probability": round(each.probability, 3),
                    "signs": _round_features(each.features),
                }
                for each in found.candidates[:_CANDIDATES_SHOWN]
            ],
        }
    return row


def _describe_unit(unit: Unit) -> JsonRow:
    source, sentence = cite_passage(Passage(unit.section, (unit.anchor,)))[0], unit.sentence
    return {
        "file": source.file,
        "page": source.page,
        "section": source.section,
        "kind": unit.kind.value,
        "text": unit.quote,
        "steps": [Passage(unit.section, step).quote for step in unit.steps],
        "warnings": [warning.quote for warning in unit.warnings],
        "variants": sentence.variants,
        "extras": sentence.extras,
    }


def _round_features(features: dict[str, float]) -> dict[str, float]:
    return {name: round(float(value), 2) for name, value in features.items()}


def contents_as_text(bundle: Bundle) -> Iterator[str]:
    """Yields the names that a profile may use, and then the contents."""
    for kind, names in vars(list_names(read_units(bundle))).items():
        yield f"{kind.capitalize()}: {', '.join(names) or 'none'}"
    rows = list_contents(bundle)
    for place, own in groupby(rows, lambda row: "approved" in row or (row["file"], row["section"])):
        yield "\nApproved answers" if place is True else f"\n{': '.join(filter(None, place))}"
        for row in own:
            if "approved" in row:
                yield f"  {row['approved']}\n    {row['answer']}"
                yield from (f"    Rests on: {ground}" for ground in row["rests_on"])
                yield from [f"    HELD: {row['held']}"] if row["held"] else []
            else:
                yield f"  {_format_labels(row)}{row['text']}"
                yield from (f"    With: {warning}" for warning in row["warnings"] if row["steps"])


def explanation_as_text(row: JsonRow) -> Iterator[str]:
    yield f"Answer: {row['answer']}"
    if "candidates" not in row:
        yield f"The manual was not searched. Route: {row['route']}. Origin: {row['origin']}."
        return
    yield f"Searched for: {row['searched_for']}"
    features = _format_features(row["trust_signs"])
    yield f"Confidence: {row['confidence']}, which is {row['trust']:+} from the bar; {features}"
    if row["prohibition"]:
        yield f"It touches this prohibition, which must be heard: {row['prohibition']}"
    for number, found in enumerate(row["candidates"], 1):
        yield f"\n{number}. Probability {found['probability']}, {found['file']}: {found['section']}"
        yield f"   {_format_labels(found)}{found['text']}"
        yield f"   Features: {_format_features(found['signs'])}"


def _format_labels(row: JsonRow) -> str:
    labels = [row["kind"]] + [f"page {row['page']}"] * bool(row["page"])
    labels += [f"{name} only" for name in row["variants"]]
    labels += [f"extra: {name}" if name else "extra" for name in row["extras"]]
    return f"[{', '.join(labels)}] "


def _format_features(features: dict[str, float]) -> str:
    return ", ".join(f"{n.replace('_', ' ')} {value:g}" for n, value in features.items() if value)
