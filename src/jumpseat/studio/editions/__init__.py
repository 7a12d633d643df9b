"""Finds what changed between two editions of a manual.

`diff` pairs the old sentences with the new ones. `changes` turns that into the list that "What's
new?" reads out. `studio.faq` uses the same diff to hold approved answers for review.

    changes = list_changes(diff_editions(old_passages, new_passages, "en"))
"""
