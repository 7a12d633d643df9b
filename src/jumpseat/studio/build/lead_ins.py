"""Which earlier sentences a block must not be quoted without, such as "Never do any of these:"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.manual import Block, Kind

LISTED = (Kind.STEP, Kind.ITEM, Kind.FACT)
NOTICES = (Kind.WARNING, Kind.NOTE)
_MOST_LEADS = 6  # a run of nothing but introductions would otherwise pile up
_POINTS_AHEAD = re.compile(
    r"\b(?:following|follows|below|these|folgende[mnrs]?|folgt|nachstehende[mnrs]?)\b"
    r"|以下|下列|如下|下述",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Lead:
    sentence: int
    block: Block
    first: Block  # the first block that it introduces


def find_leads(
    blocks: Sequence[Block], sentences: Sequence[Sequence[str]]
) -> list[tuple[int, ...]]:
    """For each block, given its sentences, the numbers of those that lead it, outermost first."""
    found: list[tuple[int, ...]] = []
    stack: list[_Lead] = []
    count = 0
    for block, own, following in zip(blocks, sentences, [*blocks[1:], None], strict=True):
        intro = _introduction(block, own, following) if following else None
        while stack and _has_ended(stack, block, introduces=intro is not None):
            stack.pop()
        found.append(tuple(lead.sentence for lead in stack if _applies(lead, block)))
        if following and intro is not None:
            stack[_MOST_LEADS - 1 :] = [_Lead(count + intro, block, following)]
        count += len(own)
    return found


def _introduction(block: Block, sentences: Sequence[str], following: Block) -> int | None:
    """Which of a block's last two sentences introduces what follows, if either does."""
    last = len(sentences) - 1
    if sentences[last].endswith((":", "：")):
        return last
    if following.kind not in LISTED or (following.kind, following.depth) == (
        block.kind,
        block.depth,
    ):
        return None
    for index in range(last, max(last - 2, -1), -1):
        if _POINTS_AHEAD.search(sentences[index]) or ": (" in sentences[index]:
            return index
    return None


def _has_ended(stack: list[_Lead], block: Block, introduces: bool) -> bool:
    lead = stack[-1]
    if block is lead.first or block.depth > lead.block.depth:
        return False
    if block.depth < lead.first.depth or Kind.TEXT in (block.kind, lead.first.kind):
        return True
    # From here on, the reader saw no nesting, and only the kinds of the blocks can tell.
    if block.kind in NOTICES:  # one may stand in the middle of a list
        return False
    if block.kind == lead.first.kind:
        return introduces and block.kind == lead.block.kind
    return block.kind in (lead.block.kind, *(outer.first.kind for outer in stack[:-1]))


def _applies(lead: _Lead, block: Block) -> bool:
    """A notice in the middle of a list speaks for itself, unless the list is one of notices."""
    return block.kind not in NOTICES or block.kind == lead.first.kind
