"""Carries one connection of a confined command to the host that it is allowed.

A connection leads to one host only. So a plain HTTP request is the last on its connection, and
nothing that follows it is passed on.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import urlsplit

import h11

from ...values.errors import MevedelError
from .gate import RefusedHostError, Visit
from .routes import Route, Stream, connect

_CHUNK_BYTES = 256 * 1024
_LINGER_SECONDS = 1  # for a client to read its refusal
_NOT_PASSED_ON = (
    b"host",
    b"connection",
    b"keep-alive",
    b"proxy-connection",
    b"proxy-authorization",
)


async def serve_proxy(client: Stream, visit: Visit) -> None:
    """Serve a client that knows it speaks to a proxy. Raises MevedelError if it cannot."""
    parser = h11.Connection(h11.SERVER)
    events = _events(parser, client[0])
    with suppress(h11.ProtocolError):
        if not isinstance(request := await anext(events), h11.Request):
            return
        tunnel = request.method == b"CONNECT"
        route = await visit.route(*_destination(request.target.decode(), tunnel))
        server = await connect(route, tunnel)
        with closing(server[1]):
            if tunnel:
                client[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                server[1].write(parser.trailing_data[0])
                await _splice(client, server)
            else:
                await _exchange(_passed_on(request, route), events, client, server)


async def serve_port(client: Stream, visit: Visit, host: str, port: int) -> None:
    """Serve a client that takes us for the server itself, in any protocol."""
    server = await connect(await visit.route("", host, port))
    with closing(server[1]):
        await _splice(client, server)


async def turn_away(client: Stream, error: MevedelError) -> None:
    """Answer with an HTTP error whose body says why."""
    status = HTTPStatus.FORBIDDEN if isinstance(error, RefusedHostError) else HTTPStatus.BAD_GATEWAY
    body = f"mevedel: {error}\n".encode()
    head = f"HTTP/1.1 {status} {status.phrase}\r\nContent-Type: text/plain\r\nConnection: close"
    client[1].write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
    with suppress(OSError):  # closing on unread bytes would reset the connection
        client[1].write_eof()
        await asyncio.wait_for(_discard(client[0]), _LINGER_SECONDS)


def _destination(target: str, tunnel: bool) -> tuple[str, str, int]:
    with suppress(ValueError):
        url = urlsplit(f"https://{target}" if tunnel else target)
        if url.hostname and (tunnel or url.scheme == "http"):
            return url.scheme, url.hostname, url.port or (443 if tunnel else 80)
    raise RefusedHostError("The sandbox's proxy takes only CONNECT, and requests for http:// URLs.")


def _passed_on(request: h11.Request, route: Route) -> h11.Request:
    """The request as the server gets it, named for the host that was allowed."""
    url, host = urlsplit(request.target.decode()), route.authority.removesuffix(":80")
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [each for each in request.headers.raw_items() if each[0].lower() not in _NOT_PASSED_ON]
    ours = [("Host", host), ("Connection", "close"), *route.credentials()]
    headers = [(name.encode(), value.encode()) for name, value in ours] + kept
    target = f"http://{host}{path}" if route.proxy else path
    return h11.Request(method=request.method, target=target, headers=headers)


async def _events(parser: h11.Connection, reader: asyncio.StreamReader) -> AsyncIterator[h11.Event]:
    """The events of one HTTP request, as they arrive."""
    while parser.their_state in (h11.IDLE, h11.SEND_BODY):
        if isinstance(event := parser.next_event(), h11.Event):
            yield event
        else:
            parser.receive_data(await reader.read(_CHUNK_BYTES))


async def _exchange(
    request: h11.Request, body: AsyncIterator[h11.Event], client: Stream, server: Stream
) -> None:
    """Send a request while its response is read, since a server may answer early."""

    async def send() -> None:
        encoder = h11.Connection(h11.CLIENT)
        with suppress(OSError, h11.ProtocolError):
            server[1].write(encoder.send(request) or b"")
            async for event in body:
                server[1].write(encoder.send(event) or b"")
                await server[1].drain()
        with suppress(OSError):
            await _discard(client[0])
        server[1].close()  # the client has left

    sending = asyncio.create_task(send())
    try:
        await _last_response(server[0], client[1])
    finally:
        sending.cancel()


async def _last_response(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Pass a response on, marked so that the client does not use the connection again."""
    with suppress(EOFError, asyncio.LimitOverrunError):
        while (head := await reader.readuntil(b"\r\n\r\n")).partition(b" ")[2].startswith(b"1"):
            writer.write(head)  # such as 100 Continue
        lines = head[:-4].split(b"\r\n")
        kept = [each for each in lines if each.partition(b":")[0].lower() not in _NOT_PASSED_ON]
        writer.write(b"\r\n".join([*kept, b"Connection: close", b"", b""]))
        await _copy(reader, writer)


async def _splice(client: Stream, server: Stream) -> None:
    await asyncio.gather(_copy(client[0], server[1]), _copy(server[0], client[1]))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()
    except (OSError, NotImplementedError):  # TLS, to the user's proxy, cannot close by halves
        writer.close()


async def _discard(reader: asyncio.StreamReader) -> None:
    while await reader.read(_CHUNK_BYTES):
        pass
