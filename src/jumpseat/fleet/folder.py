"""A fleet's folder, which holds its settings and keys, and by default its database and store."""

import fcntl
import re
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.certificates import CertificateAuthority
from jumpseat.fleet.releases.signing import TufRepository
from jumpseat.fleet.storage.database import Database
from jumpseat.fleet.storage.object_store import FolderStore, ObjectStore, S3Store
from jumpseat.fleet.storage.tables import audit_log, releases, rollouts
from jumpseat.protocol.enrolment import parse_broker_url
from jumpseat.protocol.release import DEFAULT_PRODUCT, Blob
from jumpseat.protocol.stored import Json, StoredFormat, lock_path, pick_known_fields

SETTINGS_FILE, DATABASE_FILE = "fleet.json", "fleet.sqlite"
_HOW_TO_RECOVER = "Put back what was there, or use `jumpseat fleet restore`."
_FIXED_ONCE_USED = {"database", "store", "aws_policy"}


@dataclass(frozen=True)
class FleetSettings:
    """The contents of fleet.json. A service that is None takes its built-in default."""

    database: str | None = None
    store: str | None = None
    broker: str | None = None
    aws_policy: str | None = None  # if set, the broker is AWS IoT Core
    certificate: str | None = None  # a file with the server's key and chain
    require: list[str] = field(default_factory=list)  # devices that validation must have passed on
    keep_days: int = 400  # how long events are kept
    firehose: str | None = None  # where Firehose delivers events: s3://bucket/prefix, or a folder


SETTINGS_FORMAT = StoredFormat(
    "jumpseat-fleet", 1, lambda content: FleetSettings(**pick_known_fields(FleetSettings, content))
)


class Fleet:
    """An open fleet: its settings, database, store, signing keys and certificate authority."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder.resolve()
        path = self.folder / SETTINGS_FILE
        if create and not folder.is_file():
            folder.mkdir(0o700, parents=True, exist_ok=True)
        elif not path.is_file():
            raise JumpseatError(f"{folder} is not a fleet. Enrol a device or publish a release.")
        with self.lock():
            if not path.is_file():
                if {found.name for found in folder.glob("[!.]*")} - {"lost+found"}:
                    raise JumpseatError(f"{folder} is not a fleet. Name a new or empty folder.")
                SETTINGS_FORMAT.write(path, asdict(FleetSettings()))
            self.keys = self.folder / "keys"
            self._open(SETTINGS_FORMAT.read(path))
            self._require_keys()
            self.keys.mkdir(0o700, exist_ok=True)
            self.repository = TufRepository(self.keys)
            self.authority = CertificateAuthority(self.keys / "authority.pem")

    def lock(self) -> AbstractContextManager[None]:
        """An exclusive lock across processes, for changes to keys or TUF metadata.

        Take it before opening a transaction, never inside one.
        """
        return lock_path(self.folder)

    def server_lock(self) -> AbstractContextManager[None]:
        """A shared lock that a running server holds, so that `configure` can detect it.

        A server reads the settings only when it starts, and would miss a change.
        """
        return lock_path(self.keys, fcntl.LOCK_SH)

    def configure(self, **changes: Any) -> None:
        """Changes settings, and saves them once the database and the store prove to work."""
        settings = replace(self.settings, **changes)
        changed = {name for name in changes if changes[name] != getattr(self.settings, name)}
        with self.database.reading() as db:
            used = db.scalar(select(audit_log.c.id).limit(1))
        if used and (fixed := changed & _FIXED_ONCE_USED):
            raise JumpseatError(
                f"{self.folder} is in use, so its {min(fixed).replace('_', ' ')} cannot change. "
                "Start a new fleet."
            )
        if settings.broker:
            parse_broker_url(settings.broker)
        elif settings.aws_policy:
            raise JumpseatError("AWS IoT needs its data endpoint. Name it with --broker.")
        with self.lock(), ExitStack() as stack:
            try:
                if changed - {"require"}:
                    stack.enter_context(lock_path(self.keys, fcntl.LOCK_EX | fcntl.LOCK_NB))
            except BlockingIOError as error:
                raise JumpseatError(
                    f"A server is running on {self.folder}, and would not notice the change. "
                    "Stop it, configure the fleet, and start it again."
                ) from error
            self.database.close()
            self._open(settings)
            self.sign()  # which also proves that the database and the store work
            SETTINGS_FORMAT.write(self.folder / SETTINGS_FILE, asdict(settings))

    def sign(self) -> None:
        """Signs fresh TUF metadata for all releases. The caller holds the lock."""
        with self.database.reading() as db:
            rows = db.execute(select(releases)).all()
            earlier_rollouts = (
                select(rollouts).join(releases).where(rollouts.c.order < releases.c.order)
            )
            orders: dict[str, Json] = {row.version: {"order": row.order} for row in rows}
            for row in rows:
                if row.product != DEFAULT_PRODUCT:
                    orders[row.version]["product"] = row.product
            # A rollout keeps its order when its release goes out again, perhaps to another group.
            for row in db.execute(earlier_rollouts):
                orders[row.version].setdefault("rollouts", {})[str(row.id)] = row.order
        targets = {r.version: (Blob(r.document, r.document_bytes), orders[r.version]) for r in rows}
        self.repository.sign(self.store, targets)

    def _open(self, settings: FleetSettings) -> None:
        self.settings, file = settings, self.folder / DATABASE_FILE
        if not (settings.database or file.exists()) and (self.folder / "store/files").exists():
            raise JumpseatError(f"{file} is missing. {_HOW_TO_RECOVER}")
        self.database = Database(settings.database or file)
        self.store = open_store(self.folder, settings)

    def _require_keys(self) -> None:
        """No device would trust new keys, so only an unused fleet may make them."""
        if all((self.keys / name).is_file() for name in ("1.root.json", "authority.pem")):
            return
        with self.database.reading() as db:
            if db.scalar(select(audit_log.c.id).limit(1)):
                raise JumpseatError(
                    f"The fleet's keys are missing from {self.keys}. {_HOW_TO_RECOVER}"
                )


def open_store(folder: Path, settings: FleetSettings) -> ObjectStore:
    return S3Store(settings.store) if settings.store else FolderStore(folder / "store")


def validate_name(name: str, what: str, punctuation: str = "._-") -> str:
    """Returns `name` if it is a valid identifier. `what` describes it in the error."""
    if not re.fullmatch(f"[A-Za-z0-9][A-Za-z0-9{punctuation}]{{0,63}}", name):
        raise JumpseatError(
            f"{name!r} cannot be {what}. Use up to 64 letters, digits and signs of {punctuation}, "
            "starting with a letter or a digit."
        )
    return name
