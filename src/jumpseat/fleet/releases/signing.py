"""Signs the fleet's metadata with TUF (The Update Framework). Callers hold the fleet's lock.

What is signed comes from the keys' folder and the database, never from the store. So whoever can
write to the store cannot get anything signed.
"""

import hmac
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner  # type: ignore[attr-defined]
from tuf.api.metadata import (  # type: ignore[attr-defined]
    Metadata,
    MetaFile,
    Root,
    Snapshot,
    TargetFile,
    Targets,
    Timestamp,
)

from jumpseat.errors import JumpseatError
from jumpseat.fleet.storage.object_store import ObjectStore
from jumpseat.protocol.release import METADATA_LIFETIME, Blob
from jumpseat.protocol.stored import Json, StoredFormat, write_private

_ONLINE_ROLES = ("targets", "snapshot", "timestamp")
_ROOT_LIFETIME = timedelta(days=3650)
_ROOT_RENEWAL_WINDOW = timedelta(days=365)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _SigningState:
    """The version and time of the latest signing, as kept in signed.json."""

    number: int  # the version of all three online roles
    time: float  # 0 until all of them are in the store


_STATE_FORMAT = StoredFormat("jumpseat-signing", 1, lambda content: _SigningState(**content))


class TufRepository:
    """The TUF keys and root metadata in a folder. The first use creates them."""

    def __init__(self, keys: Path) -> None:
        self._keys = keys
        self._root_key = keys / "root.pem"
        if not self._list_roots():
            signer = CryptoSigner.generate_ed25519()
            write_private(self._root_key, signer.private_bytes)
            self._write_roots(range(1, 2), [signer], _generate_online_keys())

    def read_root(self) -> bytes:
        """Returns the latest root metadata, which a new device is given to trust."""
        return self._list_roots()[-1].read_bytes()

    def metadata_names(self) -> list[str]:
        """The store's names for all current metadata.

        The timestamp comes last, since it points to the others and must be written after them.
        """
        number = self._read_state().number
        names = [path.name for path in self._list_roots()]
        names += [f"{number}.targets.json", f"{number}.snapshot.json", "timestamp.json"]
        return [f"metadata/{name}" for name in names]

    def needs_signing(self) -> bool:
        """Whether the last signing is unfinished, or older than a 30th of its lifetime."""
        return (
            not 0 <= time.time() - self._read_state().time < METADATA_LIFETIME.total_seconds() / 30
        )

    def sign(self, store: ObjectStore, releases: dict[str, tuple[Blob, Json]]) -> None:
        """Writes new targets, snapshot and timestamp metadata to the store.

        `releases` maps each version to its release document and to its custom metadata, which holds
        its orders and its product.
        """
        self._renew_root()
        now, root = time.time(), self._parse_root()
        # Taken from the clock, so that a fleet restored from a backup still moves forward.
        number = max(self._read_state().number + 1, int(now * 1000))
        _STATE_FORMAT.write(self._keys / "signed.json", {"number": number, "time": 0})
        expires = datetime.fromtimestamp(int(now), UTC) + METADATA_LIFETIME
        files = {
            version: TargetFile(b.bytes, {"sha256": b.sha256}, version, {"custom": orders})
            for version, (b, orders) in releases.items()
        }
        roles = (
            Targets(number, expires=expires, targets=files),
            Snapshot(number, expires=expires, meta={"targets.json": MetaFile(number)}),
            Timestamp(number, expires=expires, snapshot_meta=MetaFile(number)),
        )
        contents = [path.read_bytes() for path in self._list_roots()]
        for role in roles:
            metadata = Metadata[Targets | Snapshot | Timestamp](role)  # type: ignore[type-var]
            metadata.sign(_load_signer(self._keys / f"{root.roles[role.type].keyids[0]}.pem"))
            contents.append(metadata.to_bytes())
        for name, content in zip(self.metadata_names(), contents, strict=True):
            store.put(name, BytesIO(content))
        _STATE_FORMAT.write(self._keys / "signed.json", {"number": number, "time": now})

    def rotate(self, root_key: Path | None, new_root_key: Path | None) -> int:
        """Replaces the online keys, and returns the new root's version.

        With `new_root_key`, the root key is replaced too, and the new one is written there.
        """
        root, path = self._parse_root(), root_key or self._root_key
        if not path.is_file():
            raise JumpseatError(f"The root key is not at {path}. Name it with --root-key.")
        signers = [_load_signer(path)]
        if signers[0].public_key.keyid not in root.roles["root"].keyids:
            raise JumpseatError(f"{path} is not this fleet's current root key.")
        if new_root_key:
            if new_root_key.exists():
                raise JumpseatError(f"{new_root_key} exists. Name a new file for the new key.")
            signers.append(CryptoSigner.generate_ed25519())
            write_private(new_root_key, signers[1].private_bytes)
        return self._append_roots(1, signers, _generate_online_keys())

    def skip_roots(self, count: int, root_keys: Sequence[Path]) -> bool:
        """Adds `count` roots, so that a restored fleet passes rotations that it knows nothing of.

        The last of `root_keys` becomes the root key. The online keys are derived from it, so that
        restoring one backup twice gives the same ones. Returns False if there is no root key.
        """
        root = self._parse_root()
        paths = [*filter(Path.is_file, [self._root_key]), *root_keys]
        signers = list({s.public_key.keyid: s for s in map(_load_signer, paths)}.values())
        if not any(signer.public_key.keyid in root.roles["root"].keyids for signer in signers):
            if root_keys:
                raise JumpseatError(
                    "None of these is the root key that the fleet had at its backup. Name that one "
                    "first, with another --root-key."
                )
            return False
        secret, online = signers[-1].private_bytes, {}
        for role in _ONLINE_ROLES:
            seed = hmac.digest(secret, f"{role} {root.version + count}".encode(), "sha256")
            online[role] = CryptoSigner(Ed25519PrivateKey.from_private_bytes(seed))
        self._append_roots(count, signers, online)
        if len(signers) > 1:
            self._root_key.unlink(missing_ok=True)  # it has been replaced
        return True

    def _append_roots(
        self, count: int, signers: list[CryptoSigner], online: dict[str, CryptoSigner]
    ) -> int:
        """Writes roots with other online keys, and deletes the old. Returns the last version."""
        root = self._parse_root()
        _STATE_FORMAT.write(
            self._keys / "signed.json", {"number": self._read_state().number, "time": 0}
        )
        self._write_roots(range(root.version + 1, root.version + count + 1), signers, online)
        for role in _ONLINE_ROLES:
            (self._keys / f"{root.roles[role].keyids[0]}.pem").unlink(missing_ok=True)
        return root.version + count

    def _renew_root(self) -> None:
        root = self._parse_root()
        if root.is_expired(datetime.now(UTC) + _ROOT_RENEWAL_WINDOW):
            try:
                self.rotate(None, None)
            except JumpseatError:
                _log.warning(
                    "The fleet's root expires on %s. Run `jumpseat fleet rotate --root-key`.",
                    root.expires.date(),
                )

    def _write_roots(
        self, versions: range, signers: list[CryptoSigner], online: dict[str, CryptoSigner]
    ) -> None:
        """Writes the online keys, and root metadata. The last signer becomes the root key."""
        root = Root(expires=datetime.now(UTC).replace(microsecond=0) + _ROOT_LIFETIME)
        root.add_key(signers[-1].public_key, "root")
        for role, key in online.items():
            write_private(self._keys / f"{key.public_key.keyid}.pem", key.private_bytes)
            root.add_key(key.public_key, role)
        for root.version in versions:
            metadata = Metadata(root)
            for signer in signers:
                metadata.sign(signer, append=True)
            write_private(self._keys / f"{root.version}.root.json", metadata.to_bytes())

    def _list_roots(self) -> list[Path]:
        return sorted(self._keys.glob("*.root.json"), key=lambda path: int(path.name.split(".")[0]))

    def _parse_root(self) -> Root:
        return Metadata[Root].from_bytes(self.read_root()).signed

    def _read_state(self) -> _SigningState:
        path = self._keys / "signed.json"
        return _STATE_FORMAT.read(path) if path.exists() else _SigningState(0, 0)


def _generate_online_keys() -> dict[str, CryptoSigner]:
    return {role: CryptoSigner.generate_ed25519() for role in _ONLINE_ROLES}


def _load_signer(path: Path) -> CryptoSigner:
    if not path.is_file():
        raise JumpseatError(f"The signing key {path} is missing. Put it back.")
    try:
        return CryptoSigner(load_pem_private_key(path.read_bytes(), None))
    except (ValueError, TypeError) as error:
        raise JumpseatError(f"{path} is not a signing key without a password.") from error
