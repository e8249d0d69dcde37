"""Turns each server's way of saying no into one sentence that gives the next step.

Servers agree on neither status nor code, so the kind of refusal is read from their words.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from time import time

from ..values.model import Endpoint
from ..values.text import one_line
from .catalog import address_of, key_variable
from .errors import (
    ContextOverflowError,
    MediaRefusedError,
    ProviderError,
    ReasoningRefusedError,
    TransientError,
)

MAX_QUOTED = 300  # characters of a server's own message
MAX_RETRY_AFTER = 60  # seconds; the user is told of a longer wait instead
_SHORTEST_KEY = 6  # less is a placeholder such as `x`, and hiding it would garble the message

_OVERFLOW = (
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|maximum prompt length"
    r"|max(imum)?[ _]model[ _]len|input token count|request_too_large|reduce the length"
)
_MEDIA = (
    r"(?<!-)\b(images?|pdfs?|vision|multi-?modal|mmproj)\b(?!-)|image_|_image|input_file"
    r"|file_data|media_type|variant `file`|unsupported content\[\]\.type|should be 'input text'"
)
_REASONING = r"invalid `?(signature|data)`? in `?\w*thinking|encrypted[ _]content|type 'reasoning'"
_UNPAID = r"insufficient[ _](quota|balance|credits)|credit balance"
_BAD_KEY = r"authentication_error|invalid_api_key|api key not valid|valid api key"
_BUSY = r"overloaded|rate[ _]limit|server_error|api_error|unavailable|timeout|timed out"
_SUSPECTS = {403: "that your key may use this model", 404: "the model's name and the base URL"}


def refusal(
    endpoint: Endpoint, status: int, payload: object, headers: Mapping[str, str]
) -> ProviderError:
    """The error for a server's JSON or text. `status` is 200 if it came inside a stream."""
    error = _innermost(payload)
    said, words = quoted(endpoint, _message(error)), str(error).lower()
    server = server_at(endpoint)
    if status == 200 and isinstance(error, dict) and isinstance(error.get("code"), int):
        status = error["code"]
    if status == 401 or re.search(_BAD_KEY, words):
        problem = "refused the API key" if endpoint.api_key else "needs an API key"
        return ProviderError(f"{server} {problem}; check {key_variable(endpoint)}.")
    if status == 402 or re.search(_UNPAID, words):
        return ProviderError(f"{server} wants payment{said}; check your account there.")
    if 300 <= status < 400:
        target = quoted(endpoint, headers.get("location", ""))
        return ProviderError(f"{server} redirects{target}; if you trust that, set it as the URL.")
    if status != 429 and (unfit := _unfit(status, words, said)):
        return unfit
    cause = f"{server} {'reported an error' if status == 200 else f'answered {status}'}{said}"
    if status in (408, 429) or status >= 500 or (status == 200 and re.search(_BUSY, words)):
        return _busy(cause, _retry_after(headers))
    return ProviderError(f"{cause}; check {_SUSPECTS.get(status, 'the model and its settings')}.")


def server_at(endpoint: Endpoint) -> str:
    return f"The server at {one_line(address_of(endpoint))}"


def quoted(endpoint: Endpoint, text: str) -> str:
    """Outside words in brackets: short, printable and without the key."""
    if len(endpoint.api_key) >= _SHORTEST_KEY:
        text = text.replace(endpoint.api_key, "[key]")
    text = one_line(text).rstrip(".")
    return f" ({text[:MAX_QUOTED]}{'…' if len(text) > MAX_QUOTED else ''})" if text else ""


def _unfit(status: int, words: str, said: str) -> ProviderError | None:
    """The refusal of a request that may pass with less in it."""
    if status == 413 or re.search(_OVERFLOW, words):
        advice = "send less, or set MEVEDEL_CONTEXT to its real window"
        return ContextOverflowError(f"The request is too large for the model{said}; {advice}.")
    if re.search(_REASONING, words):
        return ReasoningRefusedError(f"The server refused earlier reasoning{said}; use /compact.")
    if re.search(_MEDIA, words):
        return MediaRefusedError(f"The model refused an image or a PDF{said}.")
    return None


def _busy(cause: str, wait: float | None) -> ProviderError:
    if wait is not None and wait > MAX_RETRY_AFTER:
        return ProviderError(f"{cause}; it asks you to wait {wait:,.0f} seconds and try again.")
    return TransientError(cause, "try again in a moment", wait)


def _innermost(payload: object) -> object:
    """The error itself. Most servers wrap it in `error`, and Gemini wraps that in a list."""
    match payload:
        case [first, *_]:
            return _innermost(first)
        case {"error": dict() as error}:
            return error
    return payload


def _message(error: object) -> str:
    match error:
        case {"metadata": {"raw": str(text)}}:  # OpenRouter's own message is only a stock phrase
            return text
        case {"message": str(text)} | {"error": str(text)} | {"detail": str(text)} | str(text):
            page = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
            return page[1] if page else text
    return str(error or "")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds to wait. The header gives either those or a date."""
    from email.utils import parsedate_to_datetime

    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time())
    return None
