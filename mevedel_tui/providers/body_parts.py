"""The pieces of a request's body that several dialects make in the same way."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from ..values.messages import Media, Request
from .wire import Json

PDF = "application/pdf"
_LONGEST_CACHE_KEY = 64


def only_text(parts: Sequence[str | Media]) -> str | None:
    """The parts as one string, which is all that some servers take. None if any is media."""
    texts = [part for part in parts if isinstance(part, str)]
    return "\n\n".join(texts) if len(texts) == len(parts) else None


def base64_of(media: Media, request: Request) -> str:
    return b64encode(request.blobs[media.digest]).decode()


def data_url(media: Media, request: Request) -> str:
    return f"data:{media.mime};base64,{base64_of(media, request)}"


def interleaved(layout: Iterable[Json | None], calls: Iterable[Json]) -> Iterator[Json]:
    """A reply's items in the order that they came. None in `layout` marks where a call stood."""
    remaining = iter(calls)
    for item in layout:
        if placed := item or next(remaining, None):
            yield placed
    yield from remaining


def cache_key(request: Request) -> str:
    """The request's key, or a digest of it if an agent's name makes it too long for OpenAI."""
    key = request.cache_key
    return key if len(key) <= _LONGEST_CACHE_KEY else sha256(ascii(key).encode()).hexdigest()
