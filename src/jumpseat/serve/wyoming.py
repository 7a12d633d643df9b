"""A guide as three Wyoming services on one port: handle, asr and tts."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, cast

from wyoming import info
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.handle import Handled, NotHandled
from wyoming.ping import Ping, Pong
from wyoming.tts import Synthesize

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.bundle.manifest import Part
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Act
from jumpseat.serve import pcm
from jumpseat.serve.schemas import MAX_SPEECH_CHARACTERS
from jumpseat.serve.worker import GuideWorker

MAX_CONNECTIONS = 64
_MAX_EVENT_BYTES = 16 << 20
_MAX_ID_CHARACTERS = 256
_IDLE_SECONDS = 600
_CONTEXT_FIELDS = ("sources", "act", "more", "confidence", "choices")
_log = logging.getLogger(__name__)


async def serve_wyoming(
    worker: GuideWorker, name: str, listener: socket.socket, until: Callable[[], Awaitable[object]]
) -> None:
    clients: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = _WyomingConnection(worker, name, reader, writer)
        task = asyncio.create_task(client.run(admitted=len(clients) < MAX_CONNECTIONS))
        clients.add(task)
        task.add_done_callback(clients.discard)

    server = await asyncio.start_server(accept, sock=listener)
    try:
        await until()
    finally:
        server.close()


def describe_services(assistant: Assistant, name: str) -> info.Info:
    sources, languages = assistant.bundle.manifest.models, [assistant.language.code]

    def describe(title: str, maker: str = "Jumpseat") -> dict[str, Any]:
        credit = info.Attribution(maker, "")
        fields = {"installed": True, "description": title, "version": version("jumpseat")}
        return {"name": title, "attribution": credit, **fields}

    def describe_model(part: Part) -> dict[str, Any]:
        source = sources.get(part, part.name.lower())
        title = source.rpartition("/")[2].removesuffix(".onnx")
        return describe(title, source) | {"languages": languages}

    guide = info.HandleModel(**describe(name), languages=languages)
    asr = info.AsrProgram(
        **describe(name), models=[info.AsrModel(**describe_model(Part.RECOGNISER))]
    )
    tts = info.TtsProgram(**describe(name), voices=[info.TtsVoice(**describe_model(Part.VOICE))])
    handle = info.HandleProgram(**describe(name), models=[guide])
    return info.Info(asr=[asr], tts=[tts] if assistant.speaks else [], handle=[handle])


class _WyomingConnection:
    """One client's connection: reads its events, and replies to each in turn."""

    def __init__(
        self,
        worker: GuideWorker,
        name: str,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._worker, self._name, self._reader, self._writer = worker, name, reader, writer
        self._recording = pcm.RecordingBuffer()
        self._conversation = object()  # the key for questions that have no conversation_id

    async def run(self, admitted: bool) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            try:
                if not admitted:
                    raise JumpseatError(f"The guide has {MAX_CONNECTIONS} clients already.")
                bounded = cast(asyncio.StreamReader, _SizeLimitedReader(self._reader))
                while event := await asyncio.wait_for(async_read_event(bounded), _IDLE_SECONDS):
                    await self._handle(event)
            except JumpseatError as error:
                await self._send(Error(str(error), "refused"))
            except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
                _log.debug("A client's event was refused.", exc_info=error)
                await self._send(Error("An event has a field missing or wrong.", "malformed"))
            finally:
                self._writer.close()

    async def _handle(self, event: Event) -> None:
        """Replies to one event. Unknown events are ignored, as the protocol requires."""
        if info.Describe.is_type(event.type):
            await self._send(describe_services(await self._get_assistant(), self._name))
        elif Ping.is_type(event.type):
            await self._send(Pong(Ping.from_event(event).text))
        elif AudioStart.is_type(event.type):
            self._recording = pcm.RecordingBuffer()
        elif AudioChunk.is_type(event.type):
            self._recording.add(AudioChunk.from_event(event))
        elif AudioStop.is_type(event.type):
            await self._transcribe()
        elif Transcript.is_type(event.type):
            await self._answer(Transcript.from_event(event))
        elif Synthesize.is_type(event.type):
            await self._speak(Synthesize.from_event(event).text.strip())

    async def _transcribe(self) -> None:
        recording, self._recording = self._recording, pcm.RecordingBuffer()
        assistant = await self._get_assistant()
        words = []
        async for segment in self._worker.iterate(
            assistant.recogniser.transcribe_segments(recording.finish())
        ):
            words += segment.text.split()
            if self._reader.at_eof() or self._writer.is_closing():  # the client has left
                return
        await self._send(Transcript(" ".join(words), language=assistant.language.code))

    async def _answer(self, heard: Transcript) -> None:
        question, context = heard.text.strip(), heard.context
        assistant = await self._get_assistant()
        # Home Assistant makes a connection for each question.
        conversation_id = str((context or {}).get("conversation_id") or "")[:_MAX_ID_CHARACTERS]
        key = conversation_id or self._conversation
        answer = Turn(assistant).screen_transcript(question)
        answer = answer or (await self._worker.answer(question, key)).answer
        fields = answer.to_dict()
        context = (context or {}) | {name: fields[name] for name in _CONTEXT_FIELDS}
        if answer.act is Act.DECLINE and not answer.more:
            await self._send(NotHandled(answer.answer, context))
            return
        more = answer.more or answer.act is Act.CLARIFY  # so the microphone opens again
        await self._send(Handled(answer.answer, context, more))

    async def _speak(self, text: str) -> None:
        if len(text) > MAX_SPEECH_CHARACTERS:
            raise JumpseatError(f"A text to speak has {MAX_SPEECH_CHARACTERS} characters at most.")
        voice = (await self._get_assistant()).voice
        await self._send(AudioStart(voice.rate, 2, 1))
        async for samples in self._worker.iterate(voice.speak(text)):
            for audio in pcm.to_pcm_chunks(samples):
                await self._send(AudioChunk(voice.rate, 2, 1, audio))
        # Home Assistant takes its file's format from the first chunk, so there must be one.
        await self._send(AudioChunk(voice.rate, 2, 1, pcm.SILENCE))
        await self._send(AudioStop())

    async def _get_assistant(self) -> Assistant:
        return (await self._worker.current()).assistant

    async def _send(self, message: Eventable) -> None:
        await asyncio.wait_for(async_write_event(message.event(), self._writer), _IDLE_SECONDS)


class _SizeLimitedReader:
    """A stream reader that refuses oversized events.

    The wyoming package would otherwise read as many bytes as an event claims to have.
    """

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, count: int) -> bytes:
        if count > _MAX_EVENT_BYTES:
            raise JumpseatError(f"An event has {_MAX_EVENT_BYTES >> 20} MiB at most.")
        return await self._reader.readexactly(count)
