"""The dashboard's users, sessions and login throttling. Passwords and tokens are stored hashed."""

import secrets
import threading
import time
from collections import Counter

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.credentials import generate_token, hash_token
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.folder import validate_name
from jumpseat.fleet.storage.database import Database, log_action
from jumpseat.fleet.storage.tables import AnyRow, sessions, users

FIRST_USER = "admin"
SESSION_SECONDS = 12 * 3600
WINDOW_MINUTES = 5
_MAX_ATTEMPTS_PER_NAME, _MAX_ATTEMPTS = 5, 30  # from one address, in a window
_MIN_PASSWORD_LENGTH, _MAX_PASSWORD_LENGTH = 12, 1000
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def set_password(
    database: Database, name: str, password: str | None, by: str, role: Role | None = None
) -> str:
    """Sets and returns a user's password, which is random if None is given.

    It ends their sessions, and adds the user if need be: by default as a reviewer, or as an admin
    if the fleet has no other user.
    """
    name = validate_name(name, "a user's name", "._@-").lower()
    password = secrets.token_hex(12) if password is None else password
    if not _MIN_PASSWORD_LENGTH <= len(password) <= _MAX_PASSWORD_LENGTH:
        raise JumpseatError(
            f"A password has {_MIN_PASSWORD_LENGTH} to {_MAX_PASSWORD_LENGTH:,} characters."
        )
    row = {"name": name, "password": _HASHER.hash(password)}
    with database.writing() as db:
        roles = list_users(db)
        role = role or roles.get(name, Role.REVIEWER if roles else Role.ADMIN)
        _delete_user(db, name)
        db.execute(users.insert(), row | {"role": role})
        log_action(db, by, "user", name, {"role": role})
    return password


def change_role(database: Database, name: str, role: Role, by: str) -> bool:
    """Changes a user's role, in their open sessions too. Returns whether there is such a user."""
    with database.writing() as db:
        if found := db.execute(
            users.update().filter_by(name=name.lower()), {"role": role}
        ).rowcount:
            log_action(db, by, "role", name.lower(), {"role": role})
    return bool(found)


def list_users(db: Connection) -> dict[str, Role]:
    return {row.name: Role(row.role) for row in db.execute(select(users).order_by(users.c.name))}


def remove_user(database: Database, name: str, by: str) -> None:
    with database.writing() as db:
        if not _delete_user(db, name.lower()):
            raise JumpseatError(f"The dashboard has no user {name!r}.")
        log_action(db, by, "remove-user", name.lower(), {})


def create_first_user(database: Database) -> str | None:
    """Creates `admin` if the fleet has no user, and returns the password.

    No person asks for this, so it is not in the audit log.
    """
    with database.writing() as db:
        if db.execute(select(users).limit(1)).first():
            return None
        password = secrets.token_hex(12)
        db.execute(
            users.insert(),
            {"name": FIRST_USER, "password": _HASHER.hash(password), "role": Role.ADMIN},
        )
    return password


def log_in(database: Database, name: str, password: str) -> str | None:
    """Returns a new session's token, or None. An unknown name takes as long as a wrong password."""
    with database.reading() as db:
        password_hash = db.scalar(select(users.c.password).filter_by(name=name))
    if not password_hash:
        _HASHER.hash(password)
        return None
    try:
        _HASHER.verify(password_hash, password)
    except VerificationError:
        return None
    token, now = generate_token(), time.time()
    with database.writing() as db:
        if password_hash != db.scalar(select(users.c.password).filter_by(name=name)):
            return None
        db.execute(sessions.delete().where(sessions.c.expires < now))
        row = {"token": hash_token(token), "name": name, "expires": now + SESSION_SECONDS}
        db.execute(sessions.insert(), row)
    return token


def log_out(database: Database, token: str) -> None:
    with database.writing() as db:
        db.execute(sessions.delete().filter_by(token=hash_token(token)))


def find_session_user(db: Connection, token: str) -> AnyRow | None:
    """Returns the name and the role of the user whose live session this is."""
    live = select(users.c.name, users.c.role).join(sessions).where(sessions.c.expires > time.time())
    return db.execute(live.where(sessions.c.token == hash_token(token))).first()


def _delete_user(db: Connection, name: str) -> bool:
    db.execute(sessions.delete().filter_by(name=name))
    return bool(db.execute(users.delete().filter_by(name=name)).rowcount)


class LoginThrottle:
    """Limits login attempts. It counts by address, so that guesses lock nobody else out."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._attempts: dict[str, tuple[float, Counter[str]]] = {}  # the oldest window first

    def try_attempt(self, address: str, name: str, now: float) -> bool:
        """Counts an attempt, or returns False if it is over the limit.

        Call it before checking the password, so that parallel attempts gain nothing.
        """
        with self._lock:
            for old, (opened, _) in list(self._attempts.items()):
                if now - opened < 60 * WINDOW_MINUTES:
                    break
                del self._attempts[old]
            names = self._attempts.setdefault(address, (now, Counter()))[1]
            if names[name] >= _MAX_ATTEMPTS_PER_NAME or names.total() >= _MAX_ATTEMPTS:
                return False
            names[name] += 1
            return True

    def reset(self, address: str, name: str) -> None:
        with self._lock:
            if address in self._attempts:
                del self._attempts[address][1][name]
