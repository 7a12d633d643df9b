import pytest

from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import validate_url


@pytest.mark.parametrize("host", ["localhost.example.com", "127.0.0.1.example.com", "a@127.0.0.1"])
def test_a_host_that_only_looks_like_loopback_needs_https(host):
    with pytest.raises(JumpseatError):
        validate_url(f"http://{host}")
