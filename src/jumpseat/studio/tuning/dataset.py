"""Makes the lines of a pairs file from what a writer writes: for every unit, or for a sample."""

import logging
import random
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.guide.generation.candidates import make_candidates
from jumpseat.guide.generation.rewording import may_reword
from jumpseat.guide.generation.verifier import find_fault
from jumpseat.manual.source import MAX_TEXT_BYTES
from jumpseat.progress import Progress
from jumpseat.quantize.work import WorkFolder
from jumpseat.studio.spreadsheets.records import MAX_ROWS, normalize_text
from jumpseat.studio.teaching.batches import Batch, QuestionWriter, plan_batches, write_batches
from jumpseat.studio.teaching.prompt import estimate_tokens
from jumpseat.studio.teaching.support import MIN_SUPPORT, YES_OR_NO, score_support
from jumpseat.studio.tuning import augmentation
from jumpseat.studio.tuning.examples import LIKELY, Example, assign_splits, make_example
from jumpseat.text.length import spoken_words

log = logging.getLogger(__name__)

_WORDINGS = 4  # for each unit of a manual that is covered
_LINE_BYTES = 250  # of a line's question, names and labels
_WRITTEN_SHARE = 0.55  # of a sample; the others are derived, in three kinds
_MAX_TRIES = 6  # for each written example that is wanted
_MIN_SENTENCES = 30
_TABLE_EVERY = 5  # every fifth sentence is a table row, if the manual has any
_SENTENCE_WORDS = range(8, 45)  # of a sentence that is worth training on
_QUESTION_WORDS = range(3, 25)
_MIN_RERANK_LOGIT = -4.0  # well below "none of these", which the reranker is trained to put at 0
_STATEMENT = re.compile(r"(?!.*\b(?:i|my|me)\b).*\.", re.IGNORECASE)  # but not "My key is stuck."


@dataclass(frozen=True)
class WritingPlan:
    """What a writer will be asked about a manual's units."""

    units: Sequence[Unit]
    writer: QuestionWriter
    batches: list[Batch]
    needed: int  # how many of the batches suffice, if all that is written passes the checks
    wordings: int
    seed: int
    concurrency: int

    def describe_cost(self) -> str:
        """Counts only what no earlier run has written."""
        asked = [[*batch.missing.values()] for batch in self.batches[: self.needed]]
        costs = [estimate_tokens(units, self.wordings) for units in asked if units]
        sent, received = (round(sum(cost[side] for cost in costs), -2) for side in (0, 1))
        text = (
            f"To write: {sum(map(len, asked)):,} units in {len(costs):,} requests, which cost "
            f"about {sent:,} input tokens and {received:,} output tokens."
        )
        if self.needed < len(self.batches):
            text += f" Replacing dropped examples can make that up to {_MAX_TRIES} times as much."
        return text

    def write(self) -> closing[Generator[Batch, None, None]]:
        return closing(write_batches(self.batches, self.writer, self.concurrency))


