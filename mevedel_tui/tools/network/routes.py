"""The way to a host: through the user's own proxy if one is set, or else to checked addresses.

A name is looked up once. The connection goes to what that gave, so the name cannot change its
meaning between the check and the use.
"""

import asyncio
import os
import socket
from base64 import b64encode
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from ...host.network import proxy_for
from ...permissions.hosts import host_name
from ...values.errors import MevedelError

CONNECT_SECONDS = 10  # for each address

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class UnreachableHostError(MevedelError):
    def __init__(self, host: str, problem: str) -> None:
        super().__init__(f"{host} is allowed, but cannot be reached: {problem}.")


class Route(Struct, frozen=True):
    host: str
    port: int
    addresses: tuple[str, ...]  # empty if only the proxy can look the name up
    proxy: str = ""  # its URL, which may hold a password

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def credentials(self) -> list[tuple[str, str]]:
        """The headers by which the proxy knows the user."""
        if (url := urlsplit(self.proxy)).username is None:
            return []
        pair = unquote(f"{url.username}:{url.password or ''}")
        return [("Proxy-Authorization", f"Basic {b64encode(pair.encode()).decode()}")]


def resolve(host: str) -> list[str]:
    """Blocking. The addresses of a name."""
    if host.rpartition(".")[2] == "localhost":
        return ["127.0.0.1", "::1"]
    return [str(found[4][0]) for found in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)]


def find_route(scheme: str, host: str, port: int) -> Route:
    """Look a host up. Blocking. Only for an allowed host, since the lookup leaves this machine."""
    proxy = _users_proxy(scheme, host, port)
    try:
        addresses = dict.fromkeys(host_name(each.partition("%")[0]) for each in resolve(host))
    except OSError as error:
        if not proxy:
            raise UnreachableHostError(host, "its name was not found") from error
        addresses = {}
    return Route(host, port, tuple(addresses), proxy)


async def connect(route: Route, tunnel: bool = True) -> Stream:
    """A stream to the host. Without `tunnel` it ends at the proxy, if there is one."""
    try:
        if not route.proxy:
            return await _first_to_answer(route.addresses, route.port)
        async with asyncio.timeout(CONNECT_SECONDS * 3):
            return await _through_proxy(route, tunnel)
    except (OSError, EOFError, ValueError, asyncio.LimitOverrunError) as error:
        problem = "no answer" if isinstance(error, TimeoutError) else _described(error)
        where = " (through the user's proxy)" if route.proxy else ""
        raise UnreachableHostError(route.host, f"{problem}{where}") from error


def _described(error: Exception) -> str:
    """A failure in words. asyncio's own text for a refusal is only "Connect call failed"."""
    return os.strerror(error.errno or 0) if isinstance(error, ConnectionError) else str(error)


def _users_proxy(scheme: str, host: str, port: int) -> str:
    proxy = proxy_for(f"{scheme}://{Route(host, port, ()).authority}") or ""
    if proxy and not proxy.startswith(("http://", "https://")):
        raise UnreachableHostError(host, f"{scheme.upper()}_PROXY must name an HTTP proxy")
    return proxy


async def _first_to_answer(addresses: tuple[str, ...], port: int) -> Stream:
    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
    return await asyncio.wait_for(asyncio.open_connection(addresses[-1], port), CONNECT_SECONDS)


async def _through_proxy(route: Route, tunnel: bool) -> Stream:
    url = urlsplit(route.proxy)
    secure = url.scheme == "https"
    port = url.port or (443 if secure else 80)
    reader, writer = await asyncio.open_connection(url.hostname, port, ssl=secure)
    try:
        if tunnel:
            await _open_tunnel(route, reader, writer)
    except BaseException:
        writer.close()
        raise
    return reader, writer


async def _open_tunnel(
    route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    headers = "".join(f"{n}: {v}\r\n" for n, v in [("Host", route.authority), *route.credentials()])
    writer.write(f"CONNECT {route.authority} HTTP/1.1\r\n{headers}\r\n".encode())
    status = (await reader.readuntil(b"\r\n\r\n")).partition(b" ")[2][:3]
    if not status.startswith(b"2"):
        raise ValueError(f"refused with status {int(status)}")
