"""Shows the voice reports as tables in the terminal, or as an image."""

from pathlib import Path

from jumpseat.bench.engine.chart import label_engines, save
from jumpseat.bench.engine.measure import OURS
from jumpseat.bench.voice.accuracy import NOISE_DB, HearingReport
from jumpseat.bench.voice.latency import VoiceReport

_BAR_WIDTH = 44
_MARKS = "#=~"  # one for each stage


def turns_as_text(report: VoiceReport) -> str:
    labels, names = label_engines(report.stages_ms), list(report.stages_ms[OURS])
    width = max(map(len, labels.values()))
    longest = max(sum(stages.values()) for stages in report.stages_ms.values())
    lines = [
        f"From the end of the audio to the first words, in ms: medians of {report.turns} answers "
        f"on {report.threads} threads.\n",
        " " * width + "".join(f"{f'{n} {m}':>13}" for n, m in zip(names, _MARKS, strict=True)),
    ]
    for name, stages in report.stages_ms.items():
        times = zip(stages.values(), _MARKS, strict=True)
        bar = "".join(mark * round(_BAR_WIDTH * time / longest) for time, mark in times)
        cells = "".join(f"{time:13.0f}" for time in stages.values())
        lines.append(f"{labels[name]:{width}}{cells}  {bar}")
    rows = {
        "First words": _format_percentiles(report.first_audio_ms),
        **{f"Against {labels[name]}": f"{x}x sooner" for name, x in report.times_sooner.items()},
        "Longest gap in speech": f"{report.longest_gap_ms} ms",
        "Memory growth": f"{report.memory_growth_mb} MB",
    }
    if report.hands_free_ms:
        rows["Hands-free, the wait included"] = _format_percentiles(report.hands_free_ms)
    if report.ready_seconds:
        rows["Ready after"] = f"{report.ready_seconds} s"
        rows["Peak memory"] = f"{report.peak_mb} MB"
        rows["While nobody speaks"] = f"{report.idle_cpu:.1%} of a core"
    lines += ["", *(f"{name:33} {value}" for name, value in rows.items())]
    lines += [f"{label} is {name}" for name, label in labels.items() if label != name]
    return "\n".join(lines)


def draw_turns(report: VoiceReport, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.8 + 0.5 * len(report.stages_ms)), layout="constrained")
    axes, labels = figure.subplots(), list(label_engines(report.stages_ms).values())
    ends = [0.0] * len(labels)
    for stage in report.stages_ms[OURS]:
        times = [stages[stage] for stages in report.stages_ms.values()]
        bars = axes.barh(labels, times, left=ends, label=stage)
        axes.bar_label(bars, fmt="%.0f", label_type="center", fontsize=8)
        ends = [end + time for end, time in zip(ends, times, strict=True)]
    axes.invert_yaxis()
    axes.set_xlabel("ms from the end of the audio to the first words")
    axes.set_title(f"{title}, {report.threads} threads", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(_MARKS), frameon=False)
    save(figure, path)


def hearing_as_text(report: HearingReport) -> str:
    names = {"typed": "typed", "clean": "clean", "noise": f"over noise at {NOISE_DB} dB"}
    lines = ["Word errors"]
    for speaker, rates in report.word_errors.items():
        cells = ", ".join(f"{rate:.1%} {names[sound]}" for sound, rate in rates.items())
        lines.append(f"  {speaker}: {cells}")
    if report.answerable:
        lines.append(f"Right answers, of {report.answerable}")
        for sound, count in report.right.items():
            typed = report.right["typed"]
            share = f" ({count / typed:.0%} of typed)" if typed and sound != "typed" else ""
            lines.append(f"  {names[sound]}: {count}{share}")
    return "\n".join(lines)


def _format_percentiles(times: dict[str, float]) -> str:
    return f"median {times['median']} ms, 95th percentile {times['p95']} ms"
