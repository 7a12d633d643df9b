import re
import ssl
import subprocess

import pytest
import urllib3
from support.dashboard import Board, Client
from support.fleet import Rig, update
from support.programs import command, jumpseat

from jumpseat.device.folder import Device
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import ENROLMENT, ENROLMENT_FILE, SERVER_NAME

pytestmark = pytest.mark.slow


def test_https_needs_no_set_up_and_trusts_only_its_own_fleet(tmp_path):
    with Rig(tmp_path / "a", tls=True) as rig, Rig(tmp_path / "b", tls=True) as other:
        car = rig.enroll()
        rig.ship("1")
        assert rig.url.startswith("https://")
        assert update(car).status == "SUCCEEDED"
        context = ssl.create_default_context(cafile=car.folder / "authority.pem")
        context.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
        pool = urllib3.PoolManager(ssl_context=context, server_hostname=SERVER_NAME)
        assert pool.request("GET", f"{rig.url}/v1/status").status == 401
        ENROLMENT.write(car.folder / ENROLMENT_FILE, vars(car.enrolment) | {"url": other.url})
        with pytest.raises(JumpseatError, match="certificate verify failed"):
            update(Device(car.folder))


def test_with_the_fleets_own_certificate_people_come_in_by_loopback(tmp_path):
    with Board(tmp_path, tls=True) as board:
        assert board.url.startswith("https://")
        assert board.server.dashboard_url.startswith("http://127.0.0.1:")
        assert "No answers yet" in board.client().get("/")
        assert board.client().get("/v1/status").status == 404


def test_the_server_prints_the_first_login_and_a_command_adds_another(tmp_path):
    serving = command("fleet", "serve", tmp_path, "--port", 0)
    with subprocess.Popen(serving, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(server.stderr.readline() for _ in range(3))
            url, password = re.search(r"Dashboard: (\S+).*password (\S+)", said, re.S).groups()
            assert Client(url).log_in("admin", password).status == 303
            password = jumpseat("fleet", "user", tmp_path, "bo").stdout.strip()
            assert Client(url).log_in("bo", password).status == 303
        finally:
            server.kill()
