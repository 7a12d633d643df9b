"""The server's routes. Each one needs a device's token or an operator's."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse, Response
from pydantic import BaseModel, ConfigDict, ValidationError
from sqlalchemy import Table
from sqlalchemy.exc import DBAPIError
from starlette.requests import ClientDisconnect

from jumpseat.errors import JumpseatError
from jumpseat.fleet import credentials, rollouts, tables, views
from jumpseat.fleet.desk import Desk
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.plans import Plan
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, Rejected
from jumpseat.protocol.stored import Json

_STORED = re.compile(r"files/[0-9a-f]{64}|metadata/(\d{1,20}\.)?[a-z]{1,9}\.json", re.ASCII)
_log = logging.getLogger(__name__)


class _NewRollout(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not reach every device
    version: str
    plan: Plan = Plan()


def make_app(fleet: Fleet, desk: Desk) -> FastAPI:
    app = FastAPI(openapi_url=None)
    _add_device_routes(app, fleet, desk)
    app.include_router(_operator_routes(fleet), prefix="/v1")

    @app.exception_handler(Rejected)
    async def rejected(_: Request, error: Rejected) -> Response:
        return JSONResponse(error.reply, 400)

    @app.exception_handler(JumpseatError)
    async def refused(_: Request, error: JumpseatError) -> Response:
        if isinstance(error.__cause__, DBAPIError):
            _log.error("%s", error)
            return JSONResponse({"detail": "The database cannot be used."}, 503)
        return JSONResponse({"detail": str(error)}, 422)

    return app


def _add_device_routes(app: FastAPI, fleet: Fleet, desk: Desk) -> None:
    """These are the busy ones, so they leave out FastAPI's checks of parameters."""

    def message(answer: Callable[[str, str, bytes], Json]) -> Callable[[Request], object]:
        def handle(request: Request, body: bytes) -> Response:
            device = _caller(fleet, tables.devices, request)
            if device != request.path_params["thing"]:
                raise HTTPException(403, "A device can act only as itself.")
            return JSONResponse(answer(device, request.path_params.get("operation", ""), body))

        async def route(request: Request) -> Response:
            return await run_in_threadpool(handle, request, await _body(request))

        return route

    def stored(request: Request) -> Response:
        _caller(fleet, tables.devices, request)
        name = request.url.path.removeprefix("/v1/")
        if _STORED.fullmatch(name):
            where = fleet.store.locate(name)
            if isinstance(where, Path) and where.is_file():
                return FileResponse(where)
            if isinstance(where, str):
                return RedirectResponse(where)
        raise HTTPException(404)

    status = message(lambda device, _, body: desk.status(device, body))
    app.add_route("/v1/things/{thing}/jobs/{operation:path}", message(desk.job), ["POST"])
    app.add_route("/v1/things/{thing}/status", status, ["POST"])
    app.add_route("/v1/metadata/{name}", stored)
    app.add_route("/v1/files/{name}", stored)


def _operator_routes(fleet: Fleet) -> APIRouter:
    def operator(request: Request) -> str:
        return _caller(fleet, tables.operators, request)

    router = APIRouter(dependencies=[Depends(operator)])
    By = Annotated[str, Depends(operator)]

    @router.get("/status")
    def status() -> Json:
        with fleet.database.reading() as db:
            return views.overview(db)

    @router.get("/log")
    def log() -> list[Json]:
        with fleet.database.reading() as db:
            return views.log(db)

    @router.get("/devices")
    def devices() -> list[Json]:
        with fleet.database.reading() as db:
            return views.all_devices(db)

    @router.get("/devices/{name}")
    def device(name: str) -> Json:
        with fleet.database.reading() as db:
            return views.device(db, name)

    @router.post("/devices/{name}/revoke")
    def revoke(name: str, by: By) -> Json:
        credentials.revoke(fleet, name, by)
        return device(name)

    @router.post("/rollouts")
    def start(by: By, body: Annotated[bytes, Depends(_body)]) -> Json:
        try:
            asked = _NewRollout.model_validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            raise JumpseatError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
        number = rollouts.start(fleet, asked.version, asked.plan, by)
        with fleet.database.reading() as db:
            return views.rollout(db, number)

    @router.post("/rollouts/{number}/{action}")
    def control(
        number: Annotated[int, InPath(gt=0, lt=2**31)], action: rollouts.Action, by: By
    ) -> Json:
        with fleet.database.writing() as db:
            return views.rollout(db, rollouts.control(db, number, action, by))

    return router


def _caller(fleet: Fleet, table: Table, request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (name := credentials.holder(fleet, table, token)):
        return name
    raise HTTPException(401, "This needs a valid token.", {"WWW-Authenticate": "Bearer"})


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_MESSAGE_BYTES:
                raise HTTPException(413, f"The limit is {MAX_MESSAGE_BYTES} bytes.")
    except ClientDisconnect as error:
        raise HTTPException(400) from error
    return bytes(body)
