"""Compiles a manual's sections into answer units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.bundle.units.blocks import NOTICE_KINDS, SentenceBlock, list_blocks
from jumpseat.bundle.units.indicators import describe_indicator
from jumpseat.bundle.units.lead_ins import find_lead_ins
from jumpseat.bundle.units.procedures import find_procedures, list_warnings
from jumpseat.bundle.units.unit import Unit, UnitKind
from jumpseat.text.length import spoken_words
from jumpseat.text.roles import Role, classify_sentence

_MAX_ANTECEDENTS = 2
_MAX_FOLLOWERS = 3
_MIN_BOILERPLATE_WORDS = 4
_MAX_LISTED = 60  # sentences that a lead-in brings with it
_SUPPOSES = re.compile(r"(?:\w+: )?(?:(?:if|when|wenn|falls)\b|如果)", re.IGNORECASE)

_Place = tuple[str, tuple[str, ...]]  # a file, and a path of headings


def label_section(section: Section) -> Section:
    """Gives each sentence its roles.

    An entry of a list that forbids is a prohibition itself, and each row of a table of lamps is
    an indicator.
    """
    heading = "".join(section.headings[-1:])
    roles = [set(classify_sentence(s.text, s.kind, heading)) for s in section.sentences]

    def with_roles() -> Section:
        rows = zip(section.sentences, roles, strict=True)
        return replace(section, sentences=tuple(replace(s, roles=(*sorted(r),)) for s, r in rows))

    rows = [own for own, s in zip(roles, section.sentences, strict=True) if s.kind == "fact"]
    if sum(Role.INDICATOR in own for own in rows) >= max(2, len(rows) / 3):
        for own in rows:
            own.add(Role.INDICATOR)
    labelled = with_roles()
    blocks = list_blocks(labelled)
    headings = [at for at, sentence in enumerate(section.sentences) if sentence.kind == "heading"]
    for block, lead_ins in zip(blocks, find_lead_ins(blocks), strict=True):
        forbidden = any(labelled.sentences[at].forbids for at in (*headings, *lead_ins))
        if forbidden and block.kind != "step":
            roles[block.indices[0]].discard(Role.STEP)
            roles[block.indices[0]].add(Role.PROHIBITION)
    return with_roles()


def compile_units(sections: Sequence[Section], language: str) -> list[Unit]:
    """Returns the units of labelled sections, in the manual's order."""
    units: list[Unit] = []
    shared = _find_shared_warnings(sections)
    for section in sections:
        blocks = list_blocks(section)
        lead_ins = find_lead_ins(blocks)
        family = shared.get((section.file, section.headings[:-1]), [])
        inherited = [warning for warning in family if warning.section is not section]
        own = [
            *find_procedures(section, blocks, lead_ins, inherited),
            *_compile_sentences(section, blocks, lead_ins, language),
        ]
        units += sorted(own, key=lambda unit: unit.anchor)
    return units


def _find_shared_warnings(sections: Sequence[Section]) -> dict[_Place, list[Passage]]:
    """Returns the warnings that govern all the subsections of a heading.

    Those stand under the heading itself, or close its last subsection, where nothing shows
    whether they belong to that one alone. A chapter's are about everything, and are left out.
    """
    opening: dict[_Place, list[Passage]] = {}
    closing: dict[_Place, list[Passage]] = {}
    for section in sections:
        blocks = list_blocks(section)
        last = max((at for at, b in enumerate(blocks) if b.kind not in NOTICE_KINDS), default=-1)
        for found, path, own in (
            (opening, section.headings, blocks),
            (closing, section.headings[:-1], blocks[last + 1 :]),
        ):
            if len(path) > 1:
                warnings = [block for block in own if block.kind == "warning"]
                found[section.file, path] = list_warnings(section, warnings)
    return {place: opening.get(place, []) + closing.get(place, []) for place in opening | closing}


def _compile_sentences(
    section: Section,
    blocks: Sequence[SentenceBlock],
    lead_ins: Sequence[tuple[int, ...]],
    language: str,
) -> Iterator[Unit]:
    """Yields a fact, a rule or an indicator for each sentence that could answer a question."""
    sentences = section.sentences
    headings = [at for at, sentence in enumerate(sentences) if sentence.kind == "heading"]
    led_by = {at: own for block, own in zip(blocks, lead_ins, strict=True) for at in block.indices}
    listed: dict[int, list[int]] = {}
    for at, own in led_by.items():
        for lead_in in own:
            listed.setdefault(lead_in, []).append(at)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        next_warning = following if following and following.kind == "warning" else None
        governed = next_warning and block.kind != "warning"
        warnings = (Passage(section, next_warning.indices),) if next_warning and governed else ()
        for anchor, sentence in zip(block.indices, block.sentences, strict=True):
            if _is_boilerplate(sentence):
                continue
            kind = _choose_kind(sentence)
            before = _find_antecedents(sentences, anchor)
            context = {*headings, *before, *(i for at in (*before, anchor) for i in led_by[at])}
            after = listed.get(anchor, [])[:_MAX_LISTED] or _find_followers(block, anchor, kind)
            indices = tuple(sorted({*context, anchor, *after}))
            is_lamp = kind is UnitKind.INDICATOR
            indicator = describe_indicator(section, anchor, indices, language) if is_lamp else None
            apart = tuple(warning for warning in warnings if warning.indices[0] not in indices)
            yield Unit(section, indices, kind, anchor, warnings=apart, indicator=indicator)


def _is_boilerplate(sentence: Sentence) -> bool:
    """A few words tell the classifier too little for them to be dropped on its word."""
    telling = spoken_words(sentence.text) >= _MIN_BOILERPLATE_WORDS
    return Role.BOILERPLATE in sentence.roles and telling and not sentence.forbids


def _choose_kind(sentence: Sentence) -> UnitKind:
    if Role.INDICATOR in sentence.roles:
        return UnitKind.INDICATOR
    return UnitKind.RULE if sentence.forbids or Role.LIMIT in sentence.roles else UnitKind.FACT


def _depends_on_previous(sentences: Sequence[Sentence], index: int) -> bool:
    """Whether a sentence refers back to the previous one, or falls under its condition.

    An example of the second: "If the lamp is blue, it is cold. You may drive on."
    """
    sentence, previous = sentences[index], sentences[index - 1]
    if not index or {"heading", "fact"} & {sentence.kind, previous.kind}:
        return False
    supposed = sentence.block == previous.block and _SUPPOSES.match(previous.text)
    return Role.DEPENDENT in sentence.roles or bool(supposed and not _SUPPOSES.match(sentence.text))


def _find_antecedents(sentences: Sequence[Sentence], anchor: int) -> range:
    first = anchor
    while anchor - first < _MAX_ANTECEDENTS and _depends_on_previous(sentences, first):
        first -= 1
    return range(first, anchor)


def _find_followers(block: SentenceBlock, anchor: int, kind: UnitKind) -> list[int]:
    """Returns the sentences after the anchor that depend on it, and a lamp's action."""
    found: list[int] = []
    place = block.indices.index(anchor)
    for at in range(place + 1, min(place + 1 + _MAX_FOLLOWERS, len(block.indices))):
        roles = {*block.sentences[at].roles}
        is_action = kind is UnitKind.INDICATOR and roles & {Role.STEP, Role.PROHIBITION}
        if not (is_action or _depends_on_previous(block.sentences, at)):
            break
        found.append(block.indices[at])
    return found
