"""The API's request bodies. A null counts as absent; fields that affect no result are ignored."""

from typing import Annotated, Any, Literal, NoReturn, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import from_json

from jumpseat.engine.sampling import SamplingParams
from jumpseat.serve.errors import ApiError

MAX_CHOICES = 16  # in one request, over all its prompts
MAX_SPEECH_CHARACTERS = 4096
_MAX_TOP_LOGPROBS = 20
_MAX_EMBEDDINGS = 2048

# Unsupported parameters, each with the values that are accepted because they have no effect.
_UNSUPPORTED: dict[str, tuple[object, ...]] = {
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "suffix": ("",),
    "best_of": (1,),
}


def _refuse_parameter(name: str) -> NoReturn:
    message = f"This server does not support {name}. Leave it out."
    raise ApiError(message, param=name, code="unsupported_parameter")


class RequestSchema(BaseModel):
    """The base of every schema: parses and validates, and reports a failure as an `ApiError`."""

    model_config = ConfigDict(allow_inf_nan=False)

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        try:
            fields = from_json(data)
        except ValueError as error:
            raise ApiError(f"The request is not JSON: {error}.") from error
        if not isinstance(fields, dict):
            raise ApiError("The request must be a JSON object.")
        return cls.from_fields(fields)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problem = max(error.errors(), key=lambda problem: len(problem["loc"]))
            # Pydantic's locations also name the union members that it tried, so those are dropped.
            path = [str(step) for step in problem["loc"] if step != "str" and "[" not in str(step)]
            raise ApiError(f"{'.'.join(path)}: {problem['msg']}.", param=path[0]) from error

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


class _Part(RequestSchema):
    """One part of a message's content. Only text is supported."""

    type: Literal["text"] = "text"
    text: str


class Message(RequestSchema):
    """One message of a chat."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] = ""

    @property
    def text(self) -> str:
        parts = self.content
        return parts if isinstance(parts, str) else "".join(part.text for part in parts)


class _StreamOptions(RequestSchema):
    """The `stream_options` of a request."""

    include_usage: bool = False


class GenerationRequest(RequestSchema):
    """The sampling and streaming fields that chat completions and completions share."""

    model_config = ConfigDict(extra="allow")

    max_tokens: int = Field(1024, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float = Field(0, ge=0, le=2)
    top_k: int = 0
    top_p: float = 1
    min_p: float = 0
    repetition_penalty: float = 1
    presence_penalty: float = Field(0, ge=-2, le=2)
    frequency_penalty: float = Field(0, ge=-2, le=2)
    logit_bias: dict[int, Annotated[float, Field(ge=-100, le=100)]] = Field({}, max_length=1024)
    seed: int | None = None
    stop: str | list[str] = []
    n: int = Field(1, ge=1, le=MAX_CHOICES)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()

    def model_post_init(self, _: Any, /) -> None:
        others = self.model_extra or {}
        for name, harmless in _UNSUPPORTED.items():
            if name in others and others[name] not in harmless:
                _refuse_parameter(name)

    def refuse_tools(self, allow_unused: bool) -> None:
        """No backend calls tools. With `allow_unused`, only a request that demands a call fails."""
        others = self.model_extra or {}
        harmless = ("none", "auto") if allow_unused else ("none",)
        for name, choice in (("tools", "tool_choice"), ("functions", "function_call")):
            if others.get(name) and others.get(choice, "auto") not in harmless:
                _refuse_parameter(choice if allow_unused else name)

    @property
    def top_logprob_count(self) -> int | None:
        """How many alternatives to list for each token, or None for no log-probabilities."""
        raise NotImplementedError

    def to_settings(self, choice: int) -> SamplingParams:
        return SamplingParams(
            max_tokens=self.max_completion_tokens or self.max_tokens,
            temperature=self.temperature,
            top_k=0 if self.top_k == -1 else self.top_k,  # as vLLM's clients write "all"
            top_p=self.top_p,
            min_p=self.min_p,
            repetition_penalty=self.repetition_penalty,
            seed=None if self.seed is None else self.seed % 2**64 + (choice << 64),
            stop=self.stop or (),
            logprobs=self.top_logprob_count,
        )


class ChatRequest(GenerationRequest):
    """The body of /v1/chat/completions."""

    messages: list[Message] = Field(min_length=1)
    logprobs: bool = False
    top_logprobs: int = Field(0, ge=0, le=_MAX_TOP_LOGPROBS)

    @property
    def top_logprob_count(self) -> int | None:
        if self.top_logprobs and not self.logprobs:
            raise ApiError("top_logprobs needs logprobs to be true.", param="top_logprobs")
        return self.top_logprobs if self.logprobs else None


class CompletionRequest(GenerationRequest):
    """The body of /v1/completions."""

    prompt: str | list[str] | list[int] | list[list[int]]
    max_tokens: int = Field(16, ge=1)
    logprobs: int | None = Field(None, ge=0, le=_MAX_TOP_LOGPROBS)
    echo: bool = False

    @property
    def top_logprob_count(self) -> int | None:
        if self.echo and self.logprobs is not None:
            raise ApiError("A prompt has no logprobs here. Leave echo out.", param="echo")
        return self.logprobs

    @property
    def prompts(self) -> list[str | list[int]]:
        given: Any = self.prompt
        several = isinstance(given, list) and given and not isinstance(given[0], int)
        prompts: list[str | list[int]] = given if several else [given]
        if not all(prompts):
            raise ApiError("The prompt is empty.", param="prompt")
        if len(prompts) * self.n > MAX_CHOICES:
            message = f"Prompts times n may be {MAX_CHOICES} at most. Send several requests."
            raise ApiError(message, param="prompt")
        return prompts


class EmbeddingsRequest(RequestSchema):
    """The body of /v1/embeddings."""

    input: str | list[Any]
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None

    @property
    def texts(self) -> list[str]:
        texts = [self.input] if isinstance(self.input, str) else self.input
        if not all(isinstance(text, str) for text in texts):
            raise ApiError("Send the input as text: token ids differ by model.", param="input")
        if not 1 <= len(texts) <= _MAX_EMBEDDINGS or not all(texts):
            message = f"The input is 1 to {_MAX_EMBEDDINGS:,} texts, none of them empty."
            raise ApiError(message, param="input")
        return texts


class SpeechRequest(RequestSchema):
    """The body of /v1/audio/speech."""

    input: str = Field(min_length=1, max_length=MAX_SPEECH_CHARACTERS)
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: float = Field(1, ge=0.25, le=4)
    stream_format: Literal["audio"] = "audio"


class TranscriptionRequest(RequestSchema):
    """The form fields of /v1/audio/transcriptions, apart from the file."""

    response_format: Literal["json", "text", "verbose_json", "srt", "vtt"] = "json"
    language: str = ""
    stream: bool = False
    timestamp_granularities: list[Literal["segment"]] = []
