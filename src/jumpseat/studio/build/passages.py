"""Chunking: cuts a section into passages, the runs of sentences that the guide may quote.

A passage is short enough to speak, and must mean the same without its neighbours. So a list item
comes with its lead-in ("Never do any of these:"), and a sentence that depends on the previous one
("Doing so can...") starts a passage only if no earlier passage covers it.
"""

import re

from jumpseat import manual
from jumpseat.bundle.passages import (
    APPLICABILITY_WORDS,
    MAX_ANSWER_WORDS,
    Passage,
    Section,
    Sentence,
)
from jumpseat.manual import BlockKind
from jumpseat.studio.build.lead_ins import LIST_KINDS, NOTICE_KINDS, find_lead_ins
from jumpseat.text.length import HAN, spoken_words
from jumpseat.text.sentences import split_sentences

_ENOUGH_WORDS = 30  # from here on, a passage does not start a paragraph that it cannot finish

_BACK_REFERENCE = re.compile(
    r"(?:\w+: )?(?:(?:doing so|failure to do so|this|these|that|those|it|they|such|otherwise"
    r"|however|then|also|therefore|instead|for example|in addition|as a result|if so|if not|and|or"
    r"|but|if this|dies|diese[mnrs]?|dadurch|dabei|dazu|damit|danach|dann|deshalb|daher|sonst"
    r"|andere?nfalls|außerdem|jedoch|und|oder|aber)\b"
    r"|这|此|该|否则|但|然后|因此|所以|例如|另外|同时|之后|随后|其中)",
    re.IGNORECASE,
)
_FINAL_PUNCTUATION = re.compile(r"[.!?:;,。！？：；，、][\"'”’“«»)\]）」]*$")
# Under such a heading, a sentence may not hold, or may mean its opposite.
_CONDITIONAL_HEADING = re.compile(
    r"(?:\d[\d.]* )?(?:when(?:ever)?(?! (?:to|should|is|are|do|does|can)\b)|while|if|before|after"
    r"|in case|in the event|during|wenn|falls|bei|vor de[mr]|nach de[mr])\b|如果|.*时$",
    re.IGNORECASE,
)
_FORBIDDING_HEADING = re.compile(
    r"^(?:do not|don['’]?ts?|avoid)\b|\b(?:never|must not|not to do|to avoid$|prohibited|forbidden"
    r"|not allowed|not permitted|niemals|verboten\w*)\b|请勿|切勿|禁止|严禁",
    re.IGNORECASE,
)
_CONDITIONAL_SENTENCE = re.compile(r"(?:\w+: )?(?:(?:if|when|wenn|falls)\b|如果)", re.IGNORECASE)
_MAX_HEADING_WORDS = 12


def chunk_section(source: manual.ManualSection) -> list[Passage]:
    """Returns a section's passages, which overlap."""
    texts = [
        split_sentences(_add_full_stop(b.text), whole=b.kind == BlockKind.FACT)
        for b in source.blocks
    ]
    headings = _find_governing_headings(source)
    sentences = headings + [
        Sentence(text, block.kind.value, number, block.page, *_split_tags(block))
        for number, block in enumerate(source.blocks)
        for text in texts[number]
    ]
    section = Section(source.file, source.headings, tuple(sentences))
    lead_ins = [
        (*range(len(headings)), *(index + len(headings) for index in indices))
        for indices in find_lead_ins(source.blocks, texts)
    ]
    introductions = {index for indices in lead_ins for index in indices}
    passages, covered = [], 0
    for start in range(len(headings), len(sentences)):
        if start < covered and _depends_on_previous(sentences, start):
            continue
        end = _find_passage_end(sentences, lead_ins, start)
        while end - start > 1 and sentences[end - 1].introduces:
            end -= 1
        if not introductions.issuperset(range(start, end)):
            passages.append(
                Passage(section, (*lead_ins[sentences[start].block], *range(start, end)))
            )
            covered = max(end, covered)
    return list({passage.indices: passage for passage in passages}.values())


def _find_governing_headings(source: manual.ManualSection) -> list[Sentence]:
    """Returns the headings that forbid or set a condition, as lead-ins for every passage.

    Only the two innermost headings can be conditions: a chapter such as "In case of emergency" is
    too far away. A heading that forbids counts at any depth.
    """
    found = []
    for depth, written in enumerate(source.headings if source.blocks else ()):
        heading = written.rstrip(" .:：")
        near = depth >= len(source.headings) - 2
        governs = _FORBIDDING_HEADING.search(heading) or (
            near and _CONDITIONAL_HEADING.match(heading)
        )
        if governs and "?" not in heading and spoken_words(heading) <= _MAX_HEADING_WORDS:
            found.append(Sentence(f"{heading}:", "heading", -1, source.blocks[0].page))
    return found


def _depends_on_previous(sentences: list[Sentence], index: int) -> bool:
    """Whether a sentence refers back to the previous one, or falls under its condition.

    An example of the second: "If the lamp is blue, it is cold. You may drive on."
    """
    sentence, previous = sentences[index], sentences[index - 1]
    same_block = sentence.block == previous.block
    follows_condition = same_block and _CONDITIONAL_SENTENCE.match(previous.text)
    return bool(
        _BACK_REFERENCE.match(sentence.text)
        or (follows_condition and not _CONDITIONAL_SENTENCE.match(sentence.text))
    )


def _split_tags(block: manual.Block) -> tuple[tuple[str, ...], tuple[str, ...]]:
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


def _count_words(sentence: Sentence) -> int:
    return spoken_words(sentence.text)


def _find_passage_end(
    sentences: list[Sentence], lead_ins: list[tuple[int, ...]], start: int
) -> int:
    """Returns the index after the last sentence of the passage that begins at `start`."""
    active = set(lead_ins[sentences[start].block])
    end, words = start + 1, sum(_count_words(sentences[index]) for index in (*active, start))
    words += APPLICABILITY_WORDS * bool(sentences[start].variants or sentences[start].extras)
    while end < len(sentences) and words + _count_words(sentences[end]) <= MAX_ANSWER_WORDS:
        following, last = sentences[end], sentences[end - 1]
        if following.block != last.block:
            needed = set(lead_ins[following.block])
            # Only a number or a label tells a listener that an introduction no longer applies.
            lead_in_ends = active - needed and following.kind not in (BlockKind.STEP, *NOTICE_KINDS)
            lead_in_missing = any(index < start for index in needed - active)
            tags_change = (last.variants, last.extras) != (following.variants, following.extras)
            if (
                lead_in_ends
                or lead_in_missing
                or tags_change
                or BlockKind.FACT in (last.kind, following.kind)
            ):
                break
            block = [
                s for s in sentences[end : end + MAX_ANSWER_WORDS] if s.block == following.block
            ]
            unfinished = words + sum(map(_count_words, block)) > MAX_ANSWER_WORDS
            if words >= _ENOUGH_WORDS and unfinished and following.kind not in LIST_KINDS:
                break
            active = needed if following.kind == BlockKind.STEP else active | needed
        end, words = end + 1, words + _count_words(following)
    return end
