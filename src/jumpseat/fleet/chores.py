"""What time alone makes due. Commands do it too, so that none needs the server."""

from jumpseat.fleet import rollouts
from jumpseat.fleet.folder import Fleet


def chores(fleet: Fleet) -> None:
    with fleet.lock():
        if fleet.signing.is_due():
            fleet.sign()
        with fleet.database.writing() as db:
            rollouts.review_all(db)
        if fleet.settings.aws_policy:
            from jumpseat.fleet.aws import Iot

            Iot(fleet).sync()
