"""The AWS IoT Jobs protocol, which both transports carry."""

import json
import re
from enum import StrEnum

from jumpseat.protocol.stored import Json

MAX_MESSAGE_BYTES = 131_072
START_NEXT = "start-next"
OPERATION = "jumpseat-install"  # a job's document is {"operation": OPERATION, "release": VERSION}
SUPERSEDED = "Superseded:"  # starts the reason of a REJECTED job that is not a failure


class JobStatus(StrEnum):
    """The status of a job on one device."""

    QUEUED = "QUEUED"
    IN_PROGRESS = "IN_PROGRESS"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    REJECTED = "REJECTED"
    CANCELED = "CANCELED"


class ErrorCode(StrEnum):
    """The error code in a rejected request's reply."""

    INVALID_TOPIC = "InvalidTopic"
    INVALID_JSON = "InvalidJson"
    INVALID_REQUEST = "InvalidRequest"
    INVALID_STATE_TRANSITION = "InvalidStateTransition"
    NOT_FOUND = "ResourceNotFound"
    VERSION_MISMATCH = "VersionMismatch"
    TERMINAL_STATE = "TerminalStateReached"
    THROTTLED = "RequestThrottled"
    INTERNAL_ERROR = "InternalError"


class RequestRejected(Exception):
    """The fleet refused a request, on the `rejected` topic or with an HTTP status of 400."""

    def __init__(self, reply: Json) -> None:
        super().__init__(f"{reply.get('code')}: {reply.get('message')}")
        self.reply = reply

    @property
    def is_temporary(self) -> bool:
        """Whether the same request may succeed later."""
        return self.reply.get("code") in (ErrorCode.THROTTLED, ErrorCode.INTERNAL_ERROR)


def make_job_document(version: str) -> Json:
    return {"operation": OPERATION, "release": version}


def parse_rollout_number(job: str | None) -> str | None:
    """Returns the N of a job's id: rollout-N from our server, or jumpseat-N-... through AWS."""
    found = re.match(r"(?:rollout|jumpseat)-(\d+)", job or "")
    return found[1] if found else None


def to_status_detail(text: str) -> str:
    """Makes `text` printable and short, so that `statusDetails` accepts it and a message holds
    many."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable[:300] or "-"


def encode_message(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")


def jobs_topic(thing: str, operation: str) -> str:
    return f"$aws/things/{thing}/jobs/{operation}"


def status_topic(thing: str) -> str:
    return f"jumpseat/{thing}/status"
