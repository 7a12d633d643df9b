"""The pages for the review queue, for topics that the manual lacks, and for corrections."""

from collections import Counter

from starlette.exceptions import HTTPException
from starlette.responses import Response

from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard.context import PageContext, PageRoutes, Site, redirect
from jumpseat.fleet.dashboard.rendering import REASON_LABELS
from jumpseat.fleet.review import amending, corrections, published, queue
from jumpseat.fleet.review.queue import QuestionGroup, ReviewStatus

_PAGE_SIZE = 20
_MAX_SUGGESTED_QUESTIONS = 8  # from a group, to fill in a correction's form


def list_groups(site: Site) -> list[QuestionGroup]:
    with site.fleet.database.reading() as db:
        verdicts = queue.read_verdicts(db)
    return queue.group_questions(
        site.refresher.questions, site.refresher.question_leaders, verdicts
    )


def list_topics(site: Site) -> list[QuestionGroup]:
    with site.fleet.database.reading() as db:
        verdicts = queue.read_verdicts(db)
    return queue.group_topics(site.refresher.questions, site.refresher.topic_leaders, verdicts)


def review_page(ctx: PageContext) -> Response:
    groups, status = list_groups(ctx.site), ctx.query("show") or ReviewStatus.OPEN
    words, reason = ctx.query("q").casefold().strip(), ctx.query("reason")
    matching = [
        group
        for group in groups
        if group.status == status
        and (not reason or reason in group.reasons)
        and (not words or any(words in one.question.casefold() for one in group.members.values()))
    ]
    with ctx.fleet.database.reading() as db:
        answers = {row.id: row.answer for row in corrections.list_all(db)}
    return ctx.render(
        "review",
        answers=answers,
        review_status=status,
        counts=Counter(group.status for group in groups),
        reasons=REASON_LABELS,
        page=ctx.paginate(len(matching), _PAGE_SIZE, lambda offset: matching[offset:]),
    )


def topics_page(ctx: PageContext) -> Response:
    found = list_topics(ctx.site)
    page = ctx.paginate(len(found), _PAGE_SIZE, lambda offset: found[offset:])
    return ctx.render("topics", page=page, most=found[0].refusals if found else 0)


def dismiss(ctx: PageContext) -> Response:
    if (group := _find_group(ctx)).status == ReviewStatus.OPEN:
        with ctx.fleet.database.writing() as db:
            queue.dismiss(db, group, ctx.user)
    return redirect(ctx.link("/review", done="dismissed", which=group.key))


def restore(ctx: PageContext) -> Response:
    if (group := _find_group(ctx)).status == ReviewStatus.DISMISSED:
        with ctx.fleet.database.writing() as db:
            queue.restore(db, group, ctx.user)
    return redirect(ctx.link("/review", done="restored"))


def answer_group(ctx: PageContext) -> Response:
    group = _find_group(ctx)
    return _edit_correction(ctx, group, group.correction)


def corrections_page(ctx: PageContext, problem: str = "") -> Response:
    with ctx.fleet.database.reading() as db:
        rows = [row for row in corrections.list_all(db) if row.questions or not row.release]
        base = published.find_latest(db)
        return ctx.render(
            "corrections",
            422 if problem else 200,
            problem=problem,
            page=ctx.paginate(len(rows), _PAGE_SIZE, lambda offset: rows[offset:]),
            waiting=sum(not row.release for row in rows),
            versions=published.list_versions(db),
            suggested=base and amending.next_version(db, base.version),
            build=ctx.site.builds.latest,
        )


def withdraw(ctx: PageContext) -> Response:
    with ctx.fleet.database.writing() as db:
        corrections.withdraw(db, ctx.path_number(), ctx.user)
    return redirect("/corrections?done=withdrawn")


def start_build(ctx: PageContext) -> Response:
    try:
        base, version = (ctx.form.get(name, "").strip() for name in ("base", "version"))
        ctx.site.builds.start(base, version, ctx.user)
    except JumpseatError as error:
        return corrections_page(ctx, str(error))
    return redirect("/corrections")


def _edit_correction(ctx: PageContext, group: QuestionGroup | None, number: int | None) -> Response:
    """Shows or saves the form of correction `number`, or of a new one, perhaps for a `group`."""
    problem, lines, answer = "", [], ""
    if ctx.request.method == "POST":
        lines, answer = ctx.form.get("questions", "").splitlines(), ctx.form.get("answer", "")
        try:
            with ctx.fleet.database.writing() as db:
                resolved_keys = group.members if group else ()
                corrections.save(db, number, lines, answer, resolved_keys, ctx.user)
            return redirect(ctx.link("/review" if group else "/corrections", done="saved"))
        except JumpseatError as error:
            problem = str(error)
    else:
        if number:
            with ctx.fleet.database.reading() as db:
                old = corrections.find(db, number)
            lines, answer = old.questions, old.answer
        if group and group.status != ReviewStatus.CORRECTED:
            asked = [" ".join(one.question.split()) for one in group.members.values()]
            lines = [*dict.fromkeys(lines + asked[:_MAX_SUGGESTED_QUESTIONS])][
                : corrections.MAX_QUESTIONS
            ]
    values = {"group": group, "number": number, "lines": lines, "answer": answer}
    return ctx.render("answer", 422 if problem else 200, problem=problem, **values)


def _find_group(ctx: PageContext) -> QuestionGroup:
    key = ctx.path_param("key")
    if group := next((group for group in list_groups(ctx.site) if key in group.members), None):
        return group
    raise HTTPException(404, "This question is not in the queue. Its device may have been wiped.")


PAGES: PageRoutes = {
    "GET /review": review_page,
    "POST /review/{key}/dismiss": dismiss,
    "POST /review/{key}/restore": restore,
    "GET /topics": topics_page,
    "GET /corrections": corrections_page,
    "POST /corrections": start_build,
    "POST /corrections/{number:int}/withdraw": withdraw,
}
for _method in ("GET", "POST"):
    PAGES[f"{_method} /review/{{key}}"] = answer_group
    PAGES[f"{_method} /corrections/new"] = lambda ctx: _edit_correction(ctx, None, None)
    PAGES[f"{_method} /corrections/{{number:int}}"] = lambda ctx: _edit_correction(
        ctx, None, ctx.path_number()
    )
