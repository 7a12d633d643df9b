"""`eval`: scores a bundle on a question set and on the safety suite, and writes the report."""

from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import Bundle, bundle_digest
from jumpseat.bundle.units.storage import read_units
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.guide.answer import Answer
from jumpseat.guide.guide import Guide
from jumpseat.guide.quality import find_flag_reasons, score_answer
from jumpseat.progress import Stages, ignore_progress
from jumpseat.studio.evaluation import html_report, results
from jumpseat.studio.evaluation.questions import read_questions
from jumpseat.studio.evaluation.safety import SafetySuite
from jumpseat.studio.evaluation.sources import SourceFinder


def evaluate(
    folder: Path,
    questions: Path,
    report: Path,
    sample: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    stages: Stages = ignore_progress,
    style: str | None = None,
) -> dict[str, Any]:
    """Writes the HTML report, and returns the metrics. `sample` shortens the safety suite."""
    if report.suffix.lower() not in (".html", ".htm"):
        raise JumpseatError(f"The report is a web page, and {report} is not. End it in .html.")
    rows, bundle = read_questions(questions), Bundle(folder)
    passages = read_units(bundle)
    language = bundle.manifest.language
    suite = SafetySuite(passages, language)
    with write_atomically(report) as partial:
        guide = Guide(bundle, threads, style=style)
        ask = guide.ask

        def is_flagged(answer: Answer) -> bool:
            return bool(find_flag_reasons(answer, score_answer(answer, language)))

        graded = results.ask_questions(ask, rows, suite, stages("Asking the questions"))
        probes = suite.sample(sample, seed)
        name = "Running the safety suite" + ", which --sample N shortens" * (sample is None)
        judged = results.ask_probes(ask, probes, suite, stages(name))
        safety = results.compute_safety_metrics(judged, suite)
        metrics = results.compute_question_metrics(graded) | {
            "flagged": results.compute_flag_metrics(graded, is_flagged),
            "latency_ms": results.median_and_p95(
                r.answer.timings_ms["first_sentence"] for r in graded
            ),
            "misses": results.list_question_misses(graded),
            "safety": safety | {"misses": results.list_safety_misses(judged)},
            "digest": bundle_digest(folder),
            "report": str(report),
        }
        names = {
            "bundle": folder.resolve().name,
            "questions": questions.name,
            "language": language,
            "safety_summary": results.summarize_safety(safety),
            "least_kept": results.MIN_KEPT_SHARE,
        }
        html = html_report.render_report(
            metrics | names, graded, judged, SourceFinder(passages, suite.grammar)
        )
        partial.write_text(html, "utf-8", "replace")
    return metrics
