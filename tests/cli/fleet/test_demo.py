import re
import signal
import subprocess
import sys
from itertools import takewhile

import pytest
from support.dashboard import Client
from support.programs import hear_interrupts

from jumpseat.cli.fleet.demo import CORRECTION


@pytest.mark.long
def test_the_demo_closes_the_loop_and_leaves_the_dashboard_open(sample_bundle, tmp_path):
    command = [sys.executable, "-m", "jumpseat", "fleet", "demo", "--bundle", sample_bundle]
    command += ["--threads", "1"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, preexec_fn=hear_interrupts
    ) as demo:
        try:
            said = "".join(takewhile(lambda line: "Ctrl+C" not in line, demo.stdout))
            answers = re.findall("→ (.*)", said)
            assert [answer == CORRECTION for answer in answers] == [False, False, True, True]
            client = Client(re.search(r"Dashboard: (\S+)", said)[1])
            client.log_in("admin", re.search(r"password (\w+) \(", said)[1])
            assert client.get("/corrections").texts(".tag") == ["In 2.0", "On 2 of 2 devices"]
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 130
