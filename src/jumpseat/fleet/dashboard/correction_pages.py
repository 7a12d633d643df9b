"""The pages that list, write and approve corrections, and that build a release with them."""

from collections.abc import Callable

from sqlalchemy import Connection
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.roles import Role, needs_second_person
from jumpseat.fleet.dashboard.context import PageContext, PageHandler, PageRoutes, redirect
from jumpseat.fleet.review import amending, conflicts, corrections, published
from jumpseat.fleet.review.corrections import Correction
from jumpseat.fleet.review.queue import QuestionGroup
from jumpseat.fleet.review.shipping import ShippingState, read_shipping
from jumpseat.fleet.staleness import StaleFormError

_PAGE_SIZE = 20
_MAX_CHECKED_CHARACTERS = 2000  # a longer text cannot be saved


def corrections_page(ctx: PageContext, problem: str = "") -> Response:
    shipping = read_shipping(ctx.fleet, ctx.product)
    latest = shipping.releases.get(shipping.latest or "")
    with ctx.fleet.database.reading() as db:
        listed = corrections.list_all(db, ctx.product)
        rows = _order_for_review(listed, shipping)
        return ctx.render(
            "corrections",
            422 if problem else 200,
            problem=problem,
            page=ctx.paginate(len(rows), _PAGE_SIZE, lambda offset: rows[offset:]),
            shipping=shipping,
            find_override=lambda row: conflicts.find_override(db, row.number, row.latest),
            latest=latest,
            due=latest.list_due_changes(listed) if latest else [],
            needs_second=needs_second_person(db),
            versions=published.list_versions(db, ctx.product),
            suggested=shipping.latest and amending.next_version(db, shipping.latest),
            build=ctx.site.builds.find_latest(db, ctx.product),
        )


def show_form(
    ctx: PageContext, old: Correction | None, group: QuestionGroup | None = None
) -> Response:
    """Shows the form of a correction, or of a new one with the wordings of `group`."""
    if old:
        lines, answer = [*old.latest.questions.values()], old.latest.answer
    else:
        asked = [*group.members.values()][: corrections.MAX_QUESTIONS] if group else []
        lines, answer = [" ".join(one.question.split()) for one in asked], ""
    return _render_form(ctx, 200, group, old.number if old else None, "\n".join(lines), answer)


def show_draft(ctx: PageContext, action: str) -> Response:
    """Shows the form that was sent to `action` after its session had ended, as old as it was."""
    texts = {
        "lines": ctx.form.get("questions", ""),
        "answer": ctx.form["answer"],
        "problem": "",
        "conflict": "",
    }
    numbers = {name: ctx.form_number(name) for name in ("seen", "number")}
    return ctx.render("answer", 200, action=action, group=None, rival=None, **texts, **numbers)


def save_form(
    ctx: PageContext,
    back: str = "/corrections",
    find_group: Callable[[PageContext], QuestionGroup | None] = lambda ctx: None,
) -> Response:
    """Saves the correction that the form names. If that fails, the form keeps what was typed."""
    lines, answer = ctx.form.get("questions", ""), ctx.form.get("answer", "")
    number = ctx.form_number("number") or None
    reason = " ".join(ctx.form.get("reason", "").split())[:_MAX_CHECKED_CHARACTERS]
    try:
        product = _find_product(ctx)
        if (conflict := _find_conflict(ctx)) and not reason:
            return _render_form(ctx, 422, find_group(ctx), number, lines, answer, conflict=conflict)
        with ctx.fleet.database.writing() as db:
            saved = corrections.save(
                db,
                product,
                number,
                lines.splitlines(),
                answer,
                ctx.user,
                ctx.form_seen,
                bool(conflict),
            )
            if conflict:
                conflicts.record_override(db, saved, conflict, reason, ctx.user)
    except StaleFormError as error:
        if ctx.repeated:
            raise
        with ctx.fleet.database.reading() as db:
            rival = corrections.find_rival(db, ctx.product, number, lines.splitlines())
        number = rival.number if rival else None
        return _render_form(ctx, 409, find_group(ctx), number, lines, answer, str(error), rival)
    except JumpseatError as error:
        return _render_form(ctx, 422, find_group(ctx), number, lines, answer, str(error))
    return redirect(ctx.link(back, done="proposed" if saved.is_proposed else "saved"))


