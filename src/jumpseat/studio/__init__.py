"""The workstation side: turns a manual into a bundle, and checks the bundle before its release.

`build` makes the bundle, with `faq` for a maker's approved answers and `editions` for what changed
since the previous manual. `teaching` writes likely questions for it, and `tuning` trains a LoRA
adapter. `evaluation` scores it, and `validation` decides whether it may be released. `inspection`
shows what it holds and why it answers as it does, and `proofreading` sets its units beside the
manual. `spreadsheets` reads the makers' tables, and `sample` has a small manual.

    build_bundle([SAMPLE_MANUAL], Path("bundle"))
    metrics = evaluate(Path("bundle"), Path("questions.csv"), Path("report.html"))
"""
