"""Files that start the updater: systemd units, and a Greengrass Lite recipe."""

import shlex
import sys
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from jumpseat.errors import JumpseatError
from jumpseat.protocol.stored import Json

_MINUTES_BETWEEN_PASSES = 15
# Greengrass Lite restarts a failed component at once, and gives up after 3 starts in an hour.
_MINUTES_AFTER_FAILURE = 21

# Greengrass takes whatever is in braces for a variable of its own. It starts this as root.
_RUN_SCRIPT = """set -e
owner=$(stat -c %u "$folder")
as_owner="setpriv --reset-env --reuid $owner --regid $(id -g "$owner") --init-groups"
jumpseat={work:path}/venv/bin/jumpseat
status=$($as_owner "$jumpseat" device status "$folder")
if echo "$status" | grep -qxF "name: "{iot:thingName} && [ -e "$folder/identity.pem" ]; then
    echo "The device has Greengrass's name, and so its MQTT client id. Enrol it under another." >&2
    exit 1
fi
failed={work:path}/failed-$(cat /proc/sys/kernel/random/boot_id)
if [ -e "$failed" ]; then sleep $after_failure; fi
rm -f {work:path}/failed-*
while $as_owner "$jumpseat" device update "$folder" --timer; do sleep $between; done
mkdir "$failed"
exit 1
"""


def make_systemd_units(folder: Path, talk_options: list[str]) -> dict[str, str]:
    """Returns the text of each unit by its file name. The units run the launcher.

    The guide's unit keeps the cabin's words off the disk itself, since a release may carry an
    application that prints them.
    """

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
ExecStart={format_command("talk", str(folder), *talk_options)}
StandardOutput=null
StandardError=journal
LimitCORE=0
MemorySwapMax=0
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
    rolls back in full. It runs as the owner of the device's folder, and a failed pass ends the
    component with an error, which Greengrass records.
    """
    if not folder.startswith("/") or "{" in folder:
        raise JumpseatError(f"Greengrass needs a full path with no braces, and not {folder}.")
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
        "umask 022 && chmod 755 {work:path} && python3 -m venv {work:path}/venv && "
        "{work:path}/venv/bin/pip install --no-index --force-reinstall {artifacts:path}/*.whl"
    )
    settings = (
        f"folder={shlex.quote(folder)}\n"
        f"between={60 * _MINUTES_BETWEEN_PASSES} after_failure={60 * _MINUTES_AFTER_FAILURE}\n"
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
                "Lifecycle": {
                    "install": {"Script": install, "Timeout": "900"},
                    "run": {"Script": settings + _RUN_SCRIPT, "RequiresPrivilege": True},
                },
            }
        ],
    }
