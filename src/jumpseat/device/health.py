"""The health check of a staged release, run as a process in that release's application.

Updaters of earlier versions start it, so its interface is fixed: a bundle's folder as the argument,
the checks as JSON on standard input and, unless it exits with 0, a reason as the last line of
standard error.
"""

import json
import sys
from importlib import import_module, metadata
from pathlib import Path

from jumpseat.device.folder import Device
from jumpseat.errors import JumpseatError
from jumpseat.guide.guide import Guide


def check(bundle: Path) -> None:
    """Asks the questions that validation recorded, and raises if an answer differs."""
    # The application must be able to take the next update too.
    for module in ("cli.ask", "cli.device", "cli.talk", "device.ota.updater"):
        import_module(f"jumpseat.{module}")
    Device(bundle.parent.parent).state()
    guide, running = Guide.open(bundle), metadata.version("jumpseat")
    answered = []
    for expected in json.load(sys.stdin):
        answer = guide.ask(expected["question"])
        # Another version may choose other words, and draw the line for declining elsewhere.
        differs = (answer.answer, answer.declined) != (expected["answer"], expected["declined"])
        if differs and expected["application"] == running:
            raise JumpseatError(f"{expected['question']!r} got another answer than in validation.")
        if not expected["declined"]:
            answered.append(not answer.declined)
    if answered and not any(answered):
        raise JumpseatError("Every question that was answered in validation is now declined.")


if __name__ == "__main__":
    try:
        check(Path(sys.argv[1]))
    except JumpseatError as error:
        sys.exit(str(error))
