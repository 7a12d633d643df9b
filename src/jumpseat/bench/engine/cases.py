"""What is timed, and how our own engine runs it."""

import time
from dataclasses import dataclass

from jumpseat.engine.model import Model
from jumpseat.engine.session import feed_together


@dataclass(frozen=True)
class Cell:
    """As in llama-bench: one batch of `prompt` tokens, or `generated` ones after `depth`."""

    prompt: int = 0
    generated: int = 0
    depth: int = 0


CELLS = {
    "prefill_512": Cell(prompt=512),
    "prefill_32": Cell(prompt=32),
    "check_4": Cell(prompt=4),
    "decode": Cell(generated=32),
    "decode_at_512": Cell(generated=32, depth=512),
}


def tokens_per_second(model: Model, cell: Cell) -> float:
    count = cell.prompt + cell.generated
    session = model.session(cell.depth + count)
    ids = [index * 7919 % model.vocabulary for index in range(cell.depth + count)]
    session.feed(ids[: cell.depth or min(cell.prompt, 32) or 1])  # the depth, or a warm-up
    session.rewind(cell.depth)
    start = time.perf_counter()
    if cell.prompt:
        # Checking a draft needs the logits of every token, where a peer gives only the last's.
        feed_together([session], [ids], [count if cell == CELLS["check_4"] else 1])
    for token in ids[cell.depth : cell.depth + cell.generated]:
        session.feed([token])
    return count / (time.perf_counter() - start)
