"""The files that `fleet enroll` puts in a device's folder, and checks of their addresses."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from jumpseat.errors import JumpseatError
from jumpseat.protocol.stored import StoredFormat, pick_known_fields

ENROLMENT_FILE = "device.json"
FIRST_ROOT_FILE = "root.json"
AUTHORITY_FILE = "authority.pem"  # the fleet's own certificate authority
IDENTITY_FILE = "identity.pem"  # the device's key and certificate, for MQTT

# The name in the certificate that a fleet issues to itself, whatever address it is reached at.
SERVER_NAME = "fleet.jumpseat.invalid"


@dataclass(frozen=True)
class Enrolment:
    """A device's name, credential and fleet addresses, as stored in `device.json`."""

    name: str
    url: str
    token: str
    enrolled: float  # seconds since 1970: the first floor for the device's clock
    broker: str | None = None
    public_server: bool = False  # its certificate comes from an authority that the system trusts
    public_broker: bool = False
    product: str | None = None  # if None, that of the first release that it installs


ENROLMENT = StoredFormat(
    "jumpseat-device", 1, lambda content: Enrolment(**pick_known_fields(Enrolment, content))
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def validate_url(url: str) -> str:
    """Returns `url` if it is HTTPS, or plain HTTP to a loopback address, and raises otherwise."""
    scheme, host, _ = _split_url(url, ("https", "http"), "https://fleet.example.com:8470")
    if scheme == "http" and not is_loopback(host):
        raise JumpseatError(f"Plain HTTP is for loopback only, and {host} is not. Use https://.")
    return url


def parse_broker_url(url: str) -> tuple[str, int]:
    _, host, port = _split_url(url, ("mqtts",), "mqtts://broker.example.com:8883")
    return host, port or 8883


def _split_url(url: str, schemes: tuple[str, ...], example: str) -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(url)
        if parts.scheme not in schemes or not parts.hostname or {*parts.netloc} & {*"@\\ "}:
            raise ValueError(url)
        return parts.scheme, parts.hostname, parts.port
    except ValueError as error:
        raise JumpseatError(f"{url!r} is not an address such as {example}.") from error
