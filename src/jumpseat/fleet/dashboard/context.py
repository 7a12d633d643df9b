"""What a page is given, and how it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from jumpseat.fleet.auth.credentials import hashed
from jumpseat.fleet.dashboard.builds import Builds
from jumpseat.fleet.dashboard.logins import Throttle
from jumpseat.fleet.dashboard.refresher import Watcher
from jumpseat.fleet.dashboard.rendering import TEMPLATES
from jumpseat.fleet.folder import Fleet

T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    fleet: Fleet
    watcher: Watcher
    builds: Builds
    throttle: Throttle = field(default_factory=Throttle)


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    number: int  # from 1
    last: int


@dataclass(frozen=True)
class Visit:
    site: Site
    request: Request
    token: str  # the cookie's. Before a login, it is no session's
    user: str  # empty before a login
    form: Mapping[str, str]

    @property
    def fleet(self) -> Fleet:
        return self.site.fleet

    @property
    def proof(self) -> str:
        """In each form. Another site can make a browser send the cookie, but cannot know this."""
        return hashed(f"form {self.token}")

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").replace("\0", "")

    def part(self, name: str) -> Any:
        """Of the path."""
        return self.request.path_params[name]

    def number(self) -> int:
        if not 0 < (number := int(self.part("number"))) < 2**31:
            raise HTTPException(404, "There is no such page.")
        return number

    def link(self, path: str | None = None, **changes: object) -> str:
        """This page, or another, with this page's filters."""
        query = {**self.request.query_params, "done": None, "which": None, **changes}
        kept = urlencode({name: value for name, value in query.items() if value})
        return f"{path or self.request.url.path}?{kept}".rstrip("?")

    def paged(self, count: int, size: int, rows: Callable[[int], Sequence[T]]) -> Paged[T]:
        """`rows` gets the offset, and gives at least `size` where there are so many."""
        asked, last = self.query("page"), max(1, -(-count // size))
        number = min(max(int(asked[:9]), 1), last) if asked.isdecimal() else 1
        return Paged(rows((number - 1) * size)[:size], number, last)

    def show(self, template: str, status: int = 200, **values: object) -> Response:
        page = TEMPLATES.get_template(f"{template}.html")
        return HTMLResponse(page.render(visit=self, watcher=self.site.watcher, **values), status)


def cookie_name(fleet: Fleet) -> str:
    """Browsers share cookies between a host's ports, so each fleet has its own."""
    return f"jumpseat-{hashed(fleet.authority.certificate.decode())[:8]}"


def go(address: str) -> Response:
    return RedirectResponse(address, 303)


Page = Callable[[Visit], Response]
Pages = dict[str, Page]  # by method and path, as in "GET /review"
