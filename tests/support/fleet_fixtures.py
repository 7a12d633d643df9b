"""Fixtures for the tests of devices and fleets."""

import os

import pytest

from support.fleet import Rig, update


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def proxy(rig):
    return rig.proxy()


@pytest.fixture
def car(rig, proxy):
    """It runs release 1, and reaches the fleet through the proxy."""
    car = rig.enroll(url=proxy.url)
    rig.ship("1")
    update(car)
    proxy.bytes, proxy.paths = 0, []
    return car


@pytest.fixture
def dummy_aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
