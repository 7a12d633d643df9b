"""Products: the kinds of thing that a fleet's devices are, each with a manual of its own.

A release, a correction and a review queue belong to one product. So does a device, from its
enrolment or from its first rollout. A product exists once a release or a device names it. Versions
are unique in the whole fleet, so an event's release tells its product.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.storage.tables import devices, releases
from jumpseat.protocol.release import DEFAULT_PRODUCT, clean_product_name


@dataclass(frozen=True)
class EventScope:
    """Selects one product's events by their release. Its fields are parameters of the SQL."""

    releases: str  # versions, each between spaces
    listed: bool  # whether the events of those are wanted, or all the others


def list_published(db: Connection) -> list[str]:
    """Returns the products that have a release, the oldest first."""
    grouped = select(releases.c.product).group_by(releases.c.product)
    return list(db.scalars(grouped.order_by(func.min(releases.c.published))))


def list_products(db: Connection) -> list[str]:
    """Returns the products that have a release, and then those that have only devices."""
    named = select(devices.c.product).where(
        devices.c.token.is_not(None), devices.c.product.is_not(None)
    )
    return [*dict.fromkeys([*list_published(db), *sorted(db.scalars(named.distinct()))])]


def normalize_name(db: Connection, name: str) -> str:
    """Validates a product's name, and spells it as the fleet already does, if it has it."""
    name = clean_product_name(name)
    known = (*list_products(db), DEFAULT_PRODUCT)
    return next((other for other in known if other.casefold() == name.casefold()), name)


def choose_product(db: Connection, name: str | None) -> str:
    """Returns the published product that a command names, or else the fleet's only one."""
    known = list_published(db) or [DEFAULT_PRODUCT]
    if name is None and len(known) == 1:
        return known[0]
    if name is not None and (name := normalize_name(db, name)) in known:
        return name
    problem = f"has no release of {name!r}" if name else "has several products"
    raise JumpseatError(f"The fleet {problem}. Name one with --product: {', '.join(known)}.")


def read_event_scopes(db: Connection) -> dict[str, EventScope]:
    """Returns each published product's scope. Events of an unknown release go to the oldest."""
    first, *others = list_published(db) or [DEFAULT_PRODUCT]
    rows = db.execute(select(releases.c.version, releases.c.product).order_by("version")).all()

    def join_versions(products: list[str]) -> str:
        return "".join(f" {row.version} " for row in rows if row.product in products)

    scopes = {product: EventScope(join_versions([product]), True) for product in others}
    return {first: EventScope(join_versions(others), False)} | scopes