def plan_writing(
    units: Sequence[Unit],
    writer: QuestionWriter,
    count: int | None,
    seed: int,
    concurrency: int,
    work: WorkFolder,
) -> WritingPlan:
    """Plans for `count` training examples, or with None, for every unit."""
    if count is None:
        chosen, wordings, wanted = units, _count_wordings(units), len(units)
    else:
        wordings, wanted = 1, round(_WRITTEN_SHARE * count)
        chosen = list(_sample_units(units, _MAX_TRIES * wanted, random.Random(seed)))
    batches = plan_batches(chosen, writer, wordings, seed, work)
    needed = -(-wanted // writer.batch_size)
    return WritingPlan(units, writer, batches, needed, wordings, seed, concurrency)


def _count_wordings(units: Sequence[Unit]) -> int:
    """A very large manual gets fewer, so that its file can be read again."""
    lines = (make_example("", unit.sentence.text, unit, LIKELY) for unit in units)
    size = sum(len("".join(vars(line).values()).encode()) + _LINE_BYTES for line in lines)
    if not (wordings := min(_WORDINGS, MAX_ROWS // len(units), MAX_TEXT_BYTES // size)):
        raise JumpseatError(
            f"Questions for {len(units):,} units would not fit a pairs file, which holds "
            f"{MAX_ROWS:,} lines and {MAX_TEXT_BYTES // 10**6} MB. Use --examples."
        )
    return wordings


def cover_manual(plan: WritingPlan, language: str, progress: Progress) -> list[Example]:
    """Returns every unit's likely questions, in the manual's order.

    The reranker has no say: the questions that it cannot place are those that teach the most.
    """
    found: list[Example] = []
    done = replaced = 0
    with plan.write() as batches:
        for batch in batches:
            for unit, written in zip(batch.units, batch.written, strict=True):
                if written:
                    answer = YES_OR_NO.sub("", written.answer)
                    if score_support(answer, unit, language=language) < MIN_SUPPORT:
                        answer, replaced = unit.quote, replaced + 1
                    line = make_example("", _capitalize(answer), unit, LIKELY)
                    line = replace(line, evidence=_choose_evidence(unit))
                    distinct = {normalize_text(text): text for text in written.questions}
                    found += [replace(line, question=text) for text in distinct.values()]
            progress(done := done + len(batch.units), len(plan.units))
    if replaced:
        log.warning("%d answers strayed from the manual, whose own words replace them.", replaced)
    return assign_splits(found, plan.units)


def _choose_evidence(unit: Unit) -> str:
    """A procedure that opens with the same step as another of its section goes by its lead-in."""
    sentences = unit.section.sentences
    if unit.steps and sum(each.text == unit.sentence.text for each in sentences) > 1:
        lead_ins = [sentences[at] for at in unit.context if sentences[at].kind != "heading"]
        return lead_ins[-1].text if lead_ins else unit.sentence.text
    return unit.sentence.text


def sample_manual(
    plan: WritingPlan,
    count: int,
    rerank: Callable[[str, str], float],
    progress: Progress,
    must_stop: Callable[[], bool] = lambda: False,
) -> list[Example]:
    """Returns up to `count` training examples, some written and the rest derived by rules."""
    rng, wanted = random.Random(plan.seed), round(_WRITTEN_SHARE * count)
    passed: dict[str, Example] = {}
    with plan.write() as batches:
        for batch in batches:
            for unit, written in zip(batch.units, batch.written, strict=True):
                one = written and _to_valid_example(unit, written.questions[0], written.answer)
                if one and rerank(one.question, unit.search_text) >= _MIN_RERANK_LOGIT:
                    passed.setdefault(normalize_text(one.question), one)
            progress(min(len(passed), wanted), wanted)
            if len(passed) >= wanted or must_stop():
                break
    own = list(passed.values())[:wanted]
    derived_count = (count - wanted) * len(own) // max(1, wanted)
    found = list(own)
    for left, make in zip(
        (3, 2, 1),
        (
            augmentation.make_leading_questions,
            augmentation.make_refusals,
            augmentation.add_distractors,
        ),
        strict=True,
    ):
        made = list(make(plan.units, own, rng))
        found += rng.sample(made, min(len(made), (len(own) + derived_count - len(found)) // left))
    return assign_splits(found, plan.units)


def _sample_units(units: Sequence[Unit], count: int, rng: random.Random) -> Iterator[Unit]:
    """Yields units that the guide may reword. Table rows and prose repeat only once used up."""
    eligible = [
        unit
        for unit in units
        if may_reword(unit) and spoken_words(unit.sentence.text) in _SENTENCE_WORDS
    ]
    # A sentence with only one candidate wording would teach the model to copy.
    rewordable = [u for u in eligible if _is_table(u) or len(make_candidates(u.sentence.text)) > 1]
    eligible = rewordable if len(rewordable) >= _MIN_SENTENCES else eligible
    kinds = [[unit for unit in eligible if _is_table(unit) == table] for table in (False, True)]
    queues: list[list[Unit]] = [[], []]
    for number in range(count if eligible else 0):
        table = not kinds[False] or (bool(kinds[True]) and number % _TABLE_EVERY == 0)
        queues[table] = queues[table] or rng.sample(kinds[table], len(kinds[table]))
        yield queues[table].pop()


def _is_table(unit: Unit) -> bool:
    return unit.sentence.kind == "fact"


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def _to_valid_example(unit: Unit, question: str, answer: str) -> Example | None:
    """Makes an example of a written pair, or None if its question or answer fails the checks."""
    answer = YES_OR_NO.sub("", answer)
    if len(question.split()) not in _QUESTION_WORDS or not answer or "the manual" in question:
        return None
    if _STATEMENT.fullmatch(question) or find_fault(answer, unit.sentence.text):
        return None
    return make_example(
        question, _capitalize(answer), unit, "table" if _is_table(unit) else "answer"
    )
