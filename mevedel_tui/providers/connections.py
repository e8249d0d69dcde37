"""HTTP to model servers. A request goes to its endpoint's own host and is never redirected.

Importing this module imports httpx, so the client does that late and off the event loop.
"""

import asyncio
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

import anyio
import httpx
import msgspec
from socksio import SOCKSError

from .. import __version__
from ..host.debug_log import never_log
from ..host.network import certificates, proxy_for
from ..values.model import Endpoint
from .dialects import DIALECTS
from .errors import HungUpError, ProviderError, StreamError, TransientError, UnreachableError
from .failures import quoted, refusal, server_at
from .joined_reads import join_chunks, join_records
from .reply_reader import ReplyReader
from .sse import EventSplitter
from .wire import json_or_text

CONNECT_SECONDS = 10
SILENCE_SECONDS = 600  # a laptop can take minutes to read a long prompt
QUESTION_SECONDS = 5  # for a list of models
MAX_RESPONSE_BYTES = 128 * 2**20
MAX_ERROR_BYTES = 64 * 2**10
_LINGER_SECONDS = 0.25  # for the end of the response after its last event, to keep the connection
_KEEP_ALIVE_SECONDS = 90
_EVENTS_A_TURN = 512  # of the loop, so that keys get in: a compressed read can hold any number
_GATHER_SECONDS = 0.04  # the longest that events are left to gather
_GATHER_SHARE = 0.02  # of the time that the reply has taken, so that a short one is not held up
_SHORTEST_SLEEP = 0.001  # seconds; the loop rounds up to this
_SHORT_READ_BYTES = 16 * 2**10  # a longer one suggests that more is waiting


class Connections:
    """One pool for each server."""

    def __init__(self) -> None:
        self._pools: dict[str, httpx.AsyncClient] = {}
        # anyio and httpx import more on first use, which would otherwise be on the event loop.
        anyio.get_available_backends()
        open_pool("http://localhost")
        join_chunks()

    def prepare(self, endpoint: Endpoint) -> httpx.AsyncClient:
        """The pool for this endpoint, made on first use. Blocking."""
        url = endpoint.base_url
        return self._pools.get(url) or self._pools.setdefault(url, open_pool(url))

    async def stream(self, endpoint: Endpoint, content: bytes, reader: ReplyReader) -> None:
        url = endpoint.url(DIALECTS[endpoint.dialect].path)
        async with self._exchange(endpoint, url, content) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                raise _not_a_stream(endpoint, await _error_in(response))
            join_records(response)
            try:
                await _feed(_body(response, endpoint), reader)
            except TimeoutError:
                if not reader.complete:
                    raise _silent(endpoint, SILENCE_SECONDS) from None
            except StreamError as error:
                raise refusal(endpoint, 200, error.payload, {}) from None
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                raise _broken(endpoint, "sent a reply that cannot be read", error) from None
        if not reader.complete:
            raise _broken(endpoint, "broke off its reply")

    async def ask(
        self, endpoint: Endpoint, url: str, question: object = None, patient: bool = False
    ) -> object:
        """The JSON answer to a GET, or to a POST of `question`."""
        content = None if question is None else msgspec.json.encode(question)
        seconds = SILENCE_SECONDS if patient else QUESTION_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), self._exchange(endpoint, url, content) as response:
                return json_or_text(b"".join([piece async for piece in _body(response, endpoint)]))
        raise _silent(endpoint, seconds)

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    @asynccontextmanager
    async def _exchange(
        self, endpoint: Endpoint, url: str, content: bytes | None
    ) -> AsyncIterator[httpx.Response]:
        """A successful response. Leaving early, as a cancellation does, closes the connection."""
        pool = self._pools.get(endpoint.base_url)
        pool = pool or await asyncio.to_thread(self.prepare, endpoint)
        method, response = "GET" if content is None else "POST", None
        try:
            async with pool.stream(
                method, url, content=content, headers=_headers(endpoint)
            ) as response:
                if not response.is_success:
                    payload = await _error_in(response)
                    raise refusal(endpoint, response.status_code, payload, response.headers)
                yield response
        except (httpx.RequestError, httpx.InvalidURL, ssl.SSLError, SOCKSError) as error:
            raise _failure(endpoint, error, begun=response is not None) from None


def open_pool(url: str) -> httpx.AsyncClient:
    """Blocking. A client for this address. Only TLS needs certificates, which are slow to load."""
    try:
        proxy = proxy_for(url)
        trusted = certificates() if url.lower().startswith("https:") else None
        proxy_trusted = certificates() if proxy and proxy.startswith("https:") else None
        return httpx.AsyncClient(
            verify=trusted or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            proxy=httpx.Proxy(proxy, ssl_context=proxy_trusted) if proxy else None,
            trust_env=False,
            headers={"user-agent": f"mevedel/{__version__}", "content-type": "application/json"},
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
        )
    except OSError:
        raise ProviderError("The certificates cannot be loaded; check SSL_CERT_FILE.") from None
    except (ValueError, httpx.InvalidURL):
        advice = "set HTTPS_PROXY, HTTP_PROXY or ALL_PROXY to an http:// or socks5:// address"
        raise ProviderError(f"The proxy cannot be used; {advice}.") from None