def _find_product(ctx: PageContext) -> str:
    with ctx.fleet.database.reading() as db:
        number = ctx.form_number("number")
        return corrections.find(db, number).product if number else ctx.product


def _find_conflict(ctx: PageContext) -> str:
    """Quotes what the form's answer contradicts. If that fails now, the build checks it."""
    lines = filter(str.strip, ctx.form.get("questions", "").splitlines())
    questions = [line[:_MAX_CHECKED_CHARACTERS] for line in lines][: corrections.MAX_QUESTIONS]
    answer = " ".join(ctx.form.get("answer", "").split())[:_MAX_CHECKED_CHARACTERS]
    try:
        return answer and ctx.site.checkers.find_conflict(_find_product(ctx), questions, answer)
    except JumpseatError:
        return ""


def show_saved_form(ctx: PageContext) -> Response:
    with ctx.fleet.database.reading() as db:
        old = corrections.find(db, ctx.path_number())
    if old.is_withdrawn:
        raise HTTPException(404, f"Correction {old.number} has been withdrawn.")
    return show_form(ctx, old)


def start_build(ctx: PageContext) -> Response:
    try:
        base, version = (ctx.form.get(name, "").strip() for name in ("base", "version"))
        ctx.site.builds.start(ctx.product, base, version, ctx.user, ctx.form_seen)
    except StaleFormError:
        raise
    except JumpseatError as error:
        return corrections_page(ctx, str(error))
    return redirect(ctx.link("/corrections"))


def _make_action(act: Callable[[Connection, int, str, int], None], done: str) -> PageHandler:
    def handle(ctx: PageContext) -> Response:
        with ctx.fleet.database.writing() as db:
            act(db, ctx.path_number(), ctx.user, ctx.form_seen)
        return redirect(ctx.link("/corrections", done=done))

    return handle


def _order_for_review(listed: list[Correction], shipping: ShippingState) -> list[Correction]:
    """Puts first those that await a person, and drops a withdrawn one once nothing says it."""

    def is_gone(correction: Correction) -> bool:
        reach = shipping.trace(correction)
        return not (reach.outdated_in_latest or reach.outdated_devices)

    shown = (c for c in listed if not (c.is_withdrawn and is_gone(c)))
    return sorted(shown, key=lambda c: (not (c.is_proposed or c.held), -c.latest.time))


def _render_form(
    ctx: PageContext,
    status: int,
    group: QuestionGroup | None,
    number: int | None,
    lines: str,
    answer: str,
    problem: str = "",
    rival: Correction | None = None,
    conflict: str = "",
) -> Response:
    # A refused form is as old as it was, unless it now shows the text that came between.
    seen = ctx.form_seen if status == 422 else ctx.seen
    values = {"group": group, "number": number, "lines": lines, "answer": answer, "rival": rival}
    return ctx.render("answer", status, problem=problem, conflict=conflict, seen=seen, **values)


PAGES: PageRoutes = {
    "GET /corrections": (Role.VIEWER, corrections_page),
    "POST /corrections": (Role.RELEASER, start_build),
    "POST /corrections/check": (Role.REVIEWER, lambda ctx: PlainTextResponse(_find_conflict(ctx))),
    "GET /corrections/new": (Role.REVIEWER, lambda ctx: show_form(ctx, None)),
    "POST /corrections/new": (Role.REVIEWER, save_form),
    "GET /corrections/{number:int}": (Role.REVIEWER, show_saved_form),
    "POST /corrections/{number:int}": (Role.REVIEWER, save_form),
}
for _name, _act, _done in (
    ("approve", corrections.approve, "approved"),
    ("discard", corrections.discard_change, "discarded"),
    ("withdraw", corrections.withdraw, "withdrawn"),
):
    PAGES[f"POST /corrections/{{number:int}}/{_name}"] = Role.REVIEWER, _make_action(_act, _done)
