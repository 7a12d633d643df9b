"""Fixtures for the tests of AWS. Every call goes to loopback, with dummy keys."""

import pytest

from support.fleet import Rig


@pytest.fixture
def aws(dummy_aws, monkeypatch):
    from support.aws import Aws

    with Aws() as aws:
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
        yield aws


@pytest.fixture
def broker(aws, tmp_path, monkeypatch):
    """Devices trust it as they would a public authority."""
    from jumpseat.fleet.auth.certificates import CertificateAuthority
    from support.aws_broker import Broker

    authority = CertificateAuthority(tmp_path / "amazon.pem")
    (tmp_path / "broker.pem").write_bytes(authority.issue("127.0.0.1", for_server=True)[0])
    (tmp_path / "trusted.pem").write_bytes(authority.certificate)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
    return Broker(aws, tmp_path / "broker.pem", "cars")


@pytest.fixture
def aws_rig(broker, tmp_path):
    with Rig(tmp_path, broker=f"mqtts://127.0.0.1:{broker.port}", aws_policy="cars") as rig:
        yield rig
