"""Errors in OpenAI's format. Clients retry after 408, 429 and 5xx, and after nothing else."""

import asyncio
import logging
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from jumpseat.errors import JumpseatError

Json = dict[str, Any]

_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_log = logging.getLogger(__name__)


class ApiError(JumpseatError):
    """An error response: a message, an HTTP status, and OpenAI's `param` and `code`."""

    def __init__(
        self, message: str, status: int = 400, *, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def from_exception(cls, error: BaseException) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        if isinstance(error, JumpseatError):
            return cls(str(error))
        if isinstance(error, HTTPException):
            return cls(error.detail, error.status_code)
        if isinstance(error, asyncio.CancelledError):
            return cls("The server is stopping.", 503)
        _log.error("A request failed.", exc_info=error)
        return cls("The server failed. Its standard error has the cause.", 500)

    def to_body(self) -> Json:
        error_type = _ERROR_TYPES.get(
            self.status, "server_error" if self.status >= 500 else "invalid_request_error"
        )
        fields = {"message": str(self), "type": error_type, "param": self.param, "code": self.code}
        return {"error": fields}

    def to_response(self) -> Response:
        return JSONResponse(self.to_body(), self.status, _HEADERS.get(self.status))
