"""Tagging blocks with the variant or extra that they apply to, from the manual's stock phrases."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace

from jumpseat.manual.cues import looks_like_order
from jumpseat.manual.document import ApplicabilityTag, Block, BlockKind, ManualSection
from jumpseat.manual.table import TableFact
from jumpseat.text.sentences import split_sentences

_IF_FITTED = (
    r"(?:if|where|when) (?:so )?(?:equipped|fitted|installed|provided|applicable|available)"
    r"|optional(?: equipment| extra)?|not (?:available|fitted|included) (?:on|in|to) all \w+"
    r"|(?:only )?(?:on |for |in )?(?:some|selected|certain) (?:models|variants|versions)(?: only)?"
    r"|depending on (?:the )?(?:version|model|equipment|variant)"
    r"|(?:falls|wenn|sofern) vorhanden|sonderausstattung|je nach ausstattung"
    r"|[如若]果?有?配备|选[装配]"
)
IF_EQUIPPED = re.compile(_IF_FITTED, re.IGNORECASE)
_KNOWN_VARIANT = (
    r"(?i:diesel|petrol|gasoline|benziner?|(?:plug-in )?hybrid"
    r"|(?:manual|automatic) (?:transmission|gearbox|transaxle)|(?:left|right)-hand drive)"
    r"|CNG|LPG|[PM]?HEV|AMT|CVT|DC[TA]|[AM]/?T|[AFR24]WD|[LR]HD|V[68]|V1[02]"
)
_FAMILIES = [
    re.compile(names, re.IGNORECASE)
    for names in (
        r"diesel|petrol|gasoline|benzin",
        r"manual|automatic|(?:AMT|CVT|DC[TA]|[AM]/?T)\b",
        r"[AFR24]WD",
        r"(?:left|right)-hand|[LR]HD",
    )
]
_NAME = r"[A-Z][\w+-]{0,20}(?: (?:& )?[A-Z][\w+-]{0,20}){0,3}"  # of a trim or a package
_VARIANT_NOUN = r"(?i: (?:engine|vehicle|model|version|variant|car)s?)"
_OR = r", | ?/ ?(?=\w\w)| and | or "
_VARIANTS = rf"(?:{_KNOWN_VARIANT})(?:(?:{_OR})(?:{_KNOWN_VARIANT})){{0,8}}"
_NAMES = rf"{_NAME}(?:(?:{_OR}){_NAME}){{0,8}}"

_EXTRA = re.compile(
    rf"[(（](?:{_IF_FITTED}|option)[)）]|[-–—,] ?(?:if equipped|if fitted|optional)\.?$", re.I
)
_PACKAGE = re.compile(
    r"\((?i:if equipped with|requires) (?:an? |the )?([^().,]{3,40})\)"
    r"|(?<!not )\b(?:[Rr]equires?|must be equipped with|[Aa]vailable only with) (?:an? |the )?"
    rf"((?i:premium \w+)|{_NAME}(?= (?i:subscription|package|option)))"
    rf"|(?:^|- )(?:(?:On|For) v|V)ehicles (?:equipped )?[Ww]ith:? ({_NAME})(?:$|[:,])"
)
_ONLY = re.compile(
    rf"\((?i:(?:only |nur )?(?:for |on |bei |für )?)({_VARIANTS}){_VARIANT_NOUN}?(?i: only)?\)"
    r"|^(?i:(?:only )?(?:for|on|in) )?(?i:(?:vehicles|models) with )?"
    rf"({_VARIANTS}){_VARIANT_NOUN}?(?i: only)?(?:$|:| [-–] )"
    rf"|^(?i:for|on|in) ({_VARIANTS}){_VARIANT_NOUN}(?i: only)?,"
    rf"| [-–] ({_VARIANTS})$"
    rf"|(?:^|\()(?!For|On|In)({_NAMES}){_VARIANT_NOUN} only(?:$|[:)])"
    rf"|\bApplicable (?:only )?(?:to|for) ({_NAMES}){_VARIANT_NOUN}?(?: only)?[.:)]"
)
_IS_VARIANT = re.compile(rf"({_VARIANTS}){_VARIANT_NOUN}?")
_ANY_VARIANT = re.compile(rf"\b(?:[Nn]on-)?(?:{_KNOWN_VARIANT})\b")
_WHOLE_FEATURE = re.compile(
    r"^\(if equipped\)|not be equipped with this feature|this feature may not be available", re.I
)
_LEAD_IN = re.compile(r"[:：]$|^(?:For|Only) [^.]{3,30}$|^[^.]{3,30} only$")
# Words that speak of the situation, of a step that may be left out, or of a value that varies.
_NOT_A_TAG = {BlockKind.FACT: "depending on", BlockKind.STEP: "optional|if applicable|if available"}
_SUBJECT_CHARACTERS = 70  # a phrase that starts within these is about the subject of its block


def tag_section(section: ManualSection) -> ManualSection:
    """Tags each block from its headings, its lead-in and its own text."""
    outer: list[ApplicabilityTag] = []
    for heading in section.headings[:-1]:
        outer = _narrow(outer, _parse_tags(heading))
    title = "".join(section.headings[-1:])
    inherited = _narrow(outer, _parse_tags(title))
    opening = section.blocks[0]
    if _WHOLE_FEATURE.search(opening.text):
        inherited += _find_own_tags(opening) or [ApplicabilityTag("", optional=True)]
    blocks = list(_tag_blocks(section.blocks, inherited))
    # "Vehicles with X" often heads one remark, and the warnings after it are for everyone.
    end = next((at for at, b in enumerate(blocks) if b.kind is BlockKind.WARNING), len(blocks))
    for at, general in enumerate(_tag_blocks(section.blocks[end:], outer), end):
        if _PACKAGE.match(title) or (_ONLY.match(title) and general.kind is BlockKind.WARNING):
            blocks[at] = general
    return replace(section, blocks=tuple(blocks))


def _narrow(
    outer: Sequence[ApplicabilityTag], inner: Iterable[ApplicabilityTag]
) -> list[ApplicabilityTag]:
    """Adds tags to those that hold so far. One fuel, gearbox or drive replaces another."""
    tags = list(outer)
    for tag in inner:
        rivals = [family for family in _FAMILIES if family.match(tag.name) and not tag.optional]
        tags = [t for t in tags if t.optional or not any(f.match(t.name) for f in rivals)] + [tag]
    return list(dict.fromkeys(tags))


def _tag_blocks(blocks: Sequence[Block], inherited: list[ApplicabilityTag]) -> Iterator[Block]:
    led: list[ApplicabilityTag] = []  # by a lead-in, such as "Diesel only:"
    first = None  # the block right after the lead-in
    for block in blocks:
        first = first or block
        if block is not first and block.depth <= first.depth:
            led = led if block.kind is first.kind is not BlockKind.TEXT else []
        own = _find_own_tags(block)
        tags = _narrow(_narrow(inherited, led), own)
        if block.kind is BlockKind.WARNING:  # whoever meets the hazard has the equipment
            tags = [tag for tag in tags if not tag.optional]
        stated = {tag.name.lower() for tag in block.tags}  # by the format itself, as DITA does
        guessed = (tag for tag in _narrow(tags, block.tags) if tag.name.lower() not in stated)
        plain = {each.name: getattr(block, each.name) for each in fields(Block)}
        yield replace(Block(**plain), tags=(*block.tags, *guessed))
        if block.kind is BlockKind.TEXT and _LEAD_IN.search(block.text):
            led, first = own, None


def _find_own_tags(block: Block) -> list[ApplicabilityTag]:
    columns = (
        [_IS_VARIANT.fullmatch(c) for c in block.columns] if isinstance(block, TableFact) else []
    )
    if columns and all(columns):
        return [ApplicabilityTag(" or ".join(name[1] for name in columns if name), optional=False)]
    if block.kind is BlockKind.WARNING:
        return []  # a hazard holds whether or not the equipment that it mentions is there
    unmarked = _NOT_A_TAG.get(block.kind, "if applicable|if available")
    subject = re.sub(
        unmarked, "", "".join(split_sentences(block.text)[:1])[:300], flags=re.IGNORECASE
    )
    tags = list(_parse_tags(subject, prose=True))
    if looks_like_order(subject.lstrip("0123456789. ")):
        # "Refit the cover (if fitted)" tells everyone what to do, and leaves the test to them.
        tags = [tag for tag in tags if tag.name]
    if not tags and len(block.text) < 200 and (package := _PACKAGE.search(block.text)):
        tags = [ApplicabilityTag(package[2], optional=True)] if package[2] else []
    # Of "4 litres (Petrol), 5 litres (Diesel)", neither limits the whole.
    named = {name.lower() for name in _ANY_VARIANT.findall(block.text)} if tags else set()
    return [tag for tag in tags if tag.optional or named <= {*tag.name.lower().split(" or ")}]


def _parse_tags(text: str, prose: bool = False) -> Iterator[ApplicabilityTag]:
    """Yields a text's tags. In `prose`, a phrase counts only if it covers the whole subject."""
    for pattern in (_EXTRA, _PACKAGE, _ONLY):
        if not (match := pattern.search(text)):
            continue
        late = match.start() > _SUBJECT_CHARACTERS and pattern is not _PACKAGE
        # In "the cameras and sensors (if equipped)", only a part is optional.
        partial = pattern is not _ONLY and re.search(",| and | or ", text[: match.start()])
        if not (prose and (late or partial)):
            name = next(filter(None, match.groups()), "")
            only = pattern is _ONLY
            yield ApplicabilityTag(re.sub(_OR, " or ", name) if only else name, optional=not only)
