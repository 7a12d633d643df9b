"""The fleet's database connection, and the audit log."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from jumpseat.errors import JumpseatError
from jumpseat.fleet.storage.tables import REVISION, audit_log
from jumpseat.protocol.stored import Json


class Database:
    """A SQLite or PostgreSQL database, migrated on opening. Either has one writer at a time."""

    def __init__(self, where: Path | str) -> None:
        """`where` is a SQLite file, or a PostgreSQL URL."""
        if isinstance(where, Path):
            where.touch(0o600)
            url = make_url("sqlite://").set(database=str(where))
            self._engine = create_engine(url, connect_args={"timeout": 60}, pool_size=16)
            event.listen(self._engine, "connect", _prepare_sqlite)
        else:
            try:
                url = make_url(where)
                if url.get_backend_name() not in ("postgresql", "postgres"):
                    raise ValueError(where)
            except (ArgumentError, ValueError) as error:
                raise JumpseatError(
                    "The database is not an address such as postgresql://user@host/name."
                ) from error
            self._engine = create_engine(
                url.set(drivername="postgresql+psycopg"), pool_size=16, pool_pre_ping=True
            )
        self.name = where if isinstance(where, Path) else url.render_as_string()
        self.is_embedded = isinstance(where, Path)
        self._write_lock = threading.Lock()  # threads queue here, since SQLite would make them poll
        self.failed_write: float | None = None  # when the latest was, by the monotonic clock
        self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yields a connection for reads. A driver's error becomes a JumpseatError."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise JumpseatError(f"Cannot use the database {self.name}: {cause}.") from error

    @contextmanager
    def writing(self, synced: bool = True) -> Iterator[Connection]:
        """Yields a write transaction, after waiting for any other writer.

        With `synced=False`, the commit survives a killed process, but perhaps not a power cut.
        """
        try:
            with self._write_lock, self.reading() as connection:
                if self.is_embedded:
                    raw = connection.connection.cursor()
                    raw.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.exec_driver_sql("SELECT pg_advisory_xact_lock(8470)")
                yield connection
        except JumpseatError as error:
            if isinstance(error.__cause__, OperationalError):
                self.failed_write = time.monotonic()
            raise

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Yields a connection whose reads all see one moment, and hold up no writer."""
        with self.reading() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_embedded else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.writing() as connection:
            found = "0"
            if inspect(connection).has_table("alembic_version"):
                found = connection.scalar(text("SELECT version_num FROM alembic_version"))
            if found > REVISION:
                raise JumpseatError(
                    f"The database {self.name} has revision {found}, and this Jumpseat reads up "
                    f"to {REVISION}. Upgrade Jumpseat."
                )
            if found < REVISION:
                from alembic import command, config

                settings = config.Config(attributes={"connection": connection})
                settings.set_main_option("script_location", "jumpseat.fleet.storage:migrations")
                command.upgrade(settings, "head")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `writing` begins its own transactions
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # a wipe deletes rows with drivers' words


def log_action(db: Connection, by: str, action: str, subject: object, details: Json) -> int:
    """Adds an entry to the audit log, and returns its number."""
    row = {"by": by, "action": action, "subject": str(subject), "details": details}
    adding = audit_log.insert().returning(audit_log.c.id)
    number: int = db.execute(adding, row | {"time": time.time()}).scalar_one()
    return number
