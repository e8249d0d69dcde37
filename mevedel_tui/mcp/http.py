"""The SDK's streamable HTTP transport, with bounded replies and failures that name their cause."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, cast

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client

from .expanded_settings import ExpandedSettings
from .flood_limit import MAX_MESSAGE_BYTES, FloodLimit
from .records import McpFault

_FAREWELL_SECONDS = 1.0


class _Metered(httpx2.AsyncByteStream):
    def __init__(
        self, response: httpx2.Response, meter: FloodLimit, fail: Callable[[str], None]
    ) -> None:
        self._body = cast(httpx2.AsyncByteStream, response.stream)
        self._events = "text/event-stream" in response.headers.get("content-type", "")
        self._meter, self._fail = meter, fail

    async def __aiter__(self) -> AsyncIterator[bytes]:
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


class HttpTransport:
    def __init__(self, launch: ExpandedSettings, fail: Callable[[str], None]) -> None:
        self._settings, self._fail, self._meter = launch.settings, fail, FloodLimit()
        self.refusal = ""  # the status of the last POST if it failed, which the SDK does not tell

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        client = await asyncio.to_thread(self._client)  # it loads the certificates
        transport = streamable_http_client(
            self._settings.url, http_client=client, max_sse_event_size=2 * MAX_MESSAGE_BYTES
        )
        try:
            async with transport as streams:
                yield streams
        finally:
            with anyio.CancelScope(shield=True):
                await client.aclose()

    def _client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            # Uncompressed, so that the bytes we count are the bytes we keep.
            headers={**self._settings.headers, "Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(self._settings.timeout, read=None),  # event streams may idle
            event_hooks={"request": [self._sending], "response": [self._received]},
        )

    async def _sending(self, request: httpx2.Request) -> None:
        if request.method == "DELETE":  # a hung server must not hold up quitting
            request.extensions["timeout"] = httpx2.Timeout(_FAREWELL_SECONDS).as_dict()

    async def _received(self, response: httpx2.Response) -> None:
        response.stream = _Metered(response, self._meter, self._fail)
        if response.request.method == "POST":
            status = f"HTTP {response.status_code} {response.reason_phrase}"
            self.refusal = status if response.is_error else ""
