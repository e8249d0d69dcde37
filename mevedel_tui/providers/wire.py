"""JSON in both directions, proof against lone surrogates, which msgspec refuses."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec

from ..values.text import well_formed

Json = dict[str, Any]
T = TypeVar("T")
_MOST_TOKENS = 2**31


def encoded_json(body: Json) -> bytes:
    """The body, without lone surrogates. Trying to encode it is the quickest way to find any."""
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:
        return msgspec.json.encode(_mended(body))


class EventDecoder:
    """Decodes one stream. A character whose surrogates fall in two events comes with the second."""

    def __init__(self) -> None:
        self._first_half = ""

    def __call__(self, decoder: msgspec.json.Decoder[T], data: str) -> T:
        """Raises ValueError or msgspec.DecodeError if `data` is not what the decoder expects."""
        try:
            return decoder.decode(data)
        except msgspec.DecodeError:
            import json

            rejoined = partial(self._rejoined, self._first_half)
            return decoder.decode(msgspec.json.encode(_mended(json.loads(data), rejoined)))

    def _rejoined(self, earlier: str, text: str) -> str:
        if "\udc00" <= text[:1] <= "\udfff":
            text = earlier + text
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._first_half = text[:-1], text[-1]
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def value_at(node: Any, path: Iterable[str]) -> Any:
    """What lies under these keys in turn, or None."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def count_in(usage: object, *path: str) -> int:
    """A count of tokens, or 0. No reply fails for the way in which its server reports usage."""
    usage = value_at(usage, path)
    with suppress(ValueError, OverflowError):
        if isinstance(usage, int | float | str) and 0 < (count := float(usage)) < _MOST_TOKENS:
            return round(count)
    return 0


def json_or_text(data: bytes) -> object:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return data.decode(errors="replace")


def _mended(value: Any, mend: Callable[[str], str] = well_formed) -> Any:
    match value:
        case str():
            return mend(value)
        case dict():
            return {well_formed(key): _mended(each, mend) for key, each in value.items()}
        case list() | tuple():
            return [_mended(each, mend) for each in value]
    return value
