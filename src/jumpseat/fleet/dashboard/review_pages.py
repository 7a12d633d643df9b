"""The pages for the review queue, and for topics that the manual lacks."""

from collections import Counter

from starlette.exceptions import HTTPException
from starlette.responses import Response

from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard.context import PageContext, PageRoutes, redirect
from jumpseat.fleet.dashboard.correction_pages import save_form, show_form
from jumpseat.fleet.dashboard.rendering import REASON_LABELS
from jumpseat.fleet.review import dismissals
from jumpseat.fleet.review.queue import MAX_SHOWN, QuestionGroup, ReviewStatus
from jumpseat.fleet.review.shipping import read_shipping
from jumpseat.fleet.staleness import StaleFormError

_PAGE_SIZE = 20


def filter_groups(ctx: PageContext, groups: list[QuestionGroup]) -> list[QuestionGroup]:
    """Keeps the groups of the query's tab, search and reason."""
    status = ctx.query("show") or ReviewStatus.OPEN
    words, reason = ctx.query("q").casefold().strip(), ctx.query("reason")
    return [
        group
        for group in groups
        if group.status == status
        and (not reason or reason in group.reasons)
        and (not words or any(words in one.question.casefold() for one in group.members.values()))
    ]


def review_page(ctx: PageContext) -> Response:
    matching = filter_groups(ctx, groups := ctx.queue.list_groups())
    page = ctx.paginate(len(matching), _PAGE_SIZE, lambda offset: matching[offset:])
    return ctx.render(
        "review",
        review_status=ctx.query("show") or ReviewStatus.OPEN,
        counts=Counter(group.status for group in groups),
        reasons=REASON_LABELS,
        page=page,
        shipping=read_shipping(ctx.fleet, ctx.product),
    )


def topics_page(ctx: PageContext) -> Response:
    found = ctx.queue.list_topics()
    page = ctx.paginate(len(found), _PAGE_SIZE, lambda offset: found[offset:])
    return ctx.render("topics", page=page, most=found[0].refusals if found else 0)


def dismiss(ctx: PageContext) -> Response:
    keys = _read_wordings(ctx)
    with ctx.fleet.database.writing() as db:
        change = dismissals.dismiss(db, ctx.product, keys, ctx.user, ctx.form_seen)
    return redirect(ctx.link("/review", done="dismissed", which=change, count=len(keys)))


def restore(ctx: PageContext) -> Response:
    keys = _read_wordings(ctx)
    with ctx.fleet.database.writing() as db:
        dismissals.restore(db, ctx.product, keys, ctx.user, ctx.form_seen)
    return redirect(ctx.link("/review", done="restored", count=len(keys)))


def undo_dismissal(ctx: PageContext) -> Response:
    with ctx.fleet.database.writing() as db:
        count = dismissals.undo(db, ctx.path_number(), ctx.user)
    return redirect(ctx.link("/review", done="restored", count=count))


def show_answer_form(ctx: PageContext) -> Response:
    if not (group := _find_group(ctx)):
        raise HTTPException(
            404, "This question is not in the queue. Its device may have been wiped."
        )
    return show_form(ctx, group.correction, group)


def _find_group(ctx: PageContext) -> QuestionGroup | None:
    key = ctx.path_param("key")
    return next((group for group in ctx.queue.list_groups() if key in group.members), None)


def _read_wordings(ctx: PageContext) -> list[str]:
    """Returns the keys of the wordings that the form's page listed, and that are still queued."""
    named = dict.fromkeys(ctx.form.get("wordings", "").split()[:MAX_SHOWN])
    if keys := [key for key in named if key in ctx.queue.questions]:
        return keys
    raise StaleFormError("Nothing was changed, because these questions have left the queue.")


PAGES: PageRoutes = {
    "GET /review": (Role.VIEWER, review_page),
    "GET /topics": (Role.VIEWER, topics_page),
    "POST /review/dismiss": (Role.REVIEWER, dismiss),
    "POST /review/restore": (Role.REVIEWER, restore),
    "POST /review/undo/{number:int}": (Role.REVIEWER, undo_dismissal),
    "GET /review/{key}": (Role.REVIEWER, show_answer_form),
    "POST /review/{key}": (Role.REVIEWER, lambda ctx: save_form(ctx, "/review", _find_group)),
}
