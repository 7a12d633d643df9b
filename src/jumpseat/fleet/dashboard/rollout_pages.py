"""Rollouts with their controls, and devices."""

from sqlalchemy import func, or_, select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from jumpseat.errors import JumpseatError
from jumpseat.fleet import views
from jumpseat.fleet.dashboard.context import Pages, Visit, go
from jumpseat.fleet.events.wipes import wipe
from jumpseat.fleet.review import published
from jumpseat.fleet.rollouts import control, plans
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.tables import devices

_ROLLOUTS_ON_A_PAGE, _DEVICES_ON_A_PAGE = 8, 50


def listed(visit: Visit, problem: str = "") -> Response:
    with visit.fleet.database.reading() as db:
        numbers = list(db.scalars(select(tables.rollouts.c.id).order_by(-tables.rollouts.c.id)))
        page = visit.paged(len(numbers), _ROLLOUTS_ON_A_PAGE, lambda offset: numbers[offset:])
        return visit.show(
            "rollouts",
            422 if problem else 200,
            problem=problem,
            page=page,
            rollouts=[views.rollout(db, number) for number in page.rows],
            versions=published.versions(db),
        )


def start(visit: Visit) -> Response:
    def words(name: str) -> list[str]:
        return visit.form.get(name, "").replace(",", " ").split()

    def amount(name: str, what: str) -> float:
        try:
            return float(visit.form.get(name) or getattr(plans.Plan, name))
        except ValueError as error:
            raise JumpseatError(f"{what} is not a number.") from error

    try:
        plan = plans.Plan(
            words("groups"),
            words("hardware"),
            plans.percentages(visit.form.get("stages") or "100"),
            amount("halt_percent", "The share of failures"),
            amount("soak_minutes", "The time that a stage lasts"),
        )
        control.start(visit.fleet, visit.form.get("version", ""), plan, visit.user)
    except JumpseatError as error:
        return listed(visit, str(error))
    return go("/rollouts?done=started")


def control_rollout(visit: Visit) -> Response:
    if visit.part("action") not in list(control.Action):
        raise HTTPException(404, "There is no such page.")
    with visit.fleet.database.writing() as db:
        control.control(db, visit.number(), control.Action(visit.part("action")), visit.user)
    return go(visit.link("/rollouts"))


def all_devices(visit: Visit) -> Response:
    chosen = select(devices)
    if words := visit.query("q").strip():
        columns = devices.c["name", "group", "hardware", "version"]
        chosen = chosen.where(or_(*(c.icontains(words, autoescape=True) for c in columns)))
    with visit.fleet.database.reading() as db:
        count = db.execute(select(func.count()).select_from(chosen.subquery())).scalar_one()
        ordered = chosen.order_by(devices.c.name).limit(_DEVICES_ON_A_PAGE)
        page = visit.paged(
            count, _DEVICES_ON_A_PAGE, lambda at: db.execute(ordered.offset(at)).all()
        )
    return visit.show("devices", page=page, count=count)


def device(visit: Visit) -> Response:
    with visit.fleet.database.reading() as db:
        return visit.show("device", device=views.device(db, visit.part("name").replace("\0", "")))


def wipe_device(visit: Visit) -> Response:
    wipe(visit.fleet, name := visit.part("name").replace("\0", ""), visit.user)
    return go(f"/devices/{name}?done=wiped")


PAGES: Pages = {
    "GET /rollouts": listed,
    "POST /rollouts": start,
    "POST /rollouts/{number:int}/{action}": control_rollout,
    "GET /devices": all_devices,
    "GET /devices/{name}": device,
    "POST /devices/{name}/wipe": wipe_device,
}
