"""A guide's routes besides completions: its card, pictures, embeddings, speech and transcripts."""

import base64
import html
from collections.abc import AsyncIterator, Sequence
from typing import Any

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse

from jumpseat.bundle.manifest import Part
from jumpseat.bundle.passages import list_sections
from jumpseat.engine.encoders import Embedder
from jumpseat.serve import audio_formats
from jumpseat.serve.completions import stream_events
from jumpseat.serve.display import name_product
from jumpseat.serve.errors import ApiError, Json
from jumpseat.serve.schemas import EmbeddingsRequest, SpeechRequest, TranscriptionRequest
from jumpseat.serve.worker import GuideWorker
from jumpseat.voice.asr.recogniser import TranscriptSegment
from jumpseat.voice.audio.recording import SAMPLE_RATE

MultiPartParser.spool_max_size = 0  # no limit, so a recording never goes to a temporary file
_SPECIAL_TOKENS = 2  # that the embedder adds around a text
_PICTURE_HEADERS = {
    "Cache-Control": "private, max-age=86400",  # a picture's name holds its hash
    "Cross-Origin-Resource-Policy": "same-origin",  # another site's <img> sends no Origin
    "X-Content-Type-Options": "nosniff",
}


async def describe_guide(worker: GuideWorker, _: Request) -> Response:
    release = await worker.current()
    assistant = release.assistant
    sections = list_sections(assistant.guide.pipeline.search.units)
    card = {
        "product": name_product(sections),
        "language": assistant.language.code,
        "speaks": assistant.speaks,
        "edition": release.edition,
    }
    return JSONResponse(card)


async def send_picture(worker: GuideWorker, request: Request) -> Response:
    """The name is only looked up among the manifest's pictures, and never used as a path."""
    release = await worker.current()
    if not (found := await worker.run(lambda: release.pictures.get(request.path_params["name"]))):
        raise ApiError("This guide has no such picture.", 404)
    data = await worker.run(found[0].read_bytes)
    return Response(data, headers=_PICTURE_HEADERS, media_type="image/webp")


async def create_embeddings(worker: GuideWorker, request: Request) -> Response:
    body = EmbeddingsRequest.from_json(await request.body())
    texts, release = body.texts, await worker.current()
    embedder = await worker.run(lambda: release.embedder)
    tokens = await worker.run(lambda: sum(_count_tokens(embedder, text) for text in texts))
    data: list[Json] = []
    async for vector in worker.iterate(map(embedder.embed, texts)):
        if body.dimensions not in (None, len(vector)):
            message = f"These embeddings have {len(vector)} dimensions, and cannot be shortened."
            raise ApiError(message, param="dimensions")
        packed = base64.b64encode(vector.astype("<f4").tobytes()).decode()
        embedding = packed if body.encoding_format == "base64" else vector.tolist()
        data.append({"object": "embedding", "index": len(data), "embedding": embedding})
    model = release.assistant.bundle.manifest.models.get(Part.EMBEDDER, "")
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return JSONResponse({"object": "list", "data": data, "model": model, "usage": usage})


def _count_tokens(embedder: Embedder, text: str) -> int:
    tokens = len(embedder.tokenizer.encode(text, literal=True)) + _SPECIAL_TOKENS
    if tokens > embedder.context_length:
        raise ApiError(
            f"An input has {tokens:,} tokens, and the embedder reads "
            f"{embedder.context_length}. Split it.",
            param="input",
            code="context_length_exceeded",
        )
    return tokens


async def create_speech(worker: GuideWorker, request: Request) -> Response:
    body = SpeechRequest.from_json(await request.body())
    voice = (await worker.current()).assistant.voice
    speech_format = audio_formats.FORMATS[body.response_format]
    parts = worker.iterate(
        audio_formats.encode_speech(voice.speak(body.input), voice.rate, speech_format, body.speed)
    )
    if speech_format.streams:
        return StreamingResponse(parts, media_type=speech_format.media_type)
    return Response(b"".join([part async for part in parts]), media_type=speech_format.media_type)


async def create_transcription(worker: GuideWorker, request: Request) -> Response:
    async with request.form(max_files=1, max_fields=64) as form:
        fields: dict[str, Any] = dict(form)
        fields["timestamp_granularities"] = form.getlist("timestamp_granularities[]")
        body = TranscriptionRequest.from_fields(fields)
        if not isinstance(upload := form.get("file"), UploadFile):
            raise ApiError('Send the recording as "file", in a multipart form.', param="file")
        data = await upload.read()
    release = await worker.current()
    code, name = release.assistant.language.code, release.assistant.language.name.lower()
    if body.language.lower().replace("_", "-").partition("-")[0] not in ("", code, name):
        raise ApiError(f"This guide hears {name.title()} alone.", param="language")
    samples = await worker.run(lambda: audio_formats.decode_upload(data))
    heard = (
        segment
        async for segment in worker.iterate(
            release.assistant.recogniser.transcribe_segments(samples)
        )
        if segment.text
    )
    if body.stream:
        return stream_events(_to_transcript_events(heard))
    segments = [segment async for segment in heard]
    text = " ".join(segment.text for segment in segments)
    if body.response_format == "json":
        return JSONResponse({"text": text})
    if body.response_format == "verbose_json":
        listed = [{"id": number, **each._asdict()} for number, each in enumerate(segments)]
        about = {"task": "transcribe", "language": name, "duration": len(samples) / SAMPLE_RATE}
        return JSONResponse(about | {"text": text, "segments": listed})
    if body.response_format == "text":
        return PlainTextResponse(f"{text}\n")
    return PlainTextResponse(format_subtitles(segments, web=body.response_format == "vtt"))


async def _to_transcript_events(segments: AsyncIterator[TranscriptSegment]) -> AsyncIterator[Json]:
    text = ""
    async for segment in segments:
        delta = f" {segment.text}" if text else segment.text
        text += delta
        yield {"type": "transcript.text.delta", "delta": delta}
    yield {"type": "transcript.text.done", "text": text}


def format_subtitles(segments: Sequence[TranscriptSegment], web: bool) -> str:
    """Returns WebVTT if `web` is set, and otherwise SubRip."""

    def format_time(seconds: float) -> str:
        minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
        return f"00:{minutes:02}:{milliseconds / 1000:06.3f}".replace(".", "." if web else ",")

    cues = (
        f"{number}\n{format_time(each.start)} --> {format_time(each.end)}\n"
        f"{html.escape(each.text, quote=False) if web else each.text}\n\n"
        for number, each in enumerate(segments, 1)
    )
    return "WEBVTT\n\n" * web + "".join(cues)
