"""What a screen needs besides an answer's words: the product's name, the kind of each part of the
text, and the place in a procedure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from jumpseat.bundle.passages import Section, Sentence, join_sentences
from jumpseat.guide.answer import Answer
from jumpseat.guide.dialogue.state import Bookmark
from jumpseat.serve.errors import Json

_MANUAL_WORDS = re.compile(
    r"\b(?:(?:owner|user|operator|driver|instruction|operating)['’]?s?['’]? )?"
    r"(?:manual|handbook)\b|\b(?:owner|user)['’]?s? guide\b"
    r"|\b(?:betriebs|bedienungs|gebrauchs)anleitung\b|\b(?:benutzer)?handbuch\b"
    r"|(?:用户|车主|使用)?(?:手册|说明书)",
    re.IGNORECASE,
)
# What the guide puts before a sentence: a step's number, or the variant that it is for.
_LEAD_IN = re.compile(r"(?:(?<!\S)|(?<=[。！？]))(?:[^\s.!?。！？][^.!?。！？]*[:：] ?)?(\d+\. )?$")


def name_product(sections: Sequence[Section]) -> str:
    """Returns the heading that most of the manual stands under, or else its one file's name,
    without words such as "Owner's Manual". It is empty if there is neither."""
    tops = Counter(section.headings[0] for section in sections if section.headings)
    titles = [title for title, count in tops.items() if count > 0.8 * len(sections)]
    if len(files := {section.file for section in sections}) == 1:
        stem = re.sub(r"[-_]+", " ", PurePath(*files).stem)
        titles.append(stem.title() if stem.islower() else stem)
    names = (" ".join(_MANUAL_WORDS.sub("", title).split()).strip(" -–—:|,") for title in titles)
    return next(filter(None, names), "")


def split_answer(answer: Answer) -> list[Json]:
    """Cuts an answer into paragraphs, each with its kind. Their texts, joined, are the answer."""
    segments: list[Json] = []
    previous = None
    for text, kind, block in _label_sentences(answer):
        if segments and (not text.strip() or (kind, block) == previous):
            segments[-1]["text"] += text
        elif text:
            segments.append({"kind": kind, "text": text})
            previous = kind, block
    return segments


def describe_progress(place: Bookmark | None) -> Json | None:
    """Tells where the procedure under way stands, also while a side question is answered."""
    if not place:
        return None
    last = place.script.turns[-1].steps[-1]
    return {"numbers": [*place.turn.steps], "last": last, "more": place.has_more}


def _label_sentences(answer: Answer) -> Iterator[tuple[str, str, object]]:
    """Finds the manual's sentences in the answer. What lies between them is the guide's own."""
    whole, body, at = answer.answer, answer.evidence.text or answer.answer, 0
    for passage in answer.evidence.passages:
        for sentence in passage.sentences:
            text = join_sentences([sentence.text])
            if (start := whole.find(text, at)) < 0:  # it was reworded
                continue
            lead_in = _LEAD_IN.search(whole[at:start])
            opening = at + lead_in.start() if lead_in else start
            yield whole[at:opening], "text", None
            at = start + len(text)
            kind = "step" if lead_in and lead_in[1] else _choose_kind(sentence)
            yield whole[opening:at], kind, (id(passage.section), sentence.block)
    yield whole[at : len(body)], "text", None
    yield whole[max(at, len(body)) :], "prompt", None


def _choose_kind(sentence: Sentence) -> str:
    if sentence.kind in ("warning", "step", "item"):
        return sentence.kind
    if sentence.forbids:
        return "warning"
    return "note" if sentence.kind == "note" else "text"
