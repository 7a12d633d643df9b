"""`jumpseat inspect`: lists a bundle's contents, or explains one answer."""

import json
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli.options import Equipment, Json, Threads


def inspect(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    question: Annotated[
        str | None, typer.Argument(metavar="[QUESTION]", help="Without one, list the passages.")
    ] = None,
    equipment: Equipment = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Show a bundle's passages and approved answers, or why a question gets its answer."""
    from jumpseat.bundle.manifest import Bundle
    from jumpseat.guide.pipeline import Pipeline
    from jumpseat.studio import inspection

    if question is None:
        rows = inspection.list_contents(Bundle(bundle))
        lines = map(json.dumps, rows) if as_json else inspection.contents_as_text(rows)
    else:
        pipeline = Pipeline(Bundle(bundle), threads, None, equipment or ())
        row = inspection.explain_answer(pipeline, question)
        lines = iter([json.dumps(row)]) if as_json else inspection.explanation_as_text(row)
    for line in lines:
        print(line)
