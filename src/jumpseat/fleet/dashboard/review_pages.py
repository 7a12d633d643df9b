"""The review queue, the topics that the manual lacks, and corrections."""

from collections import Counter

from starlette.exceptions import HTTPException
from starlette.responses import Response

from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard.context import Pages, Site, Visit, go
from jumpseat.fleet.dashboard.rendering import REASONS
from jumpseat.fleet.review import amending, corrections, published, queue
from jumpseat.fleet.review.queue import Group, Standing

_ON_A_PAGE = 20
_SUGGESTED = 8  # wordings, as a correction's questions


def groups_of(site: Site) -> list[Group]:
    with site.fleet.database.reading() as db:
        decided = queue.read_verdicts(db)
    return queue.groups(site.watcher.wordings, site.watcher.question_leaders, decided)


def topics_of(site: Site) -> list[Group]:
    with site.fleet.database.reading() as db:
        decided = queue.read_verdicts(db)
    return queue.topics(site.watcher.wordings, site.watcher.topic_leaders, decided)


def review(visit: Visit) -> Response:
    groups, standing = groups_of(visit.site), visit.query("show") or Standing.OPEN
    words, reason = visit.query("q").casefold().strip(), visit.query("reason")
    shown = [
        group
        for group in groups
        if group.standing == standing
        and (not reason or reason in group.reasons)
        and (not words or any(words in one.question.casefold() for one in group.members.values()))
    ]
    with visit.fleet.database.reading() as db:
        answers = {row.id: row.answer for row in corrections.every(db)}
    return visit.show(
        "review",
        answers=answers,
        standing=standing,
        counts=Counter(group.standing for group in groups),
        reasons=REASONS,
        page=visit.paged(len(shown), _ON_A_PAGE, lambda offset: shown[offset:]),
    )


def topics(visit: Visit) -> Response:
    found = topics_of(visit.site)
    page = visit.paged(len(found), _ON_A_PAGE, lambda offset: found[offset:])
    return visit.show("topics", page=page, most=found[0].refusals if found else 0)


def dismiss(visit: Visit) -> Response:
    if (group := _group(visit)).standing == Standing.OPEN:
        with visit.fleet.database.writing() as db:
            queue.dismiss(db, group, visit.user)
    return go(visit.link("/review", done="dismissed", which=group.key))


def restore(visit: Visit) -> Response:
    if (group := _group(visit)).standing == Standing.DISMISSED:
        with visit.fleet.database.writing() as db:
            queue.restore(db, group, visit.user)
    return go(visit.link("/review", done="restored"))


def answer_group(visit: Visit) -> Response:
    group = _group(visit)
    return _edit(visit, group, group.correction)


def listed(visit: Visit, problem: str = "") -> Response:
    with visit.fleet.database.reading() as db:
        rows = [row for row in corrections.every(db) if row.questions or not row.release]
        base = published.latest(db)
        return visit.show(
            "corrections",
            422 if problem else 200,
            problem=problem,
            page=visit.paged(len(rows), _ON_A_PAGE, lambda offset: rows[offset:]),
            waiting=sum(not row.release for row in rows),
            versions=published.versions(db),
            suggested=base and amending.next_version(db, base.version),
            build=visit.site.builds.latest,
        )


def withdraw(visit: Visit) -> Response:
    with visit.fleet.database.writing() as db:
        corrections.withdraw(db, visit.number(), visit.user)
    return go("/corrections?done=withdrawn")


def build(visit: Visit) -> Response:
    try:
        base, version = (visit.form.get(name, "").strip() for name in ("base", "version"))
        visit.site.builds.start(base, version, visit.user)
    except JumpseatError as error:
        return listed(visit, str(error))
    return go("/corrections")


def _edit(visit: Visit, group: Group | None, number: int | None) -> Response:
    problem, lines, answer = "", [], ""
    if visit.request.method == "POST":
        lines, answer = visit.form.get("questions", "").splitlines(), visit.form.get("answer", "")
        try:
            with visit.fleet.database.writing() as db:
                settled = group.members if group else ()
                corrections.save(db, number, lines, answer, settled, visit.user)
            return go(visit.link("/review" if group else "/corrections", done="saved"))
        except JumpseatError as error:
            problem = str(error)
    else:
        if number:
            with visit.fleet.database.reading() as db:
                old = corrections.find(db, number)
            lines, answer = old.questions, old.answer
        if group and group.standing != Standing.CORRECTED:
            asked = [" ".join(one.question.split()) for one in group.members.values()]
            lines = [*dict.fromkeys(lines + asked[:_SUGGESTED])][: corrections.MOST_QUESTIONS]
    values = {"group": group, "number": number, "lines": lines, "answer": answer}
    return visit.show("answer", 422 if problem else 200, problem=problem, **values)


def _group(visit: Visit) -> Group:
    key = visit.part("key")
    if group := next((group for group in groups_of(visit.site) if key in group.members), None):
        return group
    raise HTTPException(404, "This question is not in the queue. Its device may have been wiped.")


PAGES: Pages = {
    "GET /review": review,
    "POST /review/{key}/dismiss": dismiss,
    "POST /review/{key}/restore": restore,
    "GET /topics": topics,
    "GET /corrections": listed,
    "POST /corrections": build,
    "POST /corrections/{number:int}/withdraw": withdraw,
}
for _method in ("GET", "POST"):
    PAGES[f"{_method} /review/{{key}}"] = answer_group
    PAGES[f"{_method} /corrections/new"] = lambda visit: _edit(visit, None, None)
    PAGES[f"{_method} /corrections/{{number:int}}"] = lambda v: _edit(v, None, v.number())
