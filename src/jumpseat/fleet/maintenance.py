"""Periodic maintenance. Commands run it too, so that none of them needs a running server."""

from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts import control


def run_maintenance(fleet: Fleet) -> None:
    renew_signatures(fleet)
    advance_rollouts(fleet)


def renew_signatures(fleet: Fleet) -> None:
    with fleet.lock():
        if fleet.repository.needs_signing():
            fleet.sign()


def advance_rollouts(fleet: Fleet) -> None:
    """Opens the stages that have soaked, and syncs with AWS IoT."""
    with fleet.database.writing() as db:
        control.evaluate_rollouts(db)
    if fleet.settings.aws_policy:
        from jumpseat.fleet.transport.aws_iot import AwsIot

        AwsIot(fleet).sync()
