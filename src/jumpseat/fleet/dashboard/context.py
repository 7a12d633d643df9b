"""What a page handler receives, with helpers for its response."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from jumpseat.fleet.auth.credentials import hash_token
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard.builds import BuildRunner
from jumpseat.fleet.dashboard.logins import LoginThrottle
from jumpseat.fleet.dashboard.queues import ProductQueue
from jumpseat.fleet.dashboard.refresher import DashboardRefresher
from jumpseat.fleet.dashboard.rendering import TEMPLATES
from jumpseat.fleet.dashboard.submissions import SubmissionLog
from jumpseat.fleet.dashboard.trials import TrialRunner
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review.conflicts import ManualCheckers
from jumpseat.fleet.staleness import StaleFormError
from jumpseat.protocol.release import DEFAULT_PRODUCT

T = TypeVar("T")
_NOTICE_PARAMETERS = ("done", "which", "count", "repeated")  # they last for one page


@dataclass(frozen=True)
class Site:
    """The state that all requests to one dashboard share."""

    fleet: Fleet
    refresher: DashboardRefresher
    builds: BuildRunner
    trials: TrialRunner
    checkers: ManualCheckers
    throttle: LoginThrottle = field(default_factory=LoginThrottle)
    submissions: SubmissionLog = field(default_factory=SubmissionLog)


@dataclass(frozen=True)
class Pagination(Generic[T]):
    """One page of a longer list."""

    rows: Sequence[T]
    number: int  # from 1
    last: int


@dataclass(frozen=True)
class PageContext:
    """One request to a page, with its user and form. Templates get it as `ctx`."""

    site: Site
    request: Request
    token: str  # the session cookie's value. Before a login, it is random and matches no session
    form: Mapping[str, str]
    user: str = ""  # empty before a login
    role: Role = Role.VIEWER
    products: Sequence[str] = ()  # those that have a release
    seen: int = 0  # the fleet's clock, read before anything that the page shows
    repeated: bool = False  # this very form has already taken effect

    @property
    def fleet(self) -> Fleet:
        return self.site.fleet

    @property
    def product(self) -> str:
        """The product that the query names, or else the fleet's oldest."""
        known = self.products or [DEFAULT_PRODUCT]
        if (product := self.query("product") or known[0]) not in known:
            raise HTTPException(404, "The fleet has no release of such a product.")
        return product

    @property
    def queue(self) -> ProductQueue:
        return self.site.refresher.find_queue(self.product)

    @property
    def form_seen(self) -> int:
        """The fleet's clock when the submitted form was drawn."""
        if not self.form.get("seen") or (seen := self.form_number("seen")) > self.seen:
            raise StaleFormError("Nothing was changed, because this form is out of date.")
        return seen

    def form_number(self, name: str) -> int:
        """Returns the number in one of the form's hidden fields, or 0 if that is empty."""
        if not re.fullmatch("[0-9]{0,9}", value := self.form.get(name, "")):
            raise HTTPException(400, "This form is damaged. Open its page again.")
        return int(value or 0)

    @property
    def csrf_token(self) -> str:
        """The token in each form. Another site can make a browser send the cookie, but not this."""
        return hash_token(f"form {self.token}")

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").replace("\0", "")

    def path_param(self, name: str) -> Any:
        """Returns a parameter of the route's path."""
        return self.request.path_params[name]

    def path_number(self) -> int:
        if not 0 < (number := int(self.path_param("number"))) < 2**31:
            raise HTTPException(404, "There is no such page.")
        return number

    def link(self, path: str | None = None, **changes: object) -> str:
        """Returns the URL of `path`, by default this page, with this page's query and `changes`."""
        query = {**self.request.query_params, **dict.fromkeys(_NOTICE_PARAMETERS), **changes}
        kept = urlencode({name: value for name, value in query.items() if value})
        return f"{path or self.request.url.path}?{kept}".rstrip("?")

    def paginate(self, count: int, size: int, rows: Callable[[int], Sequence[T]]) -> Pagination[T]:
        """Returns the page that the query asks for, of a list of `count` rows.

        `rows(offset)` gives the rows from there on: at least `size`, if there are so many.
        """
        asked, last = self.query("page"), max(1, -(-count // size))
        number = min(max(int(asked[:9]), 1), last) if asked.isdecimal() else 1
        return Pagination(rows((number - 1) * size)[:size], number, last)

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        page = TEMPLATES.get_template(f"{template}.html")
        return HTMLResponse(page.render(ctx=self, refresher=self.site.refresher, **values), status)


def cookie_name(fleet: Fleet) -> str:
    """The session cookie's name. It differs by fleet, since a host's ports share cookies."""
    return f"jumpseat-{hash_token(fleet.authority.certificate.decode())[:8]}"


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


PageHandler = Callable[[PageContext], Response]
# By method and path, as in "GET /review": the least role that may use it, and its handler.
PageRoutes = dict[str, tuple[Role, PageHandler]]
