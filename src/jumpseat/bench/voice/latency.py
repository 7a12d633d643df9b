"""Voice latency: how soon a guide starts to answer aloud, and the memory and CPU that it uses."""

import logging
import random
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
import soxr

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.bench.engine.measure import OURS
from jumpseat.bench.engine.peers import Peer
from jumpseat.bench.voice import cabin
from jumpseat.bench.voice.baseline import BaselinePipeline
from jumpseat.bench.voice.live import measure_live
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.units.storage import read_units
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Answer, milliseconds_since
from jumpseat.memory import RESIDENT, read_memory_mb
from jumpseat.progress import Stages
from jumpseat.studio.evaluation.results import median_and_p95
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.tts.synthesis import Voice

log = logging.getLogger(__name__)

_QUESTION_TEMPLATES = {
    "en": ("What should I know about {}?", "How does {} work?", "Can you explain {} to me?")
}
_DIFFERENT_QUESTIONS = 50
_PEER_TURNS = 6
_LIVE_TURNS = 10
_WARMUP_TURNS = 20  # turns after which memory should stay flat


@dataclass(frozen=True)
class VoiceReport:
    """The result of `jumpseat bench BUNDLE`. The field names are JSON keys."""

    threads: int
    turns: int  # answered from the manual. Declined ones are left out: their audio is ready-made.
    stages_ms: dict[str, dict[str, float]]  # medians, by pipeline and then by stage
    first_audio_ms: dict[str, float]
    times_sooner: dict[str, float]  # than each peer, on the same questions
    longest_gap_ms: float  # the longest that playback would have waited for synthesis
    memory_growth_mb: float
    hands_free_ms: dict[str, float] | None = None  # this and the rest need PulseAudio
    ready_seconds: float | None = None
    peak_mb: float | None = None
    idle_cpu: float | None = None


def measure_turns(
    bundle: Bundle,
    assistant: Assistant,
    peers: Sequence[Peer],
    turns: int,
    threads: int,
    stages: Stages,
) -> VoiceReport:
    texts = islice(_generate_questions(bundle), min(turns, _DIFFERENT_QUESTIONS))
    questions = [synthesize_question(assistant.voice, text) for text in texts]
    pipelines = [BaselinePipeline(bundle, peer, threads) for peer in peers]
    timings: dict[str, list[dict[str, float]]] = {OURS: [], **{each.name: [] for each in pipelines}}
    gaps, memory, progress = [], [], stages("Asking recorded questions")
    for done, question in enumerate(islice(cycle(questions), turns), 1):
        answer, ours, gap = _time_turn(assistant, question)
        gaps.append(gap)
        memory.append(read_memory_mb(RESIDENT))
        if not answer.declined:
            timings[OURS].append(ours)
            for pipeline in pipelines if len(timings[OURS]) <= _PEER_TURNS else ():
                timings[pipeline.name].append(pipeline.time_stages(answer))
        progress(done, turns)
    if not timings[OURS]:
        raise JumpseatError("The guide answered none of the questions. Try more --turns.")

    totals = {name: [sum(turn.values()) for turn in rows] for name, rows in timings.items()}
    our_median = statistics.median(totals[OURS][:_PEER_TURNS])
    report = VoiceReport(
        threads,
        len(timings[OURS]),
        {name: _compute_medians(rows) for name, rows in timings.items()},
        _compute_percentiles(totals[OURS]),
        {
            each.name: round(statistics.median(totals[each.name]) / our_median, 2)
            for each in pipelines
        },
        round(max(gaps)),
        memory[-1] - memory[min(_WARMUP_TURNS, turns // 2)],
    )
    if not cabin.is_available():
        log.warning("Timing `talk` needs PulseAudio's programs %s.", " and ".join(cabin.PROGRAMS))
        return report
    try:
        live = measure_live(bundle.folder, threads, questions[:_LIVE_TURNS], stages("Talking"))
    except JumpseatError as error:
        log.warning("`talk` could not be timed. %s", error)
        return report
    return replace(
        report,
        hands_free_ms=_compute_percentiles(live.hands_free_ms) if live.hands_free_ms else None,
        ready_seconds=live.ready_seconds,
        peak_mb=live.peak_mb,
        idle_cpu=live.idle_cpu,
    )


def synthesize_question(voice: Voice, text: str) -> Samples:
    samples = np.concatenate([np.zeros(voice.rate // 4, np.float32), *voice.speak(text)])
    return np.asarray(soxr.resample(samples, voice.rate, SAMPLE_RATE))


def _generate_questions(bundle: Bundle) -> Iterator[str]:
    """Makes questions from the manual's headings, or else from its passages' first words."""
    passages = read_units(bundle)
    topics = {each.section.headings[-1] for each in passages if each.section.headings}
    topics = {topic for topic in topics if len(topic) <= 40}
    chosen = sorted(topics or {" ".join(each.quote.split()[:5])[:40] for each in passages})
    random.Random(0).shuffle(chosen)
    return map(
        str.format, cycle(_QUESTION_TEMPLATES.get(bundle.manifest.language, ("{}?",))), chosen
    )


def _time_turn(assistant: Assistant, question: Samples) -> tuple[Answer, dict[str, float], float]:
    """Returns the answer, the time of each stage, and the longest gap in its speech."""
    start, turn = time.perf_counter(), Turn(assistant)
    answer = turn.timed(turn.answer_transcript(turn.hear(question)), start)
    hearing, answered = answer.timings_ms["heard"], answer.timings_ms["first_sentence"]
    first = plays_until = gap = 0.0
    for chunk in turn.speak(answer.answer):
        now = milliseconds_since(start)
        first, gap = first or now, max(gap, now - (plays_until or now))
        plays_until = max(plays_until, now) + 1000 * len(chunk) / assistant.voice.rate
    stages = {"hearing": hearing, "answering": answered - hearing, "speaking": first - answered}
    return answer, stages, gap


def _compute_medians(rows: list[dict[str, float]]) -> dict[str, float]:
    return {stage: round(statistics.median(row[stage] for row in rows)) for stage in rows[0]}


def _compute_percentiles(times: list[float]) -> dict[str, float]:
    return {name: round(value) for name, value in median_and_p95(times).items()}
