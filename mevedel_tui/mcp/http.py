"""The SDK's two HTTP transports, with bounded replies and failures that name their cause."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import Any, cast

import anyio
import httpx2
from mcp.client.oauth import Challenge
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..host.network import certificates, proxy_for
from .expanded_settings import ExpandedSettings
from .flood_limit import MAX_MESSAGE_BYTES, FloodLimit
from .records import McpFault
from .sign_in import SignIn

_FAREWELL_SECONDS = 1.0
_NOT_STREAMABLE = (400, 404, 405)  # what a server of the older SSE transport answers a POST with


class _Metered(httpx2.AsyncByteStream):
    def __init__(
        self, response: httpx2.Response, meter: FloodLimit, fail: Callable[[str], None], vital: bool
    ) -> None:
        """A stream is `vital` if the connection ends with it."""
        self._body = cast(httpx2.AsyncByteStream, response.stream)
        self._events = "text/event-stream" in response.headers.get("content-type", "")
        self._meter, self._fail, self._vital = meter, fail, vital and self._events

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with suppress(httpx2.TransportError) if self._vital else nullcontext():
            async for chunk in self._counted():
                yield chunk
        if self._vital:
            self._fail("closed its event stream")

    async def _counted(self) -> AsyncIterator[bytes]:
        unfinished = 0
        async for chunk in self._body:
            ended = chunk.count(b"\n\n") + chunk.count(b"\n\r\n") if self._events else 0
            unfinished = 0 if ended else unfinished + len(chunk)
            try:
                self._meter.check(ended, len(chunk), unfinished)
            except McpFault as fault:
                self._fail(str(fault))
                return
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()


class _Routed(httpx2.AsyncBaseTransport):
    """Picks the proxy for each host, since a sign-in also goes to other hosts."""

    def __init__(self) -> None:
        self._by_host: dict[bytes, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (host := request.url.netloc) not in self._by_host:
            self._by_host.setdefault(host, await asyncio.to_thread(_transport, str(request.url)))
        return await self._by_host[host].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._by_host.values():
            await transport.aclose()


def _transport(url: str) -> httpx2.AsyncHTTPTransport:
    return httpx2.AsyncHTTPTransport(verify=certificates(), proxy=proxy_for(url), trust_env=False)


def _new_client(**options: Any) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=_Routed(), trust_env=False, **options)


class HttpTransport:
    def __init__(
        self, expanded: ExpandedSettings, fail: Callable[[str], None], sent: Callable[[str], None]
    ) -> None:
        """`sent` is told of each token of a sign-in before the server gets it."""
        self._settings, self._fail, self._sent = expanded.settings, fail, sent
        self._meter = FloodLimit()
        self.sse = expanded.settings.sse
        self.account = SignIn(expanded.settings, _new_client)
        self.takes_sign_in = "authorization" not in map(str.lower, expanded.settings.headers)
        self.challenge: Challenge | None = None  # how the server last asked for a sign-in
        self.status = 0  # of the last request that carried a message, which the SDK does not tell
        self.wants_sign_in = False  # that is why the last request was refused
        self._answered = False  # a POST has passed

    @property
    def refusal(self) -> str:
        phrase = httpx2.codes.get_reason_phrase(self.status)
        return f"HTTP {self.status} {phrase}" if self.status >= 400 else ""

    @property
    def may_be_sse(self) -> bool:
        return not (self.sse or self._answered) and self.status in _NOT_STREAMABLE

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        client = _new_client(
            auth=await self.account.kept() if self.takes_sign_in else None,
            # Uncompressed, so that the bytes we count are the bytes we keep.
            headers={**self._settings.headers, "Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(self._settings.timeout, read=None),  # event streams may idle
            event_hooks={"request": [self._sending], "response": [self._received]},
        )
        try:
            async with self._streams(client) as streams:
                yield streams
        finally:
            with anyio.CancelScope(shield=True):
                await client.aclose()

    def _streams(self, client: httpx2.AsyncClient) -> AbstractAsyncContextManager[Any]:
        url, most = self._settings.url, 2 * MAX_MESSAGE_BYTES
        if not self.sse:
            return streamable_http_client(url, http_client=client, max_sse_event_size=most)
        return sse_client(
            url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=most
        )

    async def _sending(self, request: httpx2.Request) -> None:
        if self.takes_sign_in and (header := request.headers.get("authorization")):
            self._sent(header.rpartition(" ")[2])
        if request.method == "DELETE":  # a hung server must not hold up quitting
            request.extensions["timeout"] = httpx2.Timeout(_FAREWELL_SECONDS).as_dict()

    async def _received(self, response: httpx2.Response) -> None:
        is_post = response.request.method == "POST"
        lifeline = self.sse and not is_post and response.is_success
        response.stream = _Metered(response, self._meter, self._fail, lifeline)
        if is_post or self.sse:
            asks = response.status_code == 401 and "www-authenticate" in response.headers
            self.wants_sign_in = asks and self.takes_sign_in
            self.status = response.status_code
            self._answered |= response.is_success
        self.challenge = Challenge.from_response(response, self._settings.url) or self.challenge
