"""`fleet changes`, and the same account that `fleet rollout` gives before it starts."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jumpseat.cli.fleet.shared import FleetArgument, VersionArgument, open_fleet, quote
from jumpseat.cli.options import Json
from jumpseat.errors import JumpseatError

if TYPE_CHECKING:
    from jumpseat.fleet.folder import Fleet
    from jumpseat.fleet.review.answers import AnswerChange
    from jumpseat.fleet.review.preview import AskedQuestion, RolloutPreview
    from jumpseat.fleet.rollouts.plans import RolloutPlan

_LATEST_EVENTS = 300_000  # from which the frequent questions are counted, so that none waits long
_KINDS = ("added", "changed", "gone")


def changes(
    folder: FleetArgument,
    version: VersionArgument,
    against: Annotated[
        str | None, typer.Option("--from", help="By default, the release that most devices run.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what a rollout of a release would change, and start nothing."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.review.preview import make_preview
    from jumpseat.fleet.rollouts.plans import RolloutPlan

    shown = make_preview(fleet, version, RolloutPlan(), against)
    if as_json:
        print(json.dumps(_to_json(shown, _ask_frequent(fleet, shown))))
    else:
        print(_format_answers(shown), flush=True)
        print(_format_asked(shown, _ask_frequent(fleet, shown)))


def print_before_rollout(fleet: "Fleet", version: str, plan: "RolloutPlan") -> None:
    """A release that cannot be compared can still go out, since it may be the way back."""
    from jumpseat.fleet.releases.publishing import find_release
    from jumpseat.fleet.review.preview import make_preview
    from jumpseat.fleet.rollouts.control import select_targets

    with fleet.database.reading() as db:
        select_targets(db, find_release(db, version).product, plan)  # a mistake ends the command
    try:
        print(_format_answers(shown := make_preview(fleet, version, plan)), flush=True)
        print(_format_asked(shown, _ask_frequent(fleet, shown)), flush=True)
    except (JumpseatError, OSError) as error:
        print(f"Not all that {version} changes can be shown. {error}")


def format_changes(listed: "list[AnswerChange]", before: str, after: str) -> list[str]:
    lines = []
    for change in listed:
        lines.append(f"  {change.kind.title()}: {quote(change.question)}")
        sides = ((before, change.before), (after, change.after))
        lines += [f"    {label}: {quote(text)}" for label, text in sides if text]
    return lines


def _ask_frequent(fleet: "Fleet", shown: "RolloutPreview") -> "list[AskedQuestion]":
    from jumpseat.cli.fleet.backend import StudioBackend
    from jumpseat.fleet.events.lake import Lake, now_ms
    from jumpseat.fleet.products import read_event_scopes
    from jumpseat.fleet.queries.rollups import read_latest
    from jumpseat.fleet.review import preview
    from jumpseat.fleet.review.flagged_questions import read_most_asked

    with fleet.database.reading() as db:
        scope = read_event_scopes(db)[shown.release.product]
    with Lake(fleet).snapshot() as snapshot:
        engine = read_latest(snapshot, now_ms(), _LATEST_EVENTS)
    if not (asked := read_most_asked(engine, scope, preview.QUESTIONS_COMPARED)):
        return []
    backend = StudioBackend(None)
    before = preview.ask_release(fleet, backend, shown.against, [*asked]) if shown.against else None
    return preview.pair_answers(
        asked, before, preview.ask_release(fleet, backend, shown.release, [*asked])
    )


def _format_answers(shown: "RolloutPreview") -> str:
    version, old = shown.release.version, shown.against.version if shown.against else ""
    counts = ", ".join(f"{sum(c.kind == k for c in shown.changes):,} {k}" for k in _KINDS)
    compared = f"against {old}" if old else "the first to go out"
    lines = [f"Release {version} of {shown.release.product}, {compared}."]
    if others := [f"{name} ({n:,})" for name, n in shown.running.items() if name != old]:
        lines.append(f"Devices also run {', '.join(others)}. See `jumpseat fleet changes --from`.")
    lines += [f"Approved answers: {counts}.", *format_changes(shown.changes, old, version)]
    if shown.outdated:
        lines.append("It differs from today's corrections. A new build would change these:")
        lines += format_changes(shown.outdated, version, "new build")
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in shown.warnings)])


def _format_asked(shown: "RolloutPreview", asked: "list[AskedQuestion]") -> str:
    if not asked:
        return "Frequent questions: no driver has shared any."
    differing = sum(one.differs for one in asked)
    lines = [f"Frequent questions: {differing} of {len(asked)} get another answer."]
    for one in asked:
        lines.append(f"  {one.times:,} × {quote(one.question)}")
        if shown.against and one.differs:
            lines.append(f"    {shown.against.version}: {quote(one.before or '')}")
        lines.append(f"    {shown.release.version if one.differs else 'both'}: {quote(one.after)}")
    return "\n".join(lines)


def _to_json(shown: "RolloutPreview", asked: "list[AskedQuestion]") -> dict[str, Any]:
    def describe(change: "AnswerChange") -> dict[str, Any]:
        sides = {"before": change.before, "after": change.after}
        return {"kind": change.kind, "question": change.question} | sides

    return {
        "version": shown.release.version,
        "product": shown.release.product,
        "from": shown.against.version if shown.against else None,
        "running": shown.running,
        "answers": [*map(describe, shown.changes)],
        "outdated": [*map(describe, shown.outdated)],
        "questions": [*map(asdict, asked)],
        "warnings": shown.warnings,
    }
