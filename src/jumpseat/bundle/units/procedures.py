"""Finds a section's procedures: numbered lists, bulleted ones, and plain orders in a row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.bundle.units.blocks import NOTICE_KINDS, SentenceBlock
from jumpseat.bundle.units.unit import Unit, UnitKind
from jumpseat.text.roles import Role

_MAX_GAP = 2  # paragraphs with no order in them, between two plain steps
_STEP_NUMBER = re.compile(r"\d+(?=\. )")
_PURPOSE = re.compile(r"(?:To|In order to|Um|Zum|So)\b|要|如需")
_PRECONDITION_ROLES = {Role.STEP, Role.PROHIBITION, Role.LIMIT, Role.CONDITION}


@dataclass
class _Run:
    """The blocks of one procedure, by their places in the section."""

    steps: list[int] = field(default_factory=list)
    number: int = 0  # of the latest numbered step
    depth: int = 0


def find_procedures(
    section: Section,
    blocks: Sequence[SentenceBlock],
    lead_ins: Sequence[tuple[int, ...]],
    inherited: Sequence[Passage],
) -> Iterator[Unit]:
    """Yields the procedures. `inherited` are warnings that it shares with its neighbours."""
    runs = [run for run in _find_runs(blocks) if len(_split_steps(blocks, run.steps)) > 1]
    for number, run in enumerate(runs):
        first, last = run.steps[0], run.steps[-1]
        start = runs[number - 1].steps[-1] + 1 if number else 0
        end = runs[number + 1].steps[0] if number + 1 < len(runs) else len(blocks)
        steps = _split_steps(blocks, run.steps)
        told = {index for step in steps for index in step}
        before = {*lead_ins[first], *_find_preconditions(blocks[start:first])}
        before |= {
            at for at, sentence in enumerate(section.sentences) if sentence.kind == "heading"
        }
        # A notice that stands before every procedure, or after every one, governs them all.
        around = {*range(runs[0].steps[0]), *range(start, first), *range(last + 1, end)}
        around |= set(range(runs[-1].steps[-1] + 1, len(blocks)))
        warnings = list_warnings(section, [blocks[at] for at in sorted(around)], said=before | told)
        indices = (*sorted(before), *(index for step in steps for index in step))
        yield Unit(
            section, indices, UnitKind.PROCEDURE, steps[0][0], steps, (*warnings, *inherited)
        )


def list_warnings(
    section: Section, blocks: Sequence[SentenceBlock], said: set[int] | None = None
) -> list[Passage]:
    """Returns the warning notices, and the other blocks that forbid something.

    A list stays with the notice that introduces it. `said` are sentences that are heard anyway.
    """
    found: list[tuple[int, ...]] = []
    for previous, block in zip([None, *blocks], blocks, strict=False):
        indices = tuple(index for index in block.indices if index not in (said or ()))
        goes_on = (
            previous and found and found[-1][-1] == previous.indices[-1] == block.indices[0] - 1
        )
        listed = goes_on and any(section.sentences[index].introduces for index in found[-1])
        if listed and (block.kind != "text" or section.sentences[found[-1][-1]].introduces):
            found[-1] += indices
        elif block.kind == "warning" or any(section.sentences[at].forbids for at in indices):
            found += [indices] if indices else []
    return [Passage(section, indices) for indices in found]


def _find_runs(blocks: Sequence[SentenceBlock]) -> list[_Run]:
    orders, runs, gap = _mark_orders(blocks), [_Run()], 0
    for at, block in enumerate(blocks):
        run = runs[-1]
        if block.kind in NOTICE_KINDS or (run.steps and run.number and block.depth > run.depth):
            continue
        number = _read_number(block)
        if not (number or orders[at]):
            gap += block.kind == "text" and not _restricts(block)
            if _starts_another_task(block, run) or (gap > _MAX_GAP and not run.number):
                runs.append(_Run())
            continue
        if run.number and not number and _next_number(blocks[at:]) == run.number + 1:
            continue  # a remark between two numbered steps
        restarts = run.number and number <= run.number
        if restarts or (not number and _starts_another_task(block, run)):
            runs.append(run := _Run())
        if number or not _states_purpose(block):
            run.steps.append(at)
        run.number, run.depth, gap = number, block.depth, 0
    return [run for run in runs if run.steps]


def _mark_orders(blocks: Sequence[SentenceBlock]) -> list[bool]:
    """Whether each block is a step. Every entry of a list is, if half of them give an order."""
    orders = [block.kind in ("text", "item") and block.has(Role.STEP) for block in blocks]
    places = (at for at, block in enumerate(blocks) if block.kind not in NOTICE_KINDS)
    for is_list, run in groupby(places, lambda at: blocks[at].kind == "item"):
        entries = list(run)
        is_procedure = 2 * sum(orders[at] for at in entries) >= len(entries)
        for at in entries if is_list else ():
            orders[at] = is_procedure
    return orders


def _restricts(block: SentenceBlock) -> bool:
    """Whether a paragraph that gives no order forbids something, or sets a limit."""
    return not block.has(Role.STEP) and (block.has(Role.PROHIBITION) or block.has(Role.LIMIT))


def _read_number(block: SentenceBlock) -> int:
    found = block.kind == "step" and _STEP_NUMBER.match(block.sentences[0].text)
    return int(found[0][:9]) if found else 0


def _next_number(blocks: Sequence[SentenceBlock]) -> int:
    return next(filter(None, map(_read_number, blocks)), 0)


def _states_purpose(block: SentenceBlock) -> bool:
    return block.sentences[-1].introduces and bool(_PURPOSE.match(block.sentences[-1].text))


def _starts_another_task(block: SentenceBlock, run: _Run) -> bool:
    """ "To fold the seat:" does, and so does a paragraph that opens with "To fold the seat, "."""
    names_task = block.kind == "text" and _PURPOSE.match(block.sentences[0].text)
    return bool(run.steps and not run.number and (names_task or _states_purpose(block)))


def _split_steps(blocks: Sequence[SentenceBlock], places: list[int]) -> tuple[tuple[int, ...], ...]:
    """Gives each step whatever stands between it and the next, and the last one its
    sub-items and the limits that follow it.

    A single paragraph is a procedure too, if several of its sentences give orders.
    """
    end = places[-1] + 1
    while end < len(blocks) and blocks[end].depth > blocks[places[-1]].depth:
        end += 1
    while (
        end < len(blocks) and _restricts(blocks[end]) and blocks[end].kind == blocks[end - 1].kind
    ):
        end += 1
    if len(places) > 1:
        starts = [places[0], *(at - _is_led_in(blocks, at, places) for at in places[1:])]
        spans = zip(starts, [*starts[1:], end], strict=True)
        return tuple(tuple(i for block in blocks[a:b] for i in block.indices) for a, b in spans)
    steps: list[tuple[int, ...]] = []
    block = blocks[places[0]]
    for index, sentence in zip(block.indices, block.sentences, strict=True):
        if Role.STEP in sentence.roles and not _is_alternative(sentence):
            steps.append((index,))
        elif steps:
            steps[-1] += (index,)
    return tuple(steps) if len(steps) > 2 else ()


def _is_led_in(blocks: Sequence[SentenceBlock], at: int, places: list[int]) -> bool:
    """Whether a branch's lead-in, such as "On the diesel:", stands before an unnumbered step."""
    above = blocks[at - 1]
    is_lead_in = at - 1 not in places and above.kind == "text" and len(above.indices) == 1
    return is_lead_in and above.sentences[0].introduces and not _read_number(blocks[at])


def _is_alternative(sentence: Sentence) -> bool:
    return bool(_PURPOSE.match(sentence.text))


def _find_preconditions(blocks: Sequence[SentenceBlock]) -> Iterator[int]:
    """Yields the sentences just above a procedure that say what must hold, or be done, first."""
    paragraphs = [block for block in blocks if block.kind in ("text", "item")]
    for block in paragraphs[-_MAX_GAP:]:
        for index, sentence in zip(block.indices, block.sentences, strict=True):
            useless = Role.BOILERPLATE in sentence.roles or Role.DEPENDENT in sentence.roles
            if _PRECONDITION_ROLES.intersection(sentence.roles) and not useless:
                yield index
