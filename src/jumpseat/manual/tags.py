"""Which variant or option a block applies to, where the manual says so in set words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jumpseat.manual.document import Block, Kind, Section, Tag
from jumpseat.manual.prose import sentences
from jumpseat.manual.table import Fact

_IF_FITTED = (
    r"(?:if|where|when) (?:so )?(?:equipped|fitted|installed|provided|applicable|available)"
    r"|optional(?: equipment| extra)?|option|(?:on |for )?(?:some|selected|certain) (?:models|variants|versions)"
    r"|(?:depending|dependent) on (?:the )?(?:version|model|equipment|variant)|(?:falls|wenn|sofern) vorhanden"
    r"|sonderausstattung|je nach ausstattung|如果?有?配备|若配备|选[装配]"
)
MAY_LACK = re.compile(
    rf"{_IF_FITTED.replace('|option|', '|')}|not (?:available|fitted|included) (?:on|in|to) all"
    "|only (?:on|in) some",
    re.IGNORECASE,
)
_KNOWN = (
    r"(?i:diesel|petrol|gasoline|benziner?|(?:plug-in )?hybrid|(?:non-)?turbo"
    r"|(?:manual|automatic) (?:transmission|gearbox|transaxle)|(?:left|right)-hand drive)"
    r"|CNG|LPG|[PM]?HEV|AMT|CVT|DC[TA]|[AM]/?T|[AFR24]WD|[LR]HD|V[68]|V1[02]"
)
_NAME = r"[A-Z][\w+-]*(?: (?:& )?[A-Z][\w+-]*){0,3}"  # of a trim or a package
_KIND = r"(?i: (?:engine|vehicle|model|version|variant|car)s?)"


def _several(one: str) -> str:
    return rf"(?:{one})(?:(?:, | ?/ ?| and | or | & )(?:{one})){{0,8}}"


_VARIANT = _several(_KNOWN)
_EXTRA = re.compile(
    rf"[(（](?:{_IF_FITTED})[)）]|[-–,] (?:if|where) (?:equipped|fitted)(?=\.?$)", re.I
)
_PACKAGE = re.compile(
    r"\((?i:if equipped with|requires) (?:an? |the )?([^().,]{3,40})\)"
    rf"|(?<!not )\b[Rr]equires (?:an? |the )?({_NAME})(?:(?i: subscription| package| option)|(?<=Connectivity))"
    rf"|^(?:(?:On|For) v|V)ehicles (?:equipped )?with ({_NAME})(?:$|[:,])"
)
_ONLY = re.compile(
    rf"\((?i:(?:only |nur )?(?:for |on |bei |für )?)({_VARIANT}){_KIND}?(?i: only)?\)"
    rf"|^(?:(?i:only )?(?i:for|on|in) )?(?i:(?:vehicles|models) with )?({_VARIANT}){_KIND}?(?i: only)?(?:$|:| [-–] )"
    rf"|^(?i:for|on|in) ({_VARIANT}){_KIND}(?i: only)?,"
    rf"| [-–] ({_VARIANT})$"
    rf"|(?:^|\()({_several(_NAME)}){_KIND} only(?:$|[:)])"
    rf"|\b(?:Applicable (?:only )?(?:to|for)) ({_several(_NAME)}){_KIND}?(?: only)?[.:)]"
)
_IS_VARIANT = re.compile(rf"({_VARIANT}){_KIND}?")
_LEADS = re.compile(r"[:：]$|^(?:For|Only) [^.]{3,30}$|^[^.]{3,30} only$")
_OPENING = 70  # characters, within which a mark is about the subject of a block


def tagged(section: Section) -> Section:
    inherited = [tag for heading in section.headings for tag in _marked(heading)]
    return replace(section, blocks=tuple(_blocks(section.blocks, inherited)))


def _blocks(blocks: Sequence[Block], inherited: list[Tag]) -> Iterator[Block]:
    led: list[Tag] = []  # by a lead-in, such as "Diesel only:"
    first = None  # the block right after the lead-in
    for block in blocks:
        first = first or block
        if block is not first and (block.kind is Kind.TEXT or block.kind != first.kind):
            led = []
        own = _own(block)
        tags = tuple(dict.fromkeys([*inherited, *led, *own]))
        yield Block(block.kind, block.text, block.page, block.depth, tags)
        if block.kind is Kind.TEXT and _LEADS.search(block.text):
            led, first = own, None


def _own(block: Block) -> list[Tag]:
    """A hazard holds whether or not the equipment that it mentions in passing is there."""
    if isinstance(block, Fact) and block.columns:
        if all(names := [_IS_VARIANT.fullmatch(column) for column in block.columns]):
            return [Tag(" or ".join(name[1] for name in names if name), optional=False)]
    if block.kind is Kind.WARNING:
        return []
    subject = sentences(block.text)[0]
    if block.kind is not Kind.FACT:  # in prose, these speak of the situation
        subject = re.sub("if (?:applicable|available)", "", subject)
    tags = list(_marked(subject, _OPENING))
    # Of "4 litres (Petrol), 5 litres (Diesel)", neither limits the whole.
    several = len({name.lower() for name in re.findall(rf"\b(?:{_KNOWN})\b", block.text)}) > 1
    return [tag for tag in tags if tag.optional or not several or " or " in tag.name]


def _marked(text: str, reach: int = 300) -> Iterator[Tag]:
    for pattern in (_EXTRA, _PACKAGE, _ONLY):
        match = pattern.search(text)
        if not match or (match.start() > reach and pattern is not _PACKAGE):
            continue
        # In "the cameras and sensors (if equipped)", only a part is optional.
        if (
            pattern is _ONLY
            or reach > _OPENING
            or not re.search(r",| and | or ", text[: match.start()])
        ):
            name = next(filter(None, match.groups()), "")
            yield Tag(
                re.sub(r", | ?/ ?(?=\w\w)| and ", " or ", name), optional=pattern is not _ONLY
            )
