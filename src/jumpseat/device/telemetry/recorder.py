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
from jumpseat.device.telemetry.feedback import asks_again, digest
from jumpseat.device.telemetry.outbox import Memory, Outbox
from jumpseat.device.telemetry.privacy import permitted
from jumpseat.device.telemetry.redaction import redacted
from jumpseat.device.telemetry.uploader import Sender
from jumpseat.errors import JumpseatError
from jumpseat.guide import quality
from jumpseat.guide.answer import Answer, sources_in
from jumpseat.guide.dialogue.controls import Request, request_in
from jumpseat.protocol.events import SCHEMA, Consent, Event, Reason
from jumpseat.protocol.stored import Json
from jumpseat.text.analyzer import search_words

_log = logging.getLogger(__name__)


class Recorder:
    """Each run has ids of its own, so a device that is restored from an image repeats none."""

    def __init__(self, device: Device) -> None:
        self._device, self._sender = device, Sender(device)
        run = secrets.token_hex(8)
        self._ids = (f"{run}-{number}" for number in count())
        self._reported = ""
        self._worker = ThreadPoolExecutor(1)
        self._work: Future[None] | None = None

    def record(self, answer: Answer, assistant: Assistant, release: str, asker: str) -> None:
        """Scores and writes on another thread, which is never more than one answer behind."""
        self.flush()
        self._work = self._worker.submit(self._try, answer, assistant, release, asker)

    def flush(self) -> None:
        """Returns when the latest event is on the disk."""
        work, self._work = self._work, None
        if work:
            work.result()

    def close(self) -> None:
        self.flush()
        self._sender.close()

    def _try(self, answer: Answer, assistant: Assistant, release: str, asker: str) -> None:
        """No trouble with an event stops the guide."""
        try:
            if self._device.state().consent in (Consent.METRICS, Consent.TEXT):
                self._record(answer, assistant, release, asker)
                self._sender.wake()
        except (JumpseatError, OSError) as error:
            if str(error) != self._reported:
                self._reported = str(error)
                _log.warning("An answer was not recorded. %s", error)

    def _record(self, answer: Answer, assistant: Assistant, release: str, asker: str) -> None:
        request = request_in(answer.question)
        if request == Request.UNHELPFUL:
            with outbox.opened(self._device) as box:
                self._flag_last(box, Reason.UNHELPFUL, lambda memory: memory.asker == asker)
        if request or not answer.question:
            return
        language, finding = assistant.bundle.manifest.language, answer.evidence.finding
        scores = quality.scores_of(answer, assistant.guide.pipeline, language)
        event = event_of(answer, scores, next(self._ids), release)
        words = search_words(redacted(finding.wording if finding else answer.question), language)
        with outbox.opened(self._device) as box:
            state = box.state
            if state.consent == Consent.NONE:  # it was withdrawn meanwhile
                return
            after_ms = max(state.heard_ms, int(1000 * state.time_floor))
            dated = replace(event, time_ms=box.now.time_ms, after_ms=after_ms)
            content = permitted(_content(dated), state.consent)
            said = None if answer.declined else digest(answer.answer)
            latest = Memory(box.now, content, sorted(map(digest, words)), said, asker)
            box.add(content, box.now)
            self._flag_last(box, Reason.ASKED_AGAIN, lambda memory: asks_again(latest, memory))
            box.remember([*box.recent(), latest])

    def _flag_last(self, box: Outbox, reason: Reason, is_meant: Callable[[Memory], bool]) -> None:
        memories = box.recent()
        memory = next(filter(is_meant, reversed(memories)), None)
        if not memory or reason in memory.event["reasons"]:
            return
        event, earlier = memory.event, memory.event["reasons"]
        verdict = {"about": event["id"], "reasons": [reason], "flagged_before": bool(earlier)}
        box.add(event | verdict | {"id": next(self._ids)}, memory.at)
        flagged = replace(memory, event=event | {"reasons": [*earlier, reason]})
        box.remember([flagged if one is memory else one for one in memories])


def event_of(answer: Answer, scores: quality.Scores, name: str, release: str) -> Event:
    timings, evidence = answer.timings_ms, answer.evidence
    latency = round(timings.get("first_audio", timings.get("first_sentence", 0)))
    passages, sources = evidence.passages, answer.sources
    if answer.declined and evidence.finding:
        passages = (evidence.finding.candidates[0].passage,)
        sources = sources_in(passages[0])
    passage = " ".join(one.quote for one in passages)
    return Event(
        SCHEMA,
        name,
        release,
        [*quality.doubts(answer, scores), *[Reason.SLOW] * (latency > quality.SLOW_MS)],
        origin=answer.origin,
        latency_ms=max(latency, 0),
        spoken="first_audio" in timings,
        question=answer.question,
        answer=answer.answer,
        passage=passage if passage not in ("", answer.answer) else None,
        **vars(scores),
        **(vars(sources[0]) if sources else {}),
    )


def _content(event: Event) -> Json:
    return {name: value for name, value in vars(event).items() if value is not None}
