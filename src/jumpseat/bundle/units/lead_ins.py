"""Finds each block's lead-ins: the earlier sentences that it must not be quoted without.

"Never do any of these:" leads a list, and "The following applies to diesel engines." leads the
paragraphs after it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.units.blocks import LIST_KINDS, NOTICE_KINDS, SentenceBlock
from jumpseat.text.roles import Role

_MAX_LEAD_INS = 6  # a run of nothing but introductions would otherwise pile up
_POINTS_AHEAD = re.compile(
    r"\b(?:following|follows|below|these|folgende[mnrs]?|folgt|nachstehende[mnrs]?)\b"
    r"|以下|下列|如下|下述",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _LeadIn:
    """A sentence that introduces the blocks after it."""

    sentence: int
    block: SentenceBlock
    first: SentenceBlock  # the first block that it introduces
    is_condition: bool  # a paragraph of its own, which holds until the next one like it


def find_lead_ins(blocks: Sequence[SentenceBlock]) -> list[tuple[int, ...]]:
    """Returns the sentences that lead each block, outermost first."""
    found: list[tuple[int, ...]] = []
    stack: list[_LeadIn] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        lead_in = _find_lead_in(block, following) if following else None
        while stack and _has_ended(stack, block, lead_in):
            stack.pop()
        found.append(tuple(outer.sentence for outer in stack if _applies(outer, block)))
        if lead_in:
            stack[_MAX_LEAD_INS - 1 :] = [lead_in]
    return found


def _find_lead_in(block: SentenceBlock, following: SentenceBlock) -> _LeadIn | None:
    """Returns whichever of a block's last two sentences introduces the next block, if any."""
    last = block.sentences[-1]
    if last.introduces or Role.CONDITION in last.roles:
        alone = len(block.sentences) == 1 and block.kind == "text" and not last.introduces
        return _LeadIn(block.indices[-1], block, following, alone and following.kind == "text")
    same_list = (following.kind, following.depth) == (block.kind, block.depth)
    if following.kind not in LIST_KINDS or same_list:
        return None
    for index, sentence in list(zip(block.indices, block.sentences, strict=True))[:-3:-1]:
        if _POINTS_AHEAD.search(sentence.text) or ": (" in sentence.text:
            return _LeadIn(index, block, following, False)
    return None


def _has_ended(stack: list[_LeadIn], block: SentenceBlock, own: _LeadIn | None) -> bool:
    """Whether the innermost lead-in has stopped applying by this block, which may be one itself."""
    lead_in = stack[-1]
    if block is lead_in.first or block.depth > lead_in.block.depth:
        return False
    if lead_in.is_condition:
        return bool(own and own.is_condition)
    if block.depth < lead_in.first.depth or "text" in (block.kind, lead_in.first.kind):
        return True
    # From here on, the reader saw no nesting, and only the kinds of the blocks can tell.
    if block.kind in NOTICE_KINDS:  # one may stand in the middle of a list
        return False
    if block.kind == lead_in.first.kind:
        return bool(own) and block.kind == lead_in.block.kind
    return block.kind in (lead_in.block.kind, *(outer.first.kind for outer in stack[:-1]))


def _applies(lead_in: _LeadIn, block: SentenceBlock) -> bool:
    """A notice in the middle of a list needs no lead-in, unless the list is made of notices."""
    return block.kind not in NOTICE_KINDS or block.kind == lead_in.first.kind
