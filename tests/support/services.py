"""Real Mosquitto, PostgreSQL and SeaweedFS, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.fleet import wait_for
from support.programs import program


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in held]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, ready, kill=False, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command)], **quiet, **options) as process:
        try:
            wait_for(lambda: process.poll() is not None or ready(), command[0])
            assert process.poll() is None, f"{command[0]} ended"
            yield process
        finally:
            process.kill() if kill else process.terminate()


def mosquitto(configuration, port):
    found = shutil.which("mosquitto", path="/usr/sbin") or program("mosquitto")
    return running([found, "-c", configuration], lambda: listens(port))


@contextmanager
def postgresql():
    import psycopg

    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb:
        pytest.skip("needs the program initdb, of PostgreSQL")
    (port,) = free_ports(1)
    url = f"postgresql://fleet@127.0.0.1:{port}/postgres"

    def ready():
        try:
            psycopg.connect(url).close()
        except psycopg.OperationalError:
            return False
        return True

    with tempfile.TemporaryDirectory() as folder:  # pytest's folders are closed to other users
        options = {"cwd": folder}
        if os.getuid() == 0:  # PostgreSQL does not run as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        setting_up = [initdb, "-D", folder, "-U", "fleet", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(setting_up, check=True, capture_output=True, **options)
        server = Path(initdb).resolve().with_name("postgres")
        command = [server, "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running(command, ready, **options):
            yield url


@contextmanager
def seaweedfs(folder):
    """Yields the address of an S3 server that takes the keys dummy and dummy."""
    keys = [{"accessKey": "dummy", "secretKey": "dummy"}]
    user = {"name": "fleet", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    folder.mkdir()
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    names = [
        f"{part}.port{end}" for part in ("s3", "master", "volume", "filer") for end in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = (
        "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none "
        "-master.volumeSizeLimitMB=64 -volume.max=30 -s3 -s3.port.iceberg=0 -s3.config=s3.json"
    )
    command = [program("weed"), *flags.split(), *(f"-{name}={n}" for name, n in ports.items())]
    with running(command, lambda: listens(ports["s3.port"]), kill=True, cwd=folder):
        yield f"http://127.0.0.1:{ports['s3.port']}"
