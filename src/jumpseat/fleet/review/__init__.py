"""The review loop: from flagged questions to the release that answers them.

`flagged_questions` reads the questions from the events, and `clustering` finds those that mean the
same. `queue` groups them for reviewers, who dismiss a group or answer it in `corrections`.
`amending` fetches a release through `published`, adds the corrections, and publishes the next one.
The fleet runs no model itself: `backend` is its interface to code that does.
"""
