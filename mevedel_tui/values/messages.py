"""A request to a model, before any dialect spells it."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any, Self

from msgspec import Struct


class Media(Struct, frozen=True):
    """An image or a PDF. Its bytes are the blob named `digest`."""

    digest: str
    mime: str
    name: str
    tokens: int


class Upload(Struct, frozen=True):
    """Media with its bytes, before the session has stored them."""

    media: Media
    data: bytes

    @classmethod
    def of(cls, data: bytes, mime: str, name: str, tokens: int) -> Self:
        return cls(Media(sha256(data).hexdigest(), mime, name, tokens), data)


class LoadedMedia(Struct, frozen=True):
    """What loading an image or a PDF gives."""

    uploads: tuple[Upload, ...]
    text: str  # a note on the uploads, or a PDF's text. It ends with `cut`
    cut: str = ""  # a sentence on what was left out, and how to get it


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str  # as the model wrote them, so not always JSON


class Usage(Struct, frozen=True):
    input: int = 0  # with those read from the cache, and those written to it
    output: int = 0  # with reasoning
    cached: int = 0
    cache_write: int = 0

    @property
    def fresh(self) -> int:
        """The input that was neither read from the cache nor written to it."""
        return max(self.input - self.cached - self.cache_write, 0)


class Native(Struct, frozen=True):
    """Reasoning fields and signatures as received. They go back to `origin` only."""

    origin: str
    data: Any


class UserMessage(Struct, frozen=True):
    parts: tuple[str | Media, ...]


class AssistantMessage(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: Native | None = None

    @property
    def is_empty(self) -> bool:
        return not self.calls and (not self.text or self.text.isspace())


class ToolMessage(Struct, frozen=True):
    call_id: str
    parts: tuple[str | Media, ...]
    failed: bool = False


Message = UserMessage | AssistantMessage | ToolMessage


class Request(Struct, frozen=True):
    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    blobs: Mapping[str, bytes] = {}  # the bytes of each Media, by digest
    cache_key: str = ""
