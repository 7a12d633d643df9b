"""The dashboard as a whole: its routes, and the threads behind them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from jumpseat.fleet.dashboard import (
    exports,
    login_pages,
    overview_pages,
    review_pages,
    rollout_pages,
)
from jumpseat.fleet.dashboard.builds import Builds
from jumpseat.fleet.dashboard.context import Site
from jumpseat.fleet.dashboard.middleware import guarded
from jumpseat.fleet.dashboard.monitoring import monitoring_routes
from jumpseat.fleet.dashboard.refresher import Watcher
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review.tools import Tools

PAGES = (
    login_pages.PAGES
    | overview_pages.PAGES
    | review_pages.PAGES
    | rollout_pages.PAGES
    | exports.PAGES
)


class Dashboard:
    def __init__(self, fleet: Fleet, tools: Tools | None, received: Mapping[str, int]) -> None:
        """`received` counts the events that reach the server, by what became of them."""
        self.site = Site(fleet, Watcher(fleet, tools), Builds(fleet, tools))
        self.routes: list[BaseRoute] = [
            *(guarded(self.site, address, page) for address, page in PAGES.items()),
            *monitoring_routes(self.site, received),
            Mount("/static", StaticFiles(packages=[("jumpseat.fleet.dashboard", "static")])),
        ]

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.site.watcher.running():
            try:
                yield
            finally:
                self.site.builds.stop()
