"""The bytes at a web address. Each hop of a redirect is allowed on its own, and none has cookies.

Importing this module imports httpx, so callers do that late and off the event loop.
"""

import asyncio
import ssl
import zlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import httpx
from msgspec import Struct

from ... import __version__
from ...host.network import certificates
from ...values.errors import MevedelError
from ...values.text import one_line
from ..network.gate import Visit
from ..network.routes import CONNECT_SECONDS, Route
from .addresses import WebAddress, web_address

MAX_DOWNLOAD_BYTES = 32 * 2**20  # as sent, and again decompressed
MAX_DOWNLOAD_SECONDS = 60
MAX_REDIRECTS = 10

_HEADERS = {
    "user-agent": f"mevedel/{__version__}",
    "accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "accept-encoding": "gzip",
}
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Fetched(Struct, frozen=True):
    url: str  # after any redirects
    status: int
    mime: str
    charset: str
    data: bytes


async def download(address: WebAddress, visit: Visit) -> Fetched:
    """Download an address. The time that the user takes to allow a host does not count."""
    try:
        async with visit.time_limit.of(MAX_DOWNLOAD_SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                route = await visit.route(address.scheme, address.host, address.port)
                async with _response(address, route) as response:
                    if not response.has_redirect_location:
                        return await _whole(address.url, response)
                    address = web_address(response.headers["location"], base=address.url)
    except TimeoutError:
        raise MevedelError(f"{address.url} took over {MAX_DOWNLOAD_SECONDS} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error, OSError, ValueError) as error:
        problem = one_line(str(error))[:200] or "it does not answer"
        raise MevedelError(f"{address.url} cannot be fetched: {problem}") from error
    raise MevedelError(f"{address.url} redirects more than {MAX_REDIRECTS} times.")


@asynccontextmanager
async def _response(address: WebAddress, route: Route) -> AsyncIterator[httpx.Response]:
    """Send a request by a bare transport. A client would add the environment's credentials."""
    trusted = await asyncio.to_thread(certificates) if address.scheme == "https" else None
    verify = trusted or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # which loads and trusts nothing
    async with (
        httpx.AsyncHTTPTransport(verify=verify, proxy=route.proxy or None) as transport,
        aclosing(await _send(transport, address, route)) as response,
    ):
        yield response


async def _send(
    transport: httpx.AsyncHTTPTransport, address: WebAddress, route: Route
) -> httpx.Response:
    """Connect to the proxy, or else only to the addresses that were checked, with no new lookup."""
    url = httpx.URL(address.url).copy_with(host=route.host)
    headers = {"host": url.netloc.decode(), **_HEADERS}
    options: dict[str, object] = {"timeout": {"connect": CONNECT_SECONDS}}
    if not route.proxy:
        options["sni_hostname"] = route.host
    problems = []
    for host in (route.host,) if route.proxy else route.addresses:
        request = httpx.Request(
            "GET", url.copy_with(host=host), headers=headers, extensions=options
        )
        try:
            return await transport.handle_async_request(request)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            problems.append(str(error))
    # The longest says most: a bad certificate at one address, and not that another is unreachable.
    raise httpx.ConnectError(max(problems, key=len))


async def _whole(url: str, response: httpx.Response) -> Fetched:
    """Read the body, and decompress it here, since httpx would do that without a bound."""
    _require_fit(url, int(response.headers.get("content-length", 0)))
    sent = bytearray()
    async for piece in response.aiter_raw():
        sent += piece
        _require_fit(url, len(sent))
    data = bytes(sent)
    if data and response.headers.get("content-encoding", "").lower() not in ("", "identity"):
        data = await asyncio.to_thread(_decompressed, url, data)
    mime = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Fetched(url, response.status_code, mime, response.charset_encoding or "", data)


def _decompressed(url: str, data: bytes) -> bytes:
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    plain = stream.decompress(data, MAX_DOWNLOAD_BYTES + 1)
    _require_fit(url, len(plain))
    if not stream.eof:
        raise zlib.error("its compressed data is cut short")
    return plain


def _require_fit(url: str, size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        limit = f"{MAX_DOWNLOAD_BYTES >> 20} MiB"
        raise MevedelError(f"{url} is over {limit}. Download it with a command instead.")
