"""Finds lead-ins: sentences that introduce later blocks, such as "Never do any of these:".

A block must not be quoted without its lead-ins, because they can reverse its meaning.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.manual import Block, BlockKind

LIST_KINDS = (BlockKind.STEP, BlockKind.ITEM, BlockKind.FACT)
NOTICE_KINDS = (BlockKind.WARNING, BlockKind.NOTE)
_MAX_LEAD_INS = 6  # a run of nothing but introductions would otherwise pile up
_FORWARD_REFERENCE = re.compile(
    r"\b(?:following|follows|below|these|folgende[mnrs]?|folgt|nachstehende[mnrs]?)\b"
    r"|以下|下列|如下|下述",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _LeadIn:
    """An introducing sentence, by its index in the section, and the block that it is in."""

    sentence: int
    block: Block
    first: Block  # the first block that it introduces


def find_lead_ins(
    blocks: Sequence[Block], sentences: Sequence[Sequence[str]]
) -> list[tuple[int, ...]]:
    """Returns, for each block, the indices of its lead-in sentences, outermost first.

    `sentences` holds each block's sentences. Indices run through the whole section.
    """
    found: list[tuple[int, ...]] = []
    stack: list[_LeadIn] = []
    count = 0
    for block, block_sentences, following in zip(
        blocks, sentences, [*blocks[1:], None], strict=True
    ):
        intro = _find_introduction(block, block_sentences, following) if following else None
        while stack and _has_ended(stack, block, introduces=intro is not None):
            stack.pop()
        found.append(tuple(lead_in.sentence for lead_in in stack if _applies(lead_in, block)))
        if following and intro is not None:
            stack[_MAX_LEAD_INS - 1 :] = [_LeadIn(count + intro, block, following)]
        count += len(block_sentences)
    return found


def _find_introduction(block: Block, sentences: Sequence[str], following: Block) -> int | None:
    """Returns which of a block's last two sentences introduces the next block, if either does."""
    last = len(sentences) - 1
    if sentences[last].endswith((":", "：")):
        return last
    if following.kind not in LIST_KINDS or (following.kind, following.depth) == (
        block.kind,
        block.depth,
    ):
        return None
    for index in range(last, max(last - 2, -1), -1):
        if _FORWARD_REFERENCE.search(sentences[index]) or ": (" in sentences[index]:
            return index
    return None


def _has_ended(stack: list[_LeadIn], block: Block, introduces: bool) -> bool:
    """Whether the innermost lead-in's scope ends before `block`."""
    lead_in = stack[-1]
    if block is lead_in.first or block.depth > lead_in.block.depth:
        return False
    if block.depth < lead_in.first.depth or BlockKind.TEXT in (block.kind, lead_in.first.kind):
        return True
    # The manual's reader found no nesting here, so only the kinds of the blocks can decide.
    if block.kind in NOTICE_KINDS:  # a warning or note may interrupt a list
        return False
    if block.kind == lead_in.first.kind:
        return introduces and block.kind == lead_in.block.kind
    return block.kind in (lead_in.block.kind, *(outer.first.kind for outer in stack[:-1]))


def _applies(lead_in: _LeadIn, block: Block) -> bool:
    """Whether a lead-in governs a block. It governs a warning or note only in a list of those."""
    return block.kind not in NOTICE_KINDS or block.kind == lead_in.first.kind
