"""Downloads a model's file. An interrupted download keeps what it has, and goes on from there.

The file gets its name only once it is whole, and has the digest that the hub states for it.
"""

import asyncio
import hashlib
import re
from collections.abc import Callable
from contextlib import aclosing
from io import BufferedRandom
from pathlib import Path

import httpx
from filelock import FileLock

from ..values.text import one_line
from .connections import open_pool
from .errors import ProviderError

_MOST_REDIRECTS = 5
_FRUITLESS_TRIES = 3
_TIMEOUT = httpx.Timeout(30)
_REPORT_EVERY = 2**20  # bytes

_Report = Callable[[int], None]


async def download(url: str, path: Path, progress: _Report) -> None:
    """`url` must always give the same bytes, as that of a fixed revision does."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", timeout=0), partial.open("a+b") as file:
            digest = await _fetch_with_retries(url, file, progress)
            file.seek(0)
            if digest and digest != await asyncio.to_thread(_digest_of, file):
                partial.unlink()
                raise ValueError("it arrived damaged")
            partial.replace(path)
    except TimeoutError:
        raise ProviderError(f"Another mevedel is downloading {path.name}; wait for it.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        cause = one_line(str(error))[:200].rstrip(".") or "no answer"
        advice = "check the network and the disk, and try again to go on from where it stopped"
        raise ProviderError(f"{path.name} could not be downloaded ({cause}); {advice}.") from None


async def _fetch_with_retries(url: str, file: BufferedRandom, progress: _Report) -> str:
    fruitless = furthest = 0
    while True:
        try:
            return await _fetch(url, file, progress)
        except httpx.TransportError:
            fruitless = 0 if file.tell() > furthest else fruitless + 1
            furthest = max(furthest, file.tell())
            if fruitless == _FRUITLESS_TRIES:
                raise


async def _fetch(url: str, file: BufferedRandom, progress: _Report) -> str:
    """Add the rest to `file`, and give the hub's SHA-256 if it states one.

    Redirects are followed here, since the hub and its storage may need different proxies.
    """
    headers, digest = {"range": f"bytes={file.tell()}-", "accept-encoding": "identity"}, ""
    for _ in range(_MOST_REDIRECTS):
        async with (
            aclosing(await asyncio.to_thread(open_pool, url)) as pool,
            pool.stream("GET", url, headers=headers, timeout=_TIMEOUT) as response,
        ):
            if stated := re.search("[0-9a-f]{64}", response.headers.get("x-linked-etag", "")):
                digest = stated[0]
            if not response.next_request:
                await _append(response, file, progress)
                return digest
            url = str(response.next_request.url)
    raise ValueError("it is redirected too often")


async def _append(response: httpx.Response, file: BufferedRandom, progress: _Report) -> None:
    span = response.headers.get("content-range", "")
    if span == f"bytes */{file.tell()}":  # it was whole already
        return
    if response.status_code not in (200, 206, 416):
        raise ValueError(f"the server answered {response.status_code}")
    if not span.startswith(f"bytes {file.tell()}-"):
        file.truncate(file.seek(0))
        if response.status_code != 200:
            raise httpx.ReadError("the server sent another part")
    reported = -_REPORT_EVERY
    async for piece in response.aiter_bytes():
        await asyncio.to_thread(file.write, piece)
        if file.tell() - reported >= _REPORT_EVERY:
            progress(reported := file.tell())
    progress(file.tell())


def _digest_of(file: BufferedRandom) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()
