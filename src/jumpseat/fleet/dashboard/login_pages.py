"""The login page, and the handlers that log in and out."""

import re
import threading
import time
from dataclasses import replace

from starlette.responses import Response

from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.context import PageContext, PageRoutes, redirect
from jumpseat.fleet.dashboard.correction_pages import show_draft
from jumpseat.fleet.dashboard.middleware import LOGIN_PATH, load_session, set_cookie

_LOCAL_PATH = re.compile(r"/(?!/)[\w./?&=%+~-]*", re.ASCII)
_HASHING_SLOTS = threading.BoundedSemaphore(8)  # each holds a thread and 19 MB


def login_page(ctx: PageContext, problem: str = "", status: int = 200) -> Response:
    if ctx.user and not problem:
        return redirect("/")
    return set_cookie(ctx, ctx.render("login", status, problem=problem), ctx.token)


def log_in(ctx: PageContext) -> Response:
    name = ctx.form.get("name", "").strip().lower()[:100]
    address = ctx.request.client.host if ctx.request.client else ""
    if not ctx.site.throttle.try_attempt(address, name, time.monotonic()):
        return login_page(ctx, f"Too many attempts. Wait {logins.WINDOW_MINUTES} minutes.", 429)
    if not _HASHING_SLOTS.acquire(blocking=False):
        return login_page(ctx, "Too many are logging in at once. Try again.", 429)
    try:
        token = logins.log_in(ctx.fleet.database, name, ctx.form.get("password", ""))
    finally:
        _HASHING_SLOTS.release()
    if not token:
        return login_page(ctx, "The name or the password is wrong.", 401)
    ctx.site.throttle.reset(address, name)
    next_path = ctx.query("next") if _LOCAL_PATH.fullmatch(ctx.query("next")) else "/"
    if "answer" in ctx.form:
        return set_cookie(
            ctx, show_draft(load_session(replace(ctx, token=token)), next_path), token
        )
    return set_cookie(ctx, redirect(next_path), token)


def log_out(ctx: PageContext) -> Response:
    logins.log_out(ctx.fleet.database, ctx.token)
    return redirect(LOGIN_PATH)


PAGES: PageRoutes = {
    f"GET {LOGIN_PATH}": (Role.VIEWER, login_page),
    f"POST {LOGIN_PATH}": (Role.VIEWER, log_in),
    "POST /logout": (Role.VIEWER, log_out),
}
