import pytest
from support.quantizing import quantized

from jumpseat import JumpseatError
from jumpseat.quantize.work import open_work_folder


def test_two_jobs_do_not_share_a_target(full, target):
    with open_work_folder(target, "other"), pytest.raises(JumpseatError, match="Another run"):
        quantized(full, target)


def test_a_failure_can_keep_what_was_done(target):
    with pytest.raises(JumpseatError), open_work_folder(target, "job", keeps=True) as work:
        work.save("part", {"number": 7})
        raise JumpseatError
    with open_work_folder(target, "job") as work:
        assert work.read("part", "number") == 7
