"""`jumpseat inspect`: lists a bundle's contents, writes a page of them, or explains one answer."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli.options import Equipment, Json, Threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras


def inspect(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    question: Annotated[
        str | None, typer.Argument(metavar="[QUESTION]", help="Without one, list the units.")
    ] = None,
    page: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write a page of the units beside the manual."),
    ] = None,
    equipment: Equipment = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Show a bundle's units and approved answers, or why a question gets its answer."""
    from jumpseat.bundle.manifest import Bundle
    from jumpseat.guide.pipeline import Pipeline
    from jumpseat.studio import inspection

    if page:
        if question is not None or as_json:
            raise JumpseatError("--page shows the whole manual. Leave out the question and --json.")
        with require_extras("studio"):
            from jumpseat.studio.proofreading.page import write_page
        lines: Iterator[str] = iter([f"{page}: {write_page(Bundle(bundle), page)}"])
    elif question is None and as_json:
        lines = map(json.dumps, inspection.list_contents(Bundle(bundle)))
    elif question is None:
        lines = inspection.contents_as_text(Bundle(bundle))
    else:
        pipeline = Pipeline(Bundle(bundle), threads, None, equipment or ())
        row = inspection.explain_answer(pipeline, question)
        lines = iter([json.dumps(row)]) if as_json else inspection.explanation_as_text(row)
    for line in lines:
        print(line)
