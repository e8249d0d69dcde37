"""Turns each server's way of saying no into one sentence that gives the next step.

Servers agree on neither status nor code, so the kind of refusal is read from their words.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from time import time

from ..values.model import Endpoint
from ..values.text import one_line
from .catalog import address_of, key_advice
from .errors import (
    BusyError,
    ContextOverflowError,
    KeyRefusedError,
    MediaRefusedError,
    OptionRefusedError,
    ProviderError,
    ReasoningRefusedError,
    ResponsesOnlyError,
    TransientError,
)

MAX_QUOTED = 300  # characters of a server's own message
MAX_RETRY_AFTER = 60  # seconds; the user is told of a longer wait instead
_SHORTEST_KEY = 6  # less is a placeholder such as `x`, and hiding it would garble the message

_OVERFLOW = (
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|maximum prompt length"
    r"|max(imum)?[ _]model[ _]len|input token count|request_too_large|reduce the length"
    r"|exceed\w* (the )?(model |max(imum)? )(allowed )?(input )?(token limit|length)"
    r"|range of input length|payload size exceeds|too many (input )?tokens"
)
_STATED_WINDOW = (
    r"(?:maximum (?:context|prompt|model) length (?:is|of)|context (?:size|window) (?:is|of)"
    r"|available context size|tokens allowed|tokens >|'n_ctx':)"
    r" \(?([1-9]\d{3,7}|[1-9]\d{0,2}(?:,\d{3}){1,2})\b"
)
_MEDIA = (
    r"(?<!-)\b(images?|pdfs?|vision|multi-?modal|mmproj)\b(?!-)|input_file"
    r"|\b(image_(url|data|parse|too|size|file|content)|(input|invalid|unsupported)_image)"
    r"|file_data|media_type|variant `file`|unsupported content\[\]\.type|should be 'input text'"
)
_REASONING = (
    r"invalid `?(signature|data)`? in `?\w*thinking|thought[ _]signature"
    r"|encrypted[ _]content|type 'reasoning'"
)
_ABOUT_A_TOOL = r"\b(input_)?schema\b|\btools(\.|\[)\d"  # whose name and fields can be any words
_RESPONSES_ONLY = r"(use|only supported in|only available (in|on|via))( the)? /?(v1/)?responses"
_WAIT = r"(?:retrydelay\W+|(?:retry|try again) (?:in|after) )((?:[\d.]+ ?(?:ms|[hms]))+)"
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600}
_OVERLOADED = r"overloaded|rate[ _]limit"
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
        return KeyRefusedError(f"{server} {problem}; {key_advice(endpoint)}.")
    if status == 402 or re.search(_UNPAID, words):
        return ProviderError(f"{server} wants payment{said}; check your account there.")
    if 300 <= status < 400:
        target = quoted(endpoint, headers.get("location", ""))
        return ProviderError(f"{server} redirects{target}; if you trust that, set it as the URL.")
    if status != 429 and (unfit := _unfit(status, words, said)):
        return unfit
    cause = f"{server} {'reported an error' if status == 200 else f'answered {status}'}{said}"
    if _may_pass_later(status, words, headers):
        busy = status in (429, 529) or re.search(_OVERLOADED, words)
        return _later(BusyError if busy else TransientError, cause, _wait(headers, words))
    if endpoint.dialect == "chat" and re.search(_RESPONSES_ONLY, words):
        return ResponsesOnlyError(f'{cause}; set MEVEDEL_API=responses, or api = "responses".')
    text = f"{cause}; check {_SUSPECTS.get(status, 'the model and its settings')}."
    about_options = status in (200, 400, 422) and not re.search(_ABOUT_A_TOOL, words)
    return OptionRefusedError(text, words) if about_options else ProviderError(text)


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
        stated = re.search(_STATED_WINDOW, words)
        window = int(stated[1].replace(",", "")) if stated else None
        text = f"The request is too large for the model{said}; {advice}."
        return ContextOverflowError(text, window)
    if re.search(_ABOUT_A_TOOL, words):
        return None
    if re.search(_REASONING, words):
        text = f"The server refused earlier reasoning{said}; use /compact."
        return ReasoningRefusedError(text, words)
    if re.search(_MEDIA, words):
        return MediaRefusedError(f"The model refused an image or a PDF{said}.")
    return None


def _may_pass_later(status: int, words: str, headers: Mapping[str, str]) -> bool:
    if (told := headers.get("x-should-retry")) in ("true", "false"):
        return told == "true"
    in_stream = status == 200 and bool(re.search(_BUSY, words))
    return in_stream or status in (408, 409, 429) or status >= 500


def _later(kind: type[TransientError], cause: str, wait: float | None) -> ProviderError:
    if wait is not None and wait > MAX_RETRY_AFTER:
        return ProviderError(f"{cause}; it asks you to wait {wait:,.0f} seconds and try again.")
    return kind(cause, "try again in a moment", wait)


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


def _wait(headers: Mapping[str, str], words: str) -> float | None:
    """The seconds to wait, from a header that gives them or a date, or else from the message."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time())
    with suppress(ValueError):
        if found := re.search(_WAIT, words.replace("millis", "ms")):
            parts = re.findall(r"([\d.]+) ?(ms|[hms])", found[1])
            return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    return None
