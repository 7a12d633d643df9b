"""The pages for rollouts and devices, with their actions."""

from typing import Any

from sqlalchemy import func, select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from jumpseat.errors import JumpseatError
from jumpseat.fleet import products, staleness, views
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard.context import PageContext, PageRoutes, redirect
from jumpseat.fleet.events.wipes import wipe
from jumpseat.fleet.review import preview, published
from jumpseat.fleet.review.flagged_questions import read_most_asked
from jumpseat.fleet.rollouts import control, plans
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.tables import Query

_ROLLOUTS_PER_PAGE, _DEVICES_PER_PAGE = 8, 50


def rollouts_page(ctx: PageContext, problem: str = "") -> Response:
    """Lists the rollouts. With `version`, it shows what that release changes, and can start it."""
    version = ctx.form.get("version") or ctx.query("version")
    with ctx.fleet.database.reading() as db:
        numbers = list(db.scalars(select(tables.rollouts.c.id).order_by(-tables.rollouts.c.id)))
        page = ctx.paginate(len(numbers), _ROLLOUTS_PER_PAGE, lambda offset: numbers[offset:])
        rollouts = [views.rollout(db, number) for number in page.rows]
        versions = {row.version: row.product for row in published.list_releases(db)}
    return ctx.render(
        "rollouts",
        422 if problem else 200,
        problem=problem,
        page=page,
        rollouts=rollouts,
        versions=versions,
        version=version if version in versions else None,
        **_describe_changes(ctx, version) if version in versions else {},
    )


def _describe_changes(ctx: PageContext, version: str) -> dict[str, Any]:
    """A release that cannot be compared can still go out, since it may be the way back."""
    found: dict[str, Any] = {"preview": None, "asked": None, "unavailable": ""}
    try:
        found["preview"] = shown = preview.make_preview(
            ctx.fleet, version, plans.RolloutPlan(), ctx.query("against")
        )
        with ctx.fleet.database.reading() as db:
            scope = products.read_event_scopes(db)[shown.release.product]
        asked = read_most_asked(ctx.site.refresher.engine, scope, preview.QUESTIONS_COMPARED)
        after = ctx.site.trials.find_answers(shown.release, [*asked])
        before = ctx.site.trials.find_answers(shown.against, [*asked]) if shown.against else None
        if after is not None and (before is not None or not shown.against):
            found["asked"] = preview.pair_answers(asked, before, after)
    except JumpseatError as error:
        found["unavailable"] = str(error)
    return found


def start_rollout(ctx: PageContext) -> Response:
    def read_list(name: str) -> list[str]:
        return ctx.form.get(name, "").replace(",", " ").split()

    def read_number(name: str, what: str) -> float | None:
        try:
            return float(typed) if (typed := ctx.form.get(name, "").strip()) else None
        except ValueError as error:
            raise JumpseatError(f"{what} is not a number.") from error

    try:
        halt_percent = read_number("halt_percent", "The share of failures")
        plan = plans.RolloutPlan(
            read_list("groups"),
            read_list("hardware"),
            plans.parse_stages(ctx.form.get("stages", "")) or None,
            plans.RolloutPlan.halt_percent if halt_percent is None else halt_percent,
            read_number("soak_minutes", "The time that a stage lasts"),
        )
        control.start(ctx.fleet, ctx.form.get("version", ""), plan, ctx.user, ctx.form_seen)
    except staleness.StaleFormError:
        raise
    except JumpseatError as error:
        return rollouts_page(ctx, str(error))
    return redirect("/rollouts?done=started")


def control_rollout(ctx: PageContext) -> Response:
    if ctx.path_param("action") not in list(control.RolloutAction):
        raise HTTPException(404, "There is no such page.")
    with ctx.fleet.database.writing() as db:
        control.apply_action(
            db,
            ctx.path_number(),
            control.RolloutAction(ctx.path_param("action")),
            ctx.user,
            ctx.form_seen,
        )
    return redirect(ctx.link("/rollouts"))


def read_device_search(ctx: PageContext) -> Query:
    """Selects the devices that the query asks for: by `q`, and by the rollout that `failed`."""
    failed = ctx.query("failed")
    number = int(failed[:9]) if failed.isdecimal() else None
    return views.search_devices(ctx.query("q").strip(), number)


def devices_page(ctx: PageContext) -> Response:
    matching = read_device_search(ctx)
    with ctx.fleet.database.reading() as db:
        count = db.execute(select(func.count()).select_from(matching.subquery())).scalar_one()
        ordered = matching.limit(_DEVICES_PER_PAGE)
        page = ctx.paginate(
            count, _DEVICES_PER_PAGE, lambda at: db.execute(ordered.offset(at)).all()
        )
    return ctx.render("devices", page=page, count=count)


def device_page(ctx: PageContext) -> Response:
    with ctx.fleet.database.reading() as db:
        return ctx.render(
            "device", device=views.device(db, ctx.path_param("name").replace("\0", ""))
        )


def wipe_device(ctx: PageContext) -> Response:
    name = ctx.path_param("name").replace("\0", "")
    with ctx.fleet.database.reading() as db:
        staleness.require_unchanged(db, ctx.form_seen, ["wipe"], "device", [name])
    wipe(ctx.fleet, name, ctx.user)
    return redirect(f"/devices/{name}?done=wiped")


PAGES: PageRoutes = {
    "GET /rollouts": (Role.VIEWER, rollouts_page),
    "POST /rollouts": (Role.RELEASER, start_rollout),
    "POST /rollouts/{number:int}/{action}": (Role.RELEASER, control_rollout),
    "GET /devices": (Role.VIEWER, devices_page),
    "GET /devices/{name}": (Role.VIEWER, device_page),
    "POST /devices/{name}/wipe": (Role.ADMIN, wipe_device),
}
