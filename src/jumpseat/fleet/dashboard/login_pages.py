"""Logging in and out."""

import re
import threading
import time

from starlette.responses import Response

from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.context import Pages, Visit, go
from jumpseat.fleet.dashboard.middleware import LOGIN, set_cookie

_OWN_ADDRESS = re.compile(r"/(?!/)[\w./?&=%+~-]*", re.ASCII)
_HASHING = threading.BoundedSemaphore(8)  # each holds a thread and 19 MB


def form(visit: Visit, problem: str = "", status: int = 200) -> Response:
    if visit.user and not problem:
        return go("/")
    return set_cookie(visit, visit.show("login", status, problem=problem), visit.token)


def log_in(visit: Visit) -> Response:
    name = visit.form.get("name", "").strip().lower()[:100]
    address = visit.request.client.host if visit.request.client else ""
    if not visit.site.throttle.allows(address, name, time.monotonic()):
        return form(visit, f"Too many attempts. Wait {logins.WINDOW_MINUTES} minutes.", 429)
    if not _HASHING.acquire(blocking=False):
        return form(visit, "Too many are logging in at once. Try again.", 429)
    try:
        token = logins.log_in(visit.fleet.database, name, visit.form.get("password", ""))
    finally:
        _HASHING.release()
    if not token:
        return form(visit, "The name or the password is wrong.", 401)
    visit.site.throttle.forgive(address, name)
    back = visit.query("next")
    return set_cookie(visit, go(back if _OWN_ADDRESS.fullmatch(back) else "/"), token)


def log_out(visit: Visit) -> Response:
    logins.log_out(visit.fleet.database, visit.token)
    return go(LOGIN)


PAGES: Pages = {f"GET {LOGIN}": form, f"POST {LOGIN}": log_in, "POST /logout": log_out}
