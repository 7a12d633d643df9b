"""The web dashboard, in which a quality team watches answers and corrects them.

`app` collects the routes of the `*_pages` modules, `exports` and `monitoring`. For a page,
`middleware` checks the session (`logins`) and the CSRF token, and calls the handler with a
`context.PageContext`. The handler fills a Jinja template (`rendering`), with SVG `charts` over one
of the `periods`. No page reads events: `refresher` aggregates them in the background, and `builds`
makes the next release there too.
"""
