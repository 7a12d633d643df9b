"""Assembles the dashboard's routes and background threads."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from jumpseat.fleet.dashboard import (
    correction_pages,
    exports,
    login_pages,
    overview_pages,
    review_pages,
    rollout_pages,
)
from jumpseat.fleet.dashboard.builds import BuildRunner
from jumpseat.fleet.dashboard.context import Site
from jumpseat.fleet.dashboard.middleware import make_page_route
from jumpseat.fleet.dashboard.monitoring import make_monitoring_routes
from jumpseat.fleet.dashboard.refresher import DashboardRefresher
from jumpseat.fleet.dashboard.trials import TrialRunner
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.conflicts import ManualCheckers

PAGES = (
    login_pages.PAGES
    | overview_pages.PAGES
    | review_pages.PAGES
    | correction_pages.PAGES
    | rollout_pages.PAGES
    | exports.PAGES
)


class Dashboard:
    """The routes for a server to mount. Their data stays current inside `running`."""

    def __init__(
        self, fleet: Fleet, backend: ReviewBackend | None, received: Mapping[str, int]
    ) -> None:
        """`received` is a live count of the events that reach the server, by outcome."""
        self.site = Site(
            fleet,
            DashboardRefresher(fleet, backend),
            BuildRunner(fleet, backend),
            TrialRunner(fleet, backend),
            ManualCheckers(fleet, backend),
        )
        self.routes: list[BaseRoute] = [
            *(make_page_route(self.site, address, *page) for address, page in PAGES.items()),
            *make_monitoring_routes(self.site, received),
            Mount("/static", StaticFiles(packages=[("jumpseat.fleet.dashboard", "static")])),
        ]

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.site.refresher.running():
            try:
                yield
            finally:
                self.site.builds.stop()
                self.site.trials.stop()
