"""Formats an answer for standard output, as text or as JSON."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jumpseat.guide.answer import Answer


def as_json(answer: "Answer") -> str:
    return json.dumps(answer.to_dict())


def as_text(answer: "Answer") -> str:
    lines = [answer.answer]
    for source in answer.sources:
        place = [source.file, source.page and f"page {source.page}", source.section]
        lines.append(f"  Source: {', '.join(part for part in place if part)}")
    return "\n".join(lines)


def as_text_with_transcript(answer: "Answer") -> str:
    return f"Heard: {answer.question or '(no speech)'}\n{as_text(answer)}".rstrip()
