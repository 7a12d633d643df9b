"""How far each correction has come: into the latest release, and onto devices."""

from collections.abc import Mapping
from dataclasses import dataclass

from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import contents, preview, published
from jumpseat.fleet.review.contents import ReleaseContents
from jumpseat.fleet.review.corrections import Correction


@dataclass(frozen=True)
class CorrectionReach:
    """Where one correction is said."""

    in_latest: bool  # the latest release gives its approved text
    outdated_in_latest: bool  # that release gives a text that it no longer has
    devices: int  # that give its approved text
    outdated_devices: int


@dataclass(frozen=True)
class ShippingState:
    """A product's latest release and those that its devices run, with what each holds."""

    latest: str | None
    is_unsent: bool  # the latest has had no rollout, and no stick
    running: Mapping[str, int]  # devices, by version
    releases: Mapping[str, ReleaseContents]

    @property
    def devices(self) -> int:
        return sum(self.running.values())

    def trace(self, correction: Correction) -> CorrectionReach:
        current = {v for v, held in self.releases.items() if held.has(correction)}
        outdated = {v for v, held in self.releases.items() if held.has_earlier_text(correction)}
        counts = (sum(self.running.get(v, 0) for v in found) for found in (current, outdated))
        return CorrectionReach(self.latest in current, self.latest in outdated, *counts)


def read_shipping(fleet: Fleet, product: str) -> ShippingState:
    with fleet.database.reading() as db:
        listed, running = published.list_releases(db, product), preview.count_devices(db, product)
    latest = listed[0].version if listed else None
    relevant = (row for row in listed if row.version == latest or row.version in running)
    return ShippingState(
        latest,
        bool(listed) and not listed[0].order,
        running,
        contents.load_readable(fleet, relevant),
    )
