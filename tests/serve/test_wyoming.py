"""The wyoming package's client, sending what Home Assistant sends."""

import asyncio
import signal
import socket
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from support.fleet import wait_for
from support.serving import started
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.error import Error
from wyoming.event import Event, read_event
from wyoming.handle import Handled, NotHandled
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.tts import Synthesize, SynthesizeVoice

from jumpseat.serve.worker import GuideWorker
from jumpseat.serve.wyoming import serve_wyoming
from jumpseat.sockets import format_address, listen
from jumpseat.voice.asr.recogniser import TranscriptSegment

WHEEL = "How do I change a wheel?"


@pytest.fixture(scope="module")
def address(sample_bundle):
    with started("wyoming", sample_bundle) as (address, process):
        yield address
        with socket.create_connection(tuple(address.split(":"))):
            reply(Pong, address, Ping())
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130


def exchange(address, *messages):
    """On a connection of its own. Returns the events up to the first that ends a reply."""

    async def talk():
        async with AsyncClient.from_uri(f"tcp://{address}") as client:
            for message in messages:
                await client.write_event(message if isinstance(message, Event) else message.event())
            events = [await client.read_event()]
            while events[-1].type in ("audio-start", "audio-chunk"):
                events.append(await client.read_event())
            return events

    return asyncio.run(talk())


def reply(kind, address, *messages):
    [event] = exchange(address, *messages)
    assert kind.is_type(event.type), event
    return kind.from_event(event)


def test_three_services_are_described(address):
    info = reply(Info, address, Describe())
    [handle], [asr], [tts] = info.handle, info.asr, info.tts
    offered = [*handle.models, *asr.models, *tts.voices]
    assert [(each.installed, each.languages) for each in offered] == [(True, ["en"])] * 3
    assert reply(Pong, address, Event("unknown"), Ping("there?")).text == "there?"


def test_conversations_are_told_apart_by_their_ids(address, guide):
    conversation, kitchen = guide.conversation(), {"conversation_id": "kitchen"}
    first = reply(Handled, address, Transcript(WHEEL, kitchen))
    expected = conversation.ask(WHEEL)
    assert (first.text, first.continue_conversation) == (expected.answer, True)
    assert first.context["sources"][0]["section"] == expected.sources[0].section
    assert first.text.endswith("Say next for more.")
    assert [first.context[name] for name in ("act", "more", "confidence", "choices")] == [
        "answer",
        True,
        expected.confidence,
        [],
    ]
    for context in ({"conversation_id": "garage"}, None):
        assert "first" in reply(NotHandled, address, Transcript("next", context)).text
    stopped = reply(Handled, address, Transcript("Stop.", kitchen))
    assert not stopped.text and not stopped.continue_conversation
    second = reply(Handled, address, Transcript("next", kitchen))
    assert second.text == conversation.ask("next").answer
    assert "did not hear" in reply(NotHandled, address, Transcript(" ")).text


def test_what_the_voice_says_is_heard_again_as_32_bit_stereo_at_48_khz(address):
    said = Synthesize("Check the brake fluid.", SynthesizeVoice(name="any"))
    start, *chunks, stop = exchange(address, said)
    assert AudioStop.is_type(stop.type)
    mono = np.frombuffer(b"".join(chunk.payload for chunk in chunks), "<i2")
    mono = soxr.resample(mono, AudioStart.from_event(start).rate, 48000)
    stereo = np.repeat(mono.astype("<i4") << 16, 2).tobytes()
    parts = [AudioChunk(48000, 4, 2, stereo[at : at + 8192]) for at in range(0, len(stereo), 8192)]
    opening = Transcribe(language="en"), AudioStart(48000, 4, 2)
    assert "brake fluid" in reply(Transcript, address, *opening, *parts, AudioStop()).text.lower()
    assert reply(Transcript, address, *opening, AudioStop()).text == ""


def test_a_client_that_leaves_is_heard_no_further(device):
    windows, left = [], threading.Event()

    def segments(_):
        for number in range(1000):
            windows.append(number)
            left.wait()
            yield TranscriptSegment(0, 1, "word")

    async def leave():
        async with AsyncClient.from_uri(f"tcp://{format_address(listener)}") as client:
            await client.write_event(AudioStop().event())
            await asyncio.to_thread(wait_for, lambda: windows, "the first window")
        left.set()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    device.active.recogniser = SimpleNamespace(transcribe_segments=segments)
    with listen("127.0.0.1", 0) as listener:
        asyncio.run(serve_wyoming(GuideWorker(device, 1), "", listener, leave))
    assert len(windows) < 1000


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (Event("transcript"), "missing"),
        (Event("synthesize", {"text": 3}), "wrong"),
        (Synthesize("a" * 5000), "4096"),
        (AudioChunk(0, 2, 1, b"ab"), "kHz"),
        (AudioChunk(16000, 2, 1, b"abc"), "middle"),
        (AudioChunk(8000, 2, 1, bytes(2 * 8000 * 301)), "300 s"),
    ],
)
def test_a_bad_event_gets_an_error(address, message, words):
    assert words in reply(Error, address, message).text


def test_other_protocols_and_huge_events_are_cut_off(address):
    host, port = address.split(":")
    huge = b'{"type": "audio-chunk", "payload_length": 9000000000}\n'
    for line, kind in ((b"POST / HTTP/1.1\r\n", None), (huge, "error")):
        with socket.create_connection((host, port), 120) as link, link.makefile("rb") as replies:
            link.sendall(line)
            assert getattr(read_event(replies), "type", None) == kind
            assert replies.read() == b""
