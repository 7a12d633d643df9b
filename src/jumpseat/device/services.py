"""Files that start the updater: systemd units, and a Greengrass Lite recipe."""

import shlex
import sys
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from jumpseat.errors import JumpseatError
from jumpseat.protocol.stored import Json

_MINUTES_BETWEEN_PASSES = 15


def make_systemd_units(folder: Path) -> dict[str, str]:
    """Returns the text of each unit by its file name. The units run the launcher."""

    def format_command(*arguments: str) -> str:
        words = (sys.executable, "-P", "-m", "jumpseat", *arguments)
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"})
        return " ".join(f'"{word.translate(escapes)}"' for word in words)

    return {
        "jumpseat-update.service": f"""[Unit]
Description=One pass of the Jumpseat updater
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
TimeoutStartSec=2h
User={folder.owner()}
ExecStart={format_command("device", "update", str(folder), "--timer")}
Nice=10
IOSchedulingClass=idle
NoNewPrivileges=yes
""",
        "jumpseat-update.timer": f"""[Unit]
Description=Run the Jumpseat updater at ignition, and now and then

[Timer]
OnBootSec=30s
OnUnitInactiveSec={_MINUTES_BETWEEN_PASSES}min
RandomizedDelaySec=60s

[Install]
WantedBy=timers.target
""",
        "jumpseat-guide.service": f"""[Unit]
Description=The Jumpseat voice guide
After=sound.target
StartLimitIntervalSec=0

[Service]
User={folder.owner()}
ExecStart={format_command("talk", str(folder))}
Restart=always
RestartSec=5
NoNewPrivileges=yes

[Install]
WantedBy=multi-user.target
""",
    }


def make_greengrass_recipe(wheels: list[str], folder: str) -> Json:
    """Returns a recipe that installs the updater from wheels on S3.

    The updater fetches the models itself, since Greengrass Lite neither resumes a download nor
    rolls back in full.
    """
    versions = {}
    for uri in wheels:
        try:
            name, version, _, _ = parse_wheel_filename(uri.rpartition("/")[2])
            if not uri.startswith("s3://"):
                raise InvalidWheelFilename(uri)
        except InvalidWheelFilename as error:
            raise JumpseatError(f"{uri} is not the s3:// address of a wheel.") from error
        versions[str(name)] = version
    if not (agent := versions.get("jumpseat")):
        raise JumpseatError("None of the wheels is Jumpseat's. Name it, and those that it needs.")
    install = (
        "python3 -m venv {work:path}/venv && "
        "{work:path}/venv/bin/pip install --no-index --force-reinstall {artifacts:path}/*.whl"
    )
    run = (
        f"while true; do {{work:path}}/venv/bin/jumpseat device update {shlex.quote(folder)} "
        f"--timer; sleep {_MINUTES_BETWEEN_PASSES * 60}; done"
    )
    return {
        "RecipeFormatVersion": "2020-01-25",
        "ComponentName": "jumpseat.Agent",
        "ComponentVersion": f"{agent.major}.{agent.minor}.{agent.micro}",
        "ComponentDescription": "Installs and runs the Jumpseat updater.",
        "Manifests": [
            {
                "Platform": {"os": "linux", "runtime": "aws_nucleus_lite"},
                "Artifacts": [{"Uri": uri} for uri in wheels],
                "Lifecycle": {"install": {"Script": install, "Timeout": "900"}, "run": run},
            }
        ],
    }
