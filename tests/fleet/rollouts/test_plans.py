import numpy as np
import pytest

from jumpseat.errors import JumpseatError
from jumpseat.fleet.rollouts import plans
from jumpseat.fleet.rollouts.plans import is_clearly_worse


@pytest.mark.parametrize("stages", [[], [50], [10, 10, 100], [0, 100], [float("nan"), 100]])
def test_stages_must_rise_to_100(stages):
    with pytest.raises(JumpseatError, match="rise to 100"):
        plans.RolloutPlan(stages=stages).check()


def test_devices_that_run_the_release_already_are_not_its_canaries():
    running = {f"car{n}": "1" if n else "2" for n in range(100)}
    assert [
        name for name, stage in plans.assign_stages(running, "1", [1, 100]).items() if not stage
    ] == ["car0"]


@pytest.mark.parametrize(
    ("counts", "worse"),
    [
        ((20, 10, 20, 0), True),
        ((2000, 300, 2000, 200), True),
        ((19, 19, 1000, 0), False),
        ((20, 3, 10_000, 10), False),
        ((10**6, 110_000, 10**6, 100_000), False),
        ((50, 50, 50, 50), False),
    ],
)
def test_what_is_clearly_worse(counts, worse):
    assert is_clearly_worse(*counts) == worse


def test_an_equal_release_seldom_halts_and_one_twice_as_bad_does():
    chance = np.random.default_rng(0)

    def halts(share):
        old, flags = chance.binomial(2000, 0.15), np.cumsum(chance.random(1000) < share).tolist()
        return any(is_clearly_worse(n, flagged, 2000, old) for n, flagged in enumerate(flags, 1))

    assert sum(halts(0.15) for _ in range(300)) <= 6
    assert all(halts(0.3) for _ in range(300))
