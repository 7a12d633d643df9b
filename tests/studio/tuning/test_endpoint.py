"""Which endpoints get OPENAI_API_KEY. No request here leaves the process."""

import io
import json
from contextlib import suppress

import pytest
import urllib3

from jumpseat.errors import JumpseatError
from jumpseat.studio.tuning.endpoint import EndpointWriter

KEY = "Bearer secret"


@pytest.fixture
def list_keys(monkeypatch):
    """Returns the credential of each request to an endpoint that always answers with `status`."""

    def list_keys(url, base_url, status):
        def answer(_, method, address, headers, **options):
            sent.append(headers.get("Authorization"))
            body = io.BytesIO(json.dumps({"data": [{"id": "writer"}]}).encode())
            return urllib3.HTTPResponse(body, status=status, preload_content=False)

        sent = []
        monkeypatch.setattr(urllib3.PoolManager, "request", answer)
        monkeypatch.setenv("OPENAI_API_KEY", "secret")
        monkeypatch.setenv("OPENAI_BASE_URL", base_url)
        writer = EndpointWriter(url, None)
        with suppress(JumpseatError):
            writer._fetch_model_name()
        return sent

    return list_keys


@pytest.mark.parametrize(
    ("url", "base_url", "status", "sent"),
    [
        ("https://API.openai.com:443/v1", "", 200, [KEY]),
        ("https://llm.invalid/v1", "https://llm.invalid/v1/", 200, [KEY]),
        ("http://[::1]:8000/v1", "http://[::1]:8000", 200, [KEY]),
        ("http://localhost:8000/v1", "", 200, [None]),
        ("http://localhost:8000/v1", "", 401, [None, KEY]),
        ("http://localhost:8000/v1", "https://llm.invalid/v1", 401, [None]),
        ("https://api.openai.com/v1", "https://llm.invalid/v1", 401, [None]),
        ("https://llm.invalid:8443/v1", "https://llm.invalid/v1", 401, [None]),
        ("https://llm.invalid/v1", "", 401, [None]),
        ("http://api.openai.com/v1", "", 401, [None]),
        ("https://api.openai.com.invalid/v1", "", 401, [None]),
        ("https://api.openai.com@llm.invalid/v1", "", 401, [None]),
    ],
)
def test_the_key_goes_only_to_its_own_endpoint(list_keys, url, base_url, status, sent):
    assert list_keys(url, base_url, status) == sent


def test_the_key_never_crosses_a_network_in_the_clear(list_keys):
    with pytest.raises(JumpseatError, match="Plain HTTP"):
        list_keys("http://llm.invalid/v1", "http://llm.invalid/v1", 200)
