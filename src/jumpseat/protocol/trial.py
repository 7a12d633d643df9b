"""What validation asks of a process that stands in for a device, and what comes back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trial:
    """The questions and settings for one run of a bundle on a virtual device."""

    bundle: str
    threads: int | None
    sample: tuple[str, str]  # a question and a passage, on which the logits are taken
    typed: list[str]  # answered in text
    aloud: list[str]  # answered in speech as well, where the bundle has a voice
    spoken: str | None  # a question to hear
    recording: str  # of `spoken`; the first process makes it, in the bundle's own voice


@dataclass(frozen=True)
class TrialResult:
    """What a trial measured: its answers, the hashes of its logits, and its peak memory."""

    machine: str
    application: str
    numerics: int
    kernels: str
    logits: dict[str, str]  # SHA-256, by model
    answers: list[str]  # to the typed questions
    peak_bytes: int
    heard: str = ""
    reply: str = ""  # to what was heard
    speech_seconds: float = 0.0  # of that reply's first words; 0 if they are silent
