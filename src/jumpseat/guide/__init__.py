"""The guide: from a question's text to an answer from the manual, or to a refusal.

    guide = Guide.open("bundle")
    print(guide.ask("How tight should the wheel nuts be?").answer)

`guide` is the public entry point. `dialogue` handles controls such as "next", and rewrites a
follow-up as a self-contained question. `pipeline` then tries `faq` for an approved answer, and
otherwise `retrieval` for passages of the manual. These are quoted, or reworded by `generation`,
and `vehicle` fits them to one profile and its live signals. `answer` defines the result, and
`quality` scores it afterwards for review.
"""
