"""Turns what the readers found into a bundle's sections: labelled sentences, with pictures."""

import hashlib
import re

from jumpseat.bundle.passages import Section, Sentence
from jumpseat.bundle.units.compiler import label_section
from jumpseat.manual import Block, BlockKind, ManualSection, Picture
from jumpseat.text.length import HAN, spoken_words
from jumpseat.text.roles import is_prohibition
from jumpseat.text.sentences import split_sentences

_FINAL_PUNCTUATION = re.compile(r"[.!?:;,。！？：；，、][\"'”’“«»)\]）」]*$")
# Under such a heading, a sentence may not hold, or may mean its opposite.
_CONDITIONAL_HEADING = re.compile(
    r"(?:\d[\d.]* )?(?:when(?:ever)?(?! (?:to|should|is|are|do|does|can)\b)|while|if|before|after"
    r"|in case|in the event|during|wenn|falls|bei|vor de[mr]|nach de[mr])\b|如果|.*时$",
    re.IGNORECASE,
)
_MAX_HEADING_WORDS = 12


def make_section(source: ManualSection) -> Section:
    sentences = _find_governing_headings(source) + [
        Sentence(
            text,
            block.kind.value,
            number,
            block.page,
            *_split_tags(block),
            depth=block.depth,
            page_label=block.page_label,
            ocr=block.ocr,
            pictures=tuple(dict.fromkeys(map(to_picture_key, block.pictures))),
        )
        for number, block in enumerate(source.blocks)
        for text in split_sentences(_add_full_stop(block.text), block.kind is BlockKind.FACT)
    ]
    return label_section(Section(source.file, source.headings, tuple(sentences)))


def to_picture_key(picture: Picture) -> str:
    return hashlib.sha256(picture.webp).hexdigest()[:16]


def _find_governing_headings(source: ManualSection) -> list[Sentence]:
    """Returns the headings that forbid or set a condition, as lead-ins for every unit.

    Only the two innermost headings can be conditions: a chapter such as "In case of emergency" is
    too far away. A heading that forbids counts at any depth.
    """
    found = []
    for depth, written in enumerate(source.headings if source.blocks else ()):
        heading = written.rstrip(" .:：")
        near = depth >= len(source.headings) - 2
        governs = is_prohibition(f"{heading}:") or (near and _CONDITIONAL_HEADING.match(heading))
        if governs and "?" not in heading and spoken_words(heading) <= _MAX_HEADING_WORDS:
            found.append(Sentence(f"{heading}:", "heading", -1, source.blocks[0].page))
    return found


def _split_tags(block: Block) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the names of a block's variants, and those of its optional extras."""
    return (
        tuple(tag.name for tag in block.tags if not tag.optional),
        tuple(tag.name for tag in block.tags if tag.optional),
    )


def _add_full_stop(text: str) -> str:
    """Closes unpunctuated text, since list items would otherwise run together when spoken."""
    if _FINAL_PUNCTUATION.search(text[-4:]):
        return text
    return text + ("。" if re.search(f"[{HAN}]", text) else ".")
