"""The HTTP API under /v1. Every route needs a device's or an operator's bearer token."""

import asyncio
import logging
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse, Response
from pydantic import BaseModel, ConfigDict, ValidationError
from sqlalchemy import Table
from sqlalchemy.exc import DBAPIError
from starlette.requests import ClientDisconnect

from jumpseat.errors import JumpseatError
from jumpseat.fleet import views
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.events import wipes
from jumpseat.fleet.events.ingest_queue import IngestQueue
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.plans import RolloutPlan
from jumpseat.fleet.storage import tables
from jumpseat.fleet.transport.jobs_api import JobsApi
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, RequestRejected
from jumpseat.protocol.stored import Json

_STORED_NAME = re.compile(r"files/[0-9a-f]{64}|metadata/(\d{1,20}\.)?[a-z]{1,9}\.json", re.ASCII)
_MAX_UNSTREAMED_BYTES = 1 << 16  # streaming a file costs four more thread handoffs
_log = logging.getLogger(__name__)
_DeviceReply = Response | Future[Json]


class _NewRollout(BaseModel):
    """The body of POST /v1/rollouts."""

    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not reach every device
    version: str
    plan: RolloutPlan = RolloutPlan()


def make_app(fleet: Fleet, jobs_api: JobsApi, ingest_queue: IngestQueue) -> FastAPI:
    app = FastAPI(openapi_url=None)
    _add_device_routes(app, fleet, jobs_api, ingest_queue)
    app.include_router(_make_operator_router(fleet), prefix="/v1")

    @app.exception_handler(RequestRejected)
    async def on_rejected(_: Request, error: RequestRejected) -> Response:
        return JSONResponse(error.reply, 400)

    @app.exception_handler(JumpseatError)
    async def on_error(_: Request, error: JumpseatError) -> Response:
        if isinstance(error.__cause__, DBAPIError):
            _log.error("%s", error)
            return JSONResponse({"detail": "The database cannot be used."}, 503)
        return JSONResponse({"detail": str(error)}, 422)

    return app


def _add_device_routes(
    app: FastAPI, fleet: Fleet, jobs_api: JobsApi, ingest_queue: IngestQueue
) -> None:
    """Adds the devices' routes. They carry most traffic, so they skip FastAPI's validation."""
    writer = ThreadPoolExecutor(1)

    def run_write(work: Callable[..., Json], *arguments: object) -> _DeviceReply:
        """SQLite may wait a minute for another writer, which the event loop must not."""
        if fleet.database.is_embedded:
            return writer.submit(work, *arguments)
        return JSONResponse(work(*arguments))

    def add(method: str, path: str, handler: Callable[[str, Request, bytes], _DeviceReply]) -> None:
        def handle(request: Request, body: bytes) -> _DeviceReply:
            device = authenticate(fleet, tables.devices, request)
            if request.path_params.get("thing", device) != device:
                raise HTTPException(403, "A device can act only as itself.")
            return handler(device, request, body)

        async def route(request: Request) -> Response:
            body = await read_body(request)
            if fleet.database.is_embedded:  # SQLite reads faster than a thread handoff
                reply = handle(request, body)
            else:
                reply = await run_in_threadpool(handle, request, body)
            if isinstance(reply, Future):
                return JSONResponse(await asyncio.shield(asyncio.wrap_future(reply)))
            return reply

        app.add_route(f"/v1/{path}", route, [method])

    def post_job(device: str, request: Request, body: bytes) -> _DeviceReply:
        return run_write(jobs_api.handle_job, device, request.path_params["operation"], body)

    def post_status(device: str, _: Request, body: bytes) -> _DeviceReply:
        return run_write(jobs_api.handle_status, device, body)

    def post_events(device: str, _: Request, body: bytes) -> _DeviceReply:
        return ingest_queue.submit(device, body)

    def get_file(_: str, request: Request, __: bytes) -> Response:
        name = request.scope["path"].removeprefix("/v1/")
        if _STORED_NAME.fullmatch(name):
            where = fleet.store.locate(name)
            if isinstance(where, str):
                return RedirectResponse(where)
            if where.is_file():
                if where.stat().st_size > _MAX_UNSTREAMED_BYTES or "Range" in request.headers:
                    return FileResponse(where)
                return Response(where.read_bytes(), media_type="application/octet-stream")
        raise HTTPException(404)

    add("POST", "things/{thing}/jobs/{operation:path}", post_job)
    add("POST", "things/{thing}/status", post_status)
    add("POST", "things/{thing}/events", post_events)
    add("GET", "metadata/{name}", get_file)
    add("GET", "files/{name}", get_file)


def _make_operator_router(fleet: Fleet) -> APIRouter:
    def operator(request: Request) -> str:
        return authenticate(fleet, tables.operators, request)

    router = APIRouter(dependencies=[Depends(operator)])
    Operator = Annotated[str, Depends(operator)]

    @router.get("/status")
    def get_status() -> Json:
        with fleet.database.reading() as db:
            return views.overview(db)

    @router.get("/log")
    def get_log() -> list[Json]:
        with fleet.database.reading() as db:
            return views.log(db)

    @router.get("/devices")
    def list_devices() -> list[Json]:
        with fleet.database.reading() as db:
            return views.all_devices(db)

    @router.get("/devices/{name}")
    def get_device(name: str) -> Json:
        with fleet.database.reading() as db:
            return views.device(db, name)

    @router.post("/devices/{name}/revoke")
    def revoke(name: str, by: Operator) -> Json:
        credentials.revoke(fleet, name, by)
        return get_device(name)

    @router.post("/devices/{name}/wipe")
    def wipe(name: str, by: Operator) -> Json:
        return {"erased": wipes.wipe(fleet, name, by)}

    @router.post("/rollouts")
    def start_rollout(by: Operator, body: Annotated[bytes, Depends(read_body)]) -> Json:
        try:
            request_body = _NewRollout.model_validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            raise JumpseatError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
        number = control.start(fleet, request_body.version, request_body.plan, by)
        with fleet.database.reading() as db:
            return views.rollout(db, number)

    @router.post("/rollouts/{number}/{action}")
    def control_rollout(
        number: Annotated[int, Path(gt=0, lt=2**31)], action: control.RolloutAction, by: Operator
    ) -> Json:
        with fleet.database.writing() as db:
            return views.rollout(db, control.apply_action(db, number, action, by))

    return router


def authenticate(fleet: Fleet, table: Table, request: Request) -> str:
    """Returns the device or operator in `table` whose token the request bears, or raises a 401."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (name := credentials.find_token_owner(fleet, table, token)):
        return name
    raise HTTPException(401, "This needs a valid token.", {"WWW-Authenticate": "Bearer"})


async def read_body(request: Request) -> bytes:
    """Reads a request's body, or raises a 413 once it exceeds the limit for a message."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_MESSAGE_BYTES:
                raise HTTPException(413, f"The limit is {MAX_MESSAGE_BYTES} bytes.")
    except ClientDisconnect as error:
        raise HTTPException(400) from error
    return bytes(body)
