"""The review loop: from flagged questions to the release that answers them.

`flagged_questions` reads the questions from the events, and `clustering` finds those that mean the
same. `queue` groups them for reviewers, who record `dismissals`, or write and approve
`corrections`. `conflicts` stops those that contradict the manual.

A release should say the maker's own answers with the live corrections laid over them; `answers`
has that rule. `contents` reads what a release does say, from the files that `published` fetches.
All else is a comparison of the two: `amending` builds the difference into the next release,
`editions` carries it into a maker's new bundle (whose `manual_text` may hold a correction back),
`shipping` tells where each correction is said, and `preview` what a rollout would change.

The fleet runs no model itself: `backend` is its interface to code that does.
"""
