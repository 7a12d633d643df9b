"""The benchmark's cases, and how they are timed on our own engine."""

import time
from dataclasses import dataclass

from jumpseat.engine.model import Model
from jumpseat.engine.session import feed_together


@dataclass(frozen=True)
class BenchCase:
    """One workload, as in llama-bench: a prefill of `prompt` tokens in one batch, or the decoding
    of `generated` tokens after `depth` tokens of context."""

    prompt: int = 0
    generated: int = 0
    depth: int = 0


CASES = {
    "prefill_512": BenchCase(prompt=512),
    "prefill_32": BenchCase(prompt=32),
    "check_4": BenchCase(prompt=4),
    "decode": BenchCase(generated=32),
    "decode_at_512": BenchCase(generated=32, depth=512),
}


def time_case(model: Model, case: BenchCase) -> float:
    """Returns the tokens per second of one run."""
    count = case.prompt + case.generated
    session = model.session(case.depth + count)
    ids = [index * 7919 % model.vocab_size for index in range(case.depth + count)]
    session.feed(ids[: case.depth or min(case.prompt, 32) or 1])  # the depth, or a warm-up
    session.rewind(case.depth)
    start = time.perf_counter()
    if case.prompt:
        # Verifying a draft needs every token's logits, while a peer computes only the last's.
        feed_together([session], [ids], [count if case == CASES["check_4"] else 1])
    for token in ids[case.depth : case.depth + case.generated]:
        session.feed([token])
    return count / (time.perf_counter() - start)
