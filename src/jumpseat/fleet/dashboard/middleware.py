"""What wraps every page: checks of the session, role and CSRF token, error pages and headers."""

import hmac
import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from sqlalchemy.exc import DBAPIError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from jumpseat.errors import JumpseatError
from jumpseat.fleet import products, staleness
from jumpseat.fleet.auth.credentials import generate_token, hash_token
from jumpseat.fleet.auth.roles import Role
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


def make_page_route(site: Site, address: str, role: Role, page: PageHandler) -> Route:
    """Wraps a handler in a route. `address` is a method and a path, as in "GET /review"."""
    method, path = address.split()

    async def route(request: Request) -> Response:
        body = await read_body(request) if method == "POST" else b""
        response = await run_in_threadpool(
            _handle_request, site, request, body, role, page, path == LOGIN_PATH
        )
        response.headers.update(_SECURITY_HEADERS)
        return response

    return Route(path, route, methods=[method])


def set_cookie(ctx: PageContext, response: Response, token: str) -> Response:
    secure = ctx.request.url.scheme == "https"
    response.set_cookie(cookie_name(ctx.fleet), token, secure=secure, httponly=True, samesite="lax")
    return response


def load_session(ctx: PageContext) -> PageContext:
    """Returns the context with the user of its token, if that has a session."""
    with ctx.fleet.database.reading() as db:
        if not (user := logins.find_session_user(db, ctx.token)):
            return ctx
        seen, known = staleness.read_clock(db), products.list_published(db)
    return replace(ctx, user=user.name, role=Role(user.role), products=known, seen=seen)


def is_cross_origin(headers: Mapping[str, str]) -> bool:
    if source := headers.get("sec-fetch-site"):
        return source not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _handle_request(
    site: Site, request: Request, body: bytes, role: Role, page: PageHandler, public: bool
) -> Response:
    token = request.cookies.get(cookie_name(site.fleet)) or generate_token()
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    form = {name: value.replace("\0", "") for name, value in fields}
    ctx = PageContext(site, request, token, form)
    try:
        ctx = load_session(ctx)
        if ctx.user:
            site.refresher.last_visit = time.monotonic()
        elif not public and "answer" not in form:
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
        if not (ctx.user or public):  # the login's form carries the text that was being written
            action = f"{LOGIN_PATH}?{urlencode({'next': ctx.link()})}"
            problem = "Your session has ended. Log in, and your text will still be there."
            return ctx.render("login", 401, problem=problem, action=action)
        if not ctx.role.includes(role):
            raise HTTPException(
                403, f"This needs the role {role}, and {ctx.user} has the role {ctx.role}."
            )
        return _submit(ctx, body, page) if request.method == "POST" and not public else page(ctx)
    except staleness.StaleFormError as error:
        return ctx.render("problem", 409, problem=str(error), stale=True)
    except HTTPException as error:
        return ctx.render("problem", error.status_code, problem=error.detail)
    except JumpseatError as error:
        if isinstance(error.__cause__, DBAPIError):
            _log.error("%s", error)
            return ctx.render("problem", 503, problem="The database cannot be used.")
        return ctx.render("problem", 422 if request.method == "POST" else 404, problem=str(error))


def _submit(ctx: PageContext, body: bytes, page: PageHandler) -> Response:
    """Runs a form's action. A repeat is stale, and leads to where the first submission led."""
    submission = ctx.site.submissions.find(hash_token(f"{ctx.token} {ctx.request.url} {body!r}"))
    with submission.lock:
        try:
            response = page(replace(ctx, repeated=bool(submission.location)))
        except staleness.StaleFormError:
            if not submission.location:
                raise
            return redirect(
                f"{submission.location}{'&' if '?' in submission.location else '?'}repeated=1"
            )
        submission.location = response.headers.get("location", submission.location)
        return response
