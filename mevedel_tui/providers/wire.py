"""JSON in both directions, proof against lone surrogates, which msgspec refuses."""

from typing import Any, TypeVar

import msgspec

from ..values.text import well_formed

T = TypeVar("T")


def encodable(body: dict[str, Any]) -> dict[str, Any]:
    """Encoding is much the quickest way to look for them."""
    try:
        msgspec.json.encode(body)
    except UnicodeEncodeError:
        return dict(_mended(body))
    return body


def decode(decoder: msgspec.json.Decoder[T], data: str) -> T:
    """Raises ValueError or msgspec.DecodeError if `data` is not what the decoder expects."""
    try:
        return decoder.decode(data)
    except msgspec.DecodeError:
        import json

        return decoder.decode(msgspec.json.encode(_mended(json.loads(data))))


def json_or_text(data: bytes) -> object:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return data.decode(errors="replace")


def _mended(value: Any) -> Any:
    match value:
        case str():
            return well_formed(value)
        case dict():
            return {_mended(key): _mended(each) for key, each in value.items()}
        case list() | tuple():
            return [_mended(each) for each in value]
    return value
