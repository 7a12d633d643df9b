"""Schemas for the messages that devices send. Unknown fields are ignored."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from jumpseat.protocol.events import MAX_BATCH_EVENTS
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, ErrorCode, RequestRejected
from jumpseat.protocol.stored import Json

M = TypeVar("M", bound=BaseModel)
_Text = Annotated[str, Field(min_length=1, max_length=1024, pattern=r"^\P{Cc}*$")]


class ClientTokenMessage(BaseModel):
    """The token that a reply echoes. It is parsed first, so that a rejection can carry it too."""

    clientToken: Annotated[str, Field(max_length=128)] | None = None


class JobRequest(BaseModel):
    """The body of any Jobs request, with AWS's field names."""

    status: Literal["IN_PROGRESS", "SUCCEEDED", "FAILED", "REJECTED"] | None = None
    statusDetails: Annotated[dict[_Text, _Text], Field(max_length=10)] | None = None
    expectedVersion: int | None = None
    includeJobDocument: bool | None = None
    includeJobExecutionState: bool = False


class BatchMessage(ClientTokenMessage):
    """A batch of events. They are validated later, one by one, so a bad one loses no other."""

    era: Annotated[int, Field(ge=0, lt=2**62)] = 0
    events: Annotated[list[Any], Field(max_length=MAX_BATCH_EVENTS)]


class FirehoseRecord(BatchMessage):
    """A batch as Firehose delivers it, with the fields that the IoT rule adds."""

    device: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    received_ms: Annotated[int, Field(ge=0)] | None = None


class StatusMessage(BaseModel):
    """A device's report of the release that it runs, and of any failures."""

    version: _Text | None
    since: Annotated[float, Field(ge=0, lt=2**37)] | None
    failed: Annotated[dict[_Text, _Text], Field(max_length=256)]  # reasons, by digest
    problem: _Text | None


def parse_message(model: type[M], payload: bytes) -> M:
    """Validates a JSON payload, or raises Rejected with the first error."""
    if len(payload) > MAX_MESSAGE_BYTES:
        raise make_rejection(ErrorCode.INVALID_REQUEST, f"The limit is {MAX_MESSAGE_BYTES} bytes.")
    try:
        return model.model_validate_json(payload or b"{}")
    except ValidationError as error:
        first = error.errors()[0]
        code = (
            ErrorCode.INVALID_JSON if first["type"] == "json_invalid" else ErrorCode.INVALID_REQUEST
        )
        raise make_rejection(code, f"{(*first['loc'], 'The body')[0]}: {first['msg']}") from None


def make_rejection(code: ErrorCode, message: str, state: Json | None = None) -> RequestRejected:
    return RequestRejected(
        {"code": code, "message": message} | ({"executionState": state} if state else {})
    )
