"""What wraps every page: the session check, CSRF protection, error pages and security headers."""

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
from jumpseat.fleet.auth.credentials import generate_token
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.context import PageContext, PageHandler, Site, cookie_name, redirect
from jumpseat.fleet.transport.routes import read_body

LOGIN_PATH = "/login"
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # or a browser would keep a wiped device's words
}
_log = logging.getLogger(__name__)


def make_page_route(site: Site, address: str, page: PageHandler) -> Route:
    """Wraps a handler in a route. `address` is a method and a path, as in "GET /review"."""
    method, path = address.split()

    async def route(request: Request) -> Response:
        body = await read_body(request) if method == "POST" else b""
        response = await run_in_threadpool(
            _handle_request, site, request, body, page, path == LOGIN_PATH
        )
        response.headers.update(_SECURITY_HEADERS)
        return response

    return Route(path, route, methods=[method])


def set_cookie(ctx: PageContext, response: Response, token: str) -> Response:
    secure = ctx.request.url.scheme == "https"
    response.set_cookie(cookie_name(ctx.fleet), token, secure=secure, httponly=True, samesite="lax")
    return response


def is_cross_origin(headers: Mapping[str, str]) -> bool:
    if source := headers.get("sec-fetch-site"):
        return source not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _handle_request(
    site: Site, request: Request, body: bytes, page: PageHandler, public: bool
) -> Response:
    token = request.cookies.get(cookie_name(site.fleet)) or generate_token()
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    form = {name: value.replace("\0", "") for name, value in fields}
    ctx = PageContext(site, request, token, "", form)
    try:
        ctx = PageContext(
            site, request, token, logins.find_session_user(site.fleet.database, token) or "", form
        )
        if ctx.user:
            site.refresher.last_visit = time.monotonic()
        elif not public:
            next_path = ctx.link() if request.method == "GET" else "/"
            return redirect(
                LOGIN_PATH if next_path == "/" else f"{LOGIN_PATH}?{urlencode({'next': next_path})}"
            )
        if request.method == "POST" and (
            is_cross_origin(request.headers)
            or not hmac.compare_digest(form.get("proof", "").encode(), ctx.csrf_token.encode())
        ):
            raise HTTPException(
                403, "This form is out of date, or came from another site. Open its page again."
            )
        return page(ctx)
    except HTTPException as error:
        return ctx.render("problem", error.status_code, problem=error.detail)
    except JumpseatError as error:
        if isinstance(error.__cause__, DBAPIError):
            _log.error("%s", error)
            return ctx.render("problem", 503, problem="The database cannot be used.")
        return ctx.render("problem", 422 if request.method == "POST" else 404, problem=str(error))
