"""The web dashboard, in which a quality team watches answers and corrects them.

`app` collects the routes of the `*_pages` modules, `exports` and `monitoring`. For a page,
`middleware` checks the session (`logins`), the role and the CSRF token, tells a repeated form from
a new one (`submissions`), and calls the handler with a `context.PageContext`. The handler fills a
Jinja template (`rendering`), with SVG `charts` over one of the `periods`. No page reads events.
In the background, `refresher` aggregates events and keeps the review `queues`,
`builds` makes the next release, and `trials` asks a release questions before its rollout.
"""
