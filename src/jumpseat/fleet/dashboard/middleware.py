"""What stands before every page: the login, the check for forged requests, and the headers."""

import hmac
import logging
import time
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from sqlalchemy.exc import DBAPIError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.credentials import new_token
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.context import Page, Site, Visit, cookie_name, go
from jumpseat.fleet.transport.routes import body_of

LOGIN = "/login"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # or a browser would keep a wiped device's words
}
_log = logging.getLogger(__name__)


def guarded(site: Site, address: str, page: Page) -> Route:
    method, path = address.split()

    async def route(request: Request) -> Response:
        body = await body_of(request) if method == "POST" else b""
        response = await run_in_threadpool(_answer, site, request, body, page, path == LOGIN)
        response.headers.update(_HEADERS)
        return response

    return Route(path, route, methods=[method])


def set_cookie(visit: Visit, response: Response, token: str) -> Response:
    secure = visit.request.url.scheme == "https"
    response.set_cookie(
        cookie_name(visit.fleet), token, secure=secure, httponly=True, samesite="lax"
    )
    return response


def comes_from_elsewhere(headers: Mapping[str, str]) -> bool:
    if source := headers.get("sec-fetch-site"):
        return source not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _answer(site: Site, request: Request, body: bytes, page: Page, public: bool) -> Response:
    token = request.cookies.get(cookie_name(site.fleet)) or new_token()
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    form = {name: value.replace("\0", "") for name, value in fields}
    visit = Visit(site, request, token, "", form)
    try:
        visit = Visit(site, request, token, logins.user_of(site.fleet.database, token) or "", form)
        if visit.user:
            site.watcher.visited = time.monotonic()
        elif not public:
            back = visit.link() if request.method == "GET" else "/"
            return go(LOGIN if back == "/" else f"{LOGIN}?{urlencode({'next': back})}")
        if request.method == "POST" and (
            comes_from_elsewhere(request.headers)
            or not hmac.compare_digest(form.get("proof", "").encode(), visit.proof.encode())
        ):
            raise HTTPException(
                403, "This form is out of date, or came from another site. Open its page again."
            )
        return page(visit)
    except HTTPException as error:
        return visit.show("problem", error.status_code, problem=error.detail)
    except JumpseatError as error:
        if isinstance(error.__cause__, DBAPIError):
            _log.error("%s", error)
            return visit.show("problem", 503, problem="The database cannot be used.")
        return visit.show("problem", 422 if request.method == "POST" else 404, problem=str(error))
