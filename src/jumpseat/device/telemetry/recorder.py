"""Making an event of each answer."""

import logging
import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import count

from jumpseat.assistant.assistant import Assistant
from jumpseat.device.folder import Device
from jumpseat.device.telemetry import outbox
from jumpseat.device.telemetry.feedback import hash_text, is_repeat
from jumpseat.device.telemetry.outbox import Outbox, RecentAnswer
from jumpseat.device.telemetry.privacy import apply_consent
from jumpseat.device.telemetry.redaction import redact
from jumpseat.device.telemetry.uploader import BackgroundUploader
from jumpseat.errors import JumpseatError
from jumpseat.guide import quality
from jumpseat.guide.answer import Act, Answer, cite_passage
from jumpseat.guide.dialogue.router import CONTROLS, Route
from jumpseat.protocol.events import SCHEMA, Consent, Event, FlagReason
from jumpseat.protocol.stored import Json
from jumpseat.text.analyzer import search_words

_log = logging.getLogger(__name__)


class Recorder:
    """Scores each answer, queues its event, and wakes the uploader.

    Event ids have a random prefix for each run, so a device restored from an image repeats none.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._sender = device, BackgroundUploader(device)
        run = secrets.token_hex(8)
        self._ids = (f"{run}-{number}" for number in count())
        self._reported = ""
        self._worker = ThreadPoolExecutor(1)
        self._work: Future[None] | None = None

    def record(self, answer: Answer, assistant: Assistant, release: str, asker: str) -> None:
        """Scores and writes on another thread, which is never more than one answer behind."""
        self.flush()
        self._work = self._worker.submit(self._try_record, answer, assistant, release, asker)

    def flush(self) -> None:
        """Returns when the latest event is on the disk."""
        work, self._work = self._work, None
        if work:
            work.result()

    def close(self) -> None:
        self.flush()
        self._sender.close()

    def _try_record(self, answer: Answer, assistant: Assistant, release: str, asker: str) -> None:
        """Records the answer if there is consent. An error is only logged, so the guide goes on."""
        try:
            if self._device.state().consent in (Consent.METRICS, Consent.TEXT):
                self._record(answer, assistant, release, asker)
                self._sender.wake()
        except (JumpseatError, OSError) as error:
            if str(error) != self._reported:
                self._reported = str(error)
                _log.warning("An answer was not recorded. %s", error)

    def _record(self, answer: Answer, assistant: Assistant, release: str, asker: str) -> None:
        if answer.evidence.from_signals:  # even its section would tell which lamp is lit
            return
        route = answer.evidence.route
        if route == Route.UNHELPFUL:
            with outbox.open_outbox(self._device) as box:
                self._flag_last(box, FlagReason.UNHELPFUL, lambda recent: recent.asker == asker)
        asks_back = answer.act is Act.CLARIFY and not answer.evidence.retrieval
        if (
            route in CONTROLS
            or answer.act in (Act.SOCIAL, Act.COMMAND)
            or asks_back
            or not answer.question
        ):
            return
        language, finding = assistant.bundle.manifest.language, answer.evidence.retrieval
        scores = quality.score_answer(answer, language)
        event = build_event(answer, scores, next(self._ids), release)
        words = search_words(redact(finding.query if finding else answer.question), language)
        with outbox.open_outbox(self._device) as box:
            state = box.state
            if state.consent == Consent.NONE:  # it was withdrawn meanwhile
                return
            after_ms = max(state.heard_ms, int(1000 * state.time_floor))
            dated = replace(event, time_ms=box.now.time_ms, after_ms=after_ms)
            content = apply_consent(_to_json(dated), state.consent)
            said = None if answer.declined else hash_text(answer.answer)
            latest = RecentAnswer(box.now, content, sorted(map(hash_text, words)), said, asker)
            box.add(content, box.now)
            self._flag_last(box, FlagReason.ASKED_AGAIN, lambda recent: is_repeat(latest, recent))
            box.save_recent([*box.load_recent(), latest])

    def _flag_last(
        self, box: Outbox, reason: FlagReason, matches: Callable[[RecentAnswer], bool]
    ) -> None:
        """Queues a verdict on the latest answer that `matches`, unless it already has `reason`."""
        recents = box.load_recent()
        recent = next(filter(matches, reversed(recents)), None)
        if not recent or reason in recent.event["reasons"]:
            return
        event, earlier = recent.event, recent.event["reasons"]
        verdict = {"about": event["id"], "reasons": [reason], "flagged_before": bool(earlier)}
        box.add(event | verdict | {"id": next(self._ids)}, recent.at)
        flagged = replace(recent, event=event | {"reasons": [*earlier, reason]})
        box.save_recent([flagged if one is recent else one for one in recents])


def build_event(answer: Answer, scores: quality.QualityScores, name: str, release: str) -> Event:
    timings, evidence = answer.timings_ms, answer.evidence
    latency = round(timings.get("first_audio", timings.get("first_sentence", 0)))
    passages, sources = evidence.passages, answer.sources
    if answer.declined and evidence.retrieval:
        passages = (evidence.retrieval.candidates[0].unit,)
        sources = cite_passage(passages[0])
    place = {name: getattr(sources[0], name) for name in ("file", "page", "section") if sources}
    passage = " ".join(one.quote for one in passages)
    return Event(
        SCHEMA,
        name,
        release,
        [
            *quality.find_flag_reasons(answer, scores),
            *[FlagReason.SLOW] * (latency > quality.SLOW_MS),
        ],
        origin=answer.origin,
        latency_ms=max(latency, 0),
        spoken="first_audio" in timings,
        question=answer.question,
        answer=answer.answer,
        passage=passage if passage not in ("", answer.answer, evidence.text) else None,
        **vars(scores),
        **place,
    )


def _to_json(event: Event) -> Json:
    return {name: value for name, value in vars(event).items() if value is not None}