def _headers(endpoint: Endpoint) -> dict[str, str]:
    key, messages = endpoint.api_key, endpoint.dialect == "anthropic"
    never_log(key)
    headers = {"anthropic-version": "2023-06-01"} if messages else {}
    if key and messages and not endpoint.bearer:
        headers["x-api-key"] = key
    elif key:
        headers["authorization"] = f"Bearer {key}"
    if key and "api-version=" in endpoint.base_url:  # Azure's dated API
        headers["api-key"] = key
    return headers | {name.lower(): value for name, value in endpoint.headers}


async def _body(response: httpx.Response, endpoint: Endpoint) -> AsyncIterator[bytes]:
    """A response's bytes, unpacked, up to a limit that keeps an endless one out of the memory."""
    room = MAX_RESPONSE_BYTES
    async for piece in response.aiter_bytes():
        if (room := room - len(piece)) < 0:
            size = f"more than {MAX_RESPONSE_BYTES >> 20} MiB"
            raise ProviderError(f"{server_at(endpoint)} sent {size}; check its model.")
        yield piece


async def _feed(body: AsyncIterator[bytes], reader: ReplyReader) -> None:
    """Feed the reader. Raises TimeoutError once the reply stops growing, even if pings go on.

    How the connection ends does not matter: the reader knows whether the reply was whole.
    """
    now = asyncio.get_running_loop().time
    renewed = now()
    with suppress(httpx.ReadError, httpx.RemoteProtocolError, ssl.SSLError):
        async with (
            aclosing(_events(body, reader)) as batches,
            asyncio.timeout(SILENCE_SECONDS) as patience,
        ):
            async for batch in batches:
                if reader.ended:
                    continue
                before = reader.progress
                for data in batch:
                    if data and not reader.ended:
                        reader.feed(data)
                if reader.ended:
                    patience.reschedule(now() + _LINGER_SECONDS)
                elif reader.progress > before and now() - renewed > SILENCE_SECONDS / 1000:
                    renewed = now()  # a timer for each token would slow a fast stream
                    patience.reschedule(renewed + SILENCE_SECONDS)


async def _events(body: AsyncIterator[bytes], reader: ReplyReader) -> AsyncGenerator[list[str]]:
    """The data of a stream's events, in batches.

    Waking for each token costs more than all that is done with it, so after a short read from the
    network, events are left to gather for less than a frame. What is in memory is never held up.
    """
    splitter, loop, waited = EventSplitter(), asyncio.get_running_loop(), asyncio.Event()
    began = loop.time()
    async for piece in body:
        events = splitter.feed(piece)
        for start in range(0, len(events), _EVENTS_A_TURN):
            if start:
                await asyncio.sleep(0)
            yield events[start : start + _EVENTS_A_TURN]
        pause = min(_GATHER_SECONDS, (loop.time() - began) * _GATHER_SHARE)
        caught_up = waited.is_set() and len(piece) < _SHORT_READ_BYTES
        if caught_up and pause > _SHORTEST_SLEEP and not reader.complete:
            await asyncio.sleep(pause)
        waited.clear()
        loop.call_soon(waited.set)  # only a read from the network lets the loop turn
    yield splitter.feed(b"")


async def _error_in(response: httpx.Response) -> object:
    data = bytearray()
    async for piece in response.aiter_bytes():
        data += piece
        if len(data) > MAX_ERROR_BYTES:
            break
    return json_or_text(bytes(data[:MAX_ERROR_BYTES]))


def _failure(endpoint: Endpoint, error: Exception, *, begun: bool) -> ProviderError:
    server, said = server_at(endpoint), quoted(endpoint, str(error))
    if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout):
        return _silent(endpoint, SILENCE_SECONDS)
    if "certificate" in str(error).lower():
        advice = "add its authority to the system's certificates, or set SSL_CERT_FILE"
        return ProviderError(f"{server} has a certificate that is not trusted{said}; {advice}.")
    if begun:
        return _broken(endpoint, "broke off its reply")
    if isinstance(error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
        return HungUpError(f"{server} hung up without an answer", "check that it is running")
    advice = "check that it is running, its address, and any proxy that you have set"
    return UnreachableError(f"{server} cannot be reached{said}", advice)


def _not_a_stream(endpoint: Endpoint, payload: object) -> ProviderError:
    if isinstance(payload, dict) and payload.get("error"):
        return refusal(endpoint, 200, payload, {})
    advice = "check that the base URL is its API's, which usually ends in /v1"
    return ProviderError(f"{server_at(endpoint)} did not stream a reply; {advice}.")


def _broken(endpoint: Endpoint, what: str, error: Exception | None = None) -> ProviderError:
    said = quoted(endpoint, str(error or ""))
    return TransientError(f"{server_at(endpoint)} {what}{said}", "try again")


def _silent(endpoint: Endpoint, seconds: float) -> ProviderError:
    return ProviderError(
        f"{server_at(endpoint)} said nothing for {seconds:g} seconds; check it and try again."
    )
