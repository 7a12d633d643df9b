"""Choosing the runs of sentences that the guide may quote.

A passage is short enough to speak, and must not change meaning away from its neighbours. So a
list's entry comes with the sentence that introduces the list ("Never do any of these:"), and a
sentence that leans on the one before it ("Doing so can...") starts no passage unless it has to.
"""

import re

from jumpseat import manual
from jumpseat.bundle.text import FRAME_WORDS, MOST_WORDS, Passage, Section, Sentence
from jumpseat.manual import Kind
from jumpseat.studio.build.lead_ins import LISTED, NOTICES, find_leads
from jumpseat.text.length import HAN, spoken_words
from jumpseat.text.sentences import split_sentences

_ENOUGH_WORDS = 30  # from here on, a passage does not start a paragraph that it cannot finish

_LEANS = re.compile(
    r"(?:\w+: )?(?:(?:doing so|failure to do so|this|these|that|those|it|they|such|otherwise"
    r"|however|then|also|therefore|instead|for example|in addition|as a result|if so|if not|and|or"
    r"|but|if this|dies|diese[mnrs]?|dadurch|dabei|dazu|damit|danach|dann|deshalb|daher|sonst"
    r"|andere?nfalls|außerdem|jedoch|und|oder|aber)\b"
    r"|这|此|该|否则|但|然后|因此|所以|例如|另外|同时|之后|随后|其中)",
    re.IGNORECASE,
)
_CLOSED = re.compile(r"[.!?:;,。！？：；，、][\"'”’“«»)\]）」]*$")
# Under such a heading, a sentence may not hold, or may mean its opposite.
_CONDITION = re.compile(
    r"(?:\d[\d.]* )?(?:when(?:ever)?(?! (?:to|should|is|are|do|does|can)\b)|while|if|before|after"
    r"|in case|in the event|during|wenn|falls|bei|vor de[mr]|nach de[mr])\b|如果|.*时$",
    re.IGNORECASE,
)
_FORBIDDING = re.compile(
    r"^(?:do not|don['’]?ts?|avoid)\b|\b(?:never|must not|not to do|to avoid$|prohibited|forbidden"
    r"|not allowed|not permitted|niemals|verboten\w*)\b|请勿|切勿|禁止|严禁",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"(?:\w+: )?(?:(?:if|when|wenn|falls)\b|如果)", re.IGNORECASE)
_LONGEST_CONDITION = 12  # words


def cut_passages(source: manual.Section) -> list[Passage]:
    texts = [split_sentences(_closed(b.text), whole=b.kind == Kind.FACT) for b in source.blocks]
    condition = _condition(source)
    sentences = condition + [
        Sentence(text, block.kind.value, number, block.page, *_tags(block))
        for number, block in enumerate(source.blocks)
        for text in texts[number]
    ]
    section = Section(source.file, source.headings, tuple(sentences))
    leads = [
        (*range(len(condition)), *(index + len(condition) for index in lead))
        for lead in find_leads(source.blocks, texts)
    ]
    introductions = {index for lead in leads for index in lead}
    passages, covered = [], 0
    for start in range(len(condition), len(sentences)):
        if start < covered and _leans(sentences, start):
            continue
        end = _end(sentences, leads, start)
        while end - start > 1 and sentences[end - 1].introduces:
            end -= 1
        if not introductions.issuperset(range(start, end)):
            passages.append(Passage(section, (*leads[sentences[start].block], *range(start, end))))
            covered = max(end, covered)
    return list({passage.indices: passage for passage in passages}.values())


def _condition(source: manual.Section) -> list[Sentence]:
    """The headings that govern the section, as sentences that lead all its passages.

    A chapter such as "In case of emergency" is too far off to be a condition, unless it forbids.
    """
    found = []
    for depth, written in enumerate(source.headings if source.blocks else ()):
        heading = written.rstrip(" .:：")
        near = depth >= len(source.headings) - 2
        governs = _FORBIDDING.search(heading) or (near and _CONDITION.match(heading))
        if governs and "?" not in heading and spoken_words(heading) <= _LONGEST_CONDITION:
            found.append(Sentence(f"{heading}:", "heading", -1, source.blocks[0].page))
    return found


def _leans(sentences: list[Sentence], index: int) -> bool:
    """Also what follows a supposition: "If the lamp is blue, it is cold. You may drive on."."""
    own, before = sentences[index], sentences[index - 1]
    supposed = own.block == before.block and _SUPPOSES.match(before.text)
    return bool(_LEANS.match(own.text) or (supposed and not _SUPPOSES.match(own.text)))


def _tags(block: manual.Block) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return (
        tuple(tag.name for tag in block.tags if not tag.optional),
        tuple(tag.name for tag in block.tags if tag.optional),
    )


def _closed(text: str) -> str:
    """Entries of lists often lack a full stop, and would run together when spoken."""
    if _CLOSED.search(text[-4:]):
        return text
    return text + ("。" if re.search(f"[{HAN}]", text) else ".")


def _words(sentence: Sentence) -> int:
    return spoken_words(sentence.text)


def _end(sentences: list[Sentence], leads: list[tuple[int, ...]], start: int) -> int:
    """Where the passage that starts at `start` ends."""
    spoken = set(leads[sentences[start].block])
    end, words = start + 1, sum(_words(sentences[index]) for index in (*spoken, start))
    words += FRAME_WORDS * bool(sentences[start].variants or sentences[start].extras)
    while end < len(sentences) and words + _words(sentences[end]) <= MOST_WORDS:
        following, last = sentences[end], sentences[end - 1]
        if following.block != last.block:
            own = set(leads[following.block])
            # Only a number or a label tells a listener that an introduction no longer applies.
            lapses = spoken - own and following.kind not in (Kind.STEP, *NOTICES)
            unheard = any(index < start for index in own - spoken)
            retagged = (last.variants, last.extras) != (following.variants, following.extras)
            if lapses or unheard or retagged or Kind.FACT in (last.kind, following.kind):
                break
            block = [s for s in sentences[end : end + MOST_WORDS] if s.block == following.block]
            unfinished = words + sum(map(_words, block)) > MOST_WORDS
            if words >= _ENOUGH_WORDS and unfinished and following.kind not in LISTED:
                break
            spoken = own if following.kind == Kind.STEP else spoken | own
        end, words = end + 1, words + _words(following)
    return end
