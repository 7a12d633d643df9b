"""Issues and revokes the credentials of devices and operators. Only a token's hash is stored."""

import hashlib
import secrets
import time
from dataclasses import asdict
from pathlib import Path

from sqlalchemy import Connection, Table, bindparam, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet import products
from jumpseat.fleet.folder import Fleet, validate_name
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import devices, executions, operators
from jumpseat.protocol import enrolment
from jumpseat.protocol.stored import write_private

_TOKEN_OWNER_QUERIES = {
    table: select(table.c.name).where(table.c.token == bindparam("token"))
    for table in (devices, operators)
}


def find_token_owner(fleet: Fleet, table: Table, token: str) -> str | None:
    """Returns the name of the device or operator in `table` that has this token, if any."""
    with fleet.database.reading() as db:
        name: str | None = db.scalar(_TOKEN_OWNER_QUERIES[table], {"token": hash_token(token)})
    return name


def enroll(
    fleet: Fleet,
    name: str,
    url: str,
    folder: Path,
    by: str,
    group: str | None = None,
    hardware: str | None = None,
    product: str | None = None,
) -> None:
    """Registers a device, and writes its credentials and trust roots to `folder`.

    A revoked device may be enrolled again into its own folder, which keeps its releases. It
    keeps its product too, unless another is named.
    """
    validate_name(name, "a device's name", "_-")
    enrolment.validate_url(url)
    for label, what in ((group, "a group"), (hardware, "a kind of hardware")):
        if label is not None:
            validate_name(label, what)
    settings = fleet.settings
    with fleet.lock():
        with fleet.database.reading() as db:
            if db.scalar(select(devices.c.token).where(devices.c.name == name)):
                raise JumpseatError(
                    f"{name} is already enrolled. Choose another name, or revoke it first."
                )
            product = _choose_device_product(db, name, product)
        _check_folder_is_free(fleet, folder, name)
        files = {
            enrolment.FIRST_ROOT_FILE: fleet.repository.read_root(),
            enrolment.AUTHORITY_FILE: fleet.authority.certificate,
        }
        certificate = None
        if settings.aws_policy:
            from jumpseat.fleet.transport.aws_iot import AwsIot

            files[enrolment.IDENTITY_FILE], certificate = AwsIot(fleet).enroll(name)
        elif settings.broker:
            files[enrolment.IDENTITY_FILE], certificate = fleet.authority.issue(name)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with fleet.database.writing() as db:
            token = add_device(db, name, group, hardware, certificate, product)
            product = db.scalar(select(devices.c.product).filter_by(name=name))
            labels = {"group": group, "hardware": hardware, "product": product, "url": url}
            log_action(db, by, "enroll", name, labels)
            for file, content in files.items():
                write_private(folder / file, content)
            public = bool(settings.certificate), bool(settings.aws_policy)
            written = enrolment.Enrolment(
                name, url, token, time.time(), settings.broker, *public, product
            )
            enrolment.ENROLMENT.write(folder / enrolment.ENROLMENT_FILE, asdict(written))


def add_device(
    db: Connection,
    name: str,
    group: str | None,
    hardware: str | None,
    certificate: str | None,
    product: str | None = None,
) -> str:
    """Stores a device and adds it to the rollouts that target it. Returns its new token."""
    token = generate_token()
    row = {
        "group": group,
        "hardware": hardware,
        "certificate": certificate,
        "product": product,
        "token": hash_token(token),
    }
    if not db.execute(devices.update().where(devices.c.name == name), row).rowcount:
        db.execute(devices.insert(), row | {"name": name})
    control.join_rollouts(db, name, group, hardware, product)
    return token


def revoke(fleet: Fleet, name: str, by: str) -> None:
    """Revokes a device's token and certificate, and cancels its jobs.

    It is safe to repeat, and then retries the steps outside the database, in case one failed.
    """
    with fleet.database.writing() as db:
        device = db.execute(select(devices).where(devices.c.name == name)).first()
        if not device:
            raise JumpseatError(f"The fleet has no device {name!r}.")
        db.execute(devices.update().where(devices.c.name == name), {"token": None})
        control.cancel_executions(db, executions.c.device == name)
        log_action(db, by, "revoke", name, {"certificate": device.certificate})
    if device.certificate and fleet.settings.aws_policy:
        from jumpseat.fleet.transport.aws_iot import AwsIot

        AwsIot(fleet).revoke(device.certificate)
    elif device.certificate:
        from jumpseat.fleet.transport.mosquitto import write_revocations

        write_revocations(fleet)


def issue_token(fleet: Fleet, name: str, by: str) -> str:
    """Returns a new token for an operator, which replaces any earlier one."""
    validate_name(name, "an operator's name", "._@-")
    token = generate_token()
    with fleet.database.writing() as db:
        db.execute(operators.delete().where(operators.c.name == name))
        db.execute(operators.insert(), {"name": name, "token": hash_token(token)})
        log_action(db, by, "token", name, {})
    return token


def revoke_token(fleet: Fleet, name: str, by: str) -> None:
    with fleet.database.writing() as db:
        if not db.execute(operators.delete().where(operators.c.name == name)).rowcount:
            raise JumpseatError(f"No operator {name!r} has a token.")
        log_action(db, by, "revoke-token", name, {})


def _choose_device_product(db: Connection, name: str, product: str | None) -> str | None:
    if product is not None:
        return products.normalize_name(db, product)
    earlier: str | None = db.scalar(select(devices.c.product).filter_by(name=name))
    if not earlier and len(known := products.list_products(db)) > 1:
        raise JumpseatError(
            f"The fleet has several products. Say what {name} is with --product: "
            f"{', '.join(known)}."
        )
    return earlier


def _check_folder_is_free(fleet: Fleet, folder: Path, name: str) -> None:
    settings, authority = folder / enrolment.ENROLMENT_FILE, folder / enrolment.AUTHORITY_FILE
    if settings.is_file() and authority.is_file():
        same_fleet = authority.read_bytes() == fleet.authority.certificate
        if same_fleet and enrolment.ENROLMENT.read(settings).name == name:
            return
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise JumpseatError(f"{folder} is in use. Name a new or empty folder for {name}.")


def generate_token() -> str:
    return secrets.token_hex(32)


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
