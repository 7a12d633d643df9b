"""The fleet's own certificate authority, for its server, its broker and its devices."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from jumpseat.protocol.stored import write_private

_PEM = serialization.Encoding.PEM
# A car whose clock reads 1970 must still connect, and a car outlives any short certificate.
_NOT_BEFORE = datetime(1969, 12, 1, tzinfo=UTC)
_LIFETIME = timedelta(days=365 * 30)
_CA_NAME = "Jumpseat fleet authority"


class CertificateAuthority:
    """An X.509 authority whose key and certificate are one PEM file, created on first use."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            write_private(path, _create_root_certificate())
        key = serialization.load_pem_private_key(path.read_bytes(), None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key = key
        self.certificate = x509.load_pem_x509_certificate(path.read_bytes()).public_bytes(_PEM)

    def issue(self, name: str, for_server: bool = False) -> tuple[bytes, str]:
        """Returns a new key with its certificate as PEM, and the serial number in hex.

        The certificate is valid for a server or for a client, never for both.
        """
        key = ec.generate_private_key(ec.SECP256R1())
        use = ExtendedKeyUsageOID.SERVER_AUTH if for_server else ExtendedKeyUsageOID.CLIENT_AUTH
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        builder = _start_certificate(name[:64], key).add_extension(
            x509.ExtendedKeyUsage([use]), False
        )
        if for_server:
            builder = builder.add_extension(
                x509.SubjectAlternativeName([_to_alternative_name(name)]), False
            )
        certificate = builder.add_extension(issuer, False).sign(self._key, hashes.SHA256())
        return _to_pem(key, certificate), f"{certificate.serial_number:x}"

    def build_crl(self, serials: list[str]) -> bytes:
        """Returns a signed certificate revocation list, as PEM."""
        now = datetime.now(UTC)
        revoked = [x509.RevokedCertificateBuilder(int(s, 16), now).build() for s in serials]
        builder = x509.CertificateRevocationListBuilder(
            _to_subject(_CA_NAME), _NOT_BEFORE, now + _LIFETIME, revoked_certificates=revoked
        )
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


def _create_root_certificate() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    signs_certificates_and_lists = x509.KeyUsage(*[bit in (5, 6) for bit in range(9)])
    certificate = (
        _start_certificate(_CA_NAME, key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), True)
        .add_extension(signs_certificates_and_lists, True)
        .sign(key, hashes.SHA256())
    )
    return _to_pem(key, certificate)


def _start_certificate(name: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    return x509.CertificateBuilder(
        issuer_name=_to_subject(_CA_NAME),
        subject_name=_to_subject(name),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=_NOT_BEFORE.replace(tzinfo=None),
        not_valid_after=(datetime.now(UTC) + _LIFETIME).replace(tzinfo=None),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)


def _to_subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _to_alternative_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name.encode("idna").decode())


def _to_pem(key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> bytes:
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(_PEM, *plain) + certificate.public_bytes(_PEM)
