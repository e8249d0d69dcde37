"""A web address as a page that a model can take: Markdown, plain text, a PDF or an image.

Importing this module imports httpx and the HTML parser, so callers do that late, in a thread.
"""

import asyncio
import re
import time
from contextlib import suppress
from itertools import islice
from urllib.parse import urldefrag

from bs4.dammit import EncodingDetector
from msgspec import Struct

from ...host.decoding import WIDE_MARKS, Decoded, decode
from ...resolver.media import load_media, media_type
from ...values.errors import MevedelError
from ...values.messages import Upload
from ...values.model import MediaLimits
from ..network.gate import Visit
from .addresses import WebAddress
from .download import Fetched, download
from .markdown import markdown_of

MAX_HTML_BYTES = 10 * 2**20
MAX_HTML_ELEMENTS = 200_000  # each takes a kilobyte once it is parsed
MAX_CONVERSION_SECONDS = 20

_ERROR_CHARACTERS = 1_000
_HTML = ("text/html", "application/xhtml+xml")
_LOOKS_LIKE_HTML = re.compile(rb"\s*<(!doctype )?html", re.IGNORECASE)
_PDF_CONTINUATION = re.compile(r'Read with pages="([\d-]+)"')


class WebPage(Struct, frozen=True):
    url: str  # after any redirects
    text: str
    uploads: tuple[Upload, ...] = ()
    note: str = ""  # why the text may not be all that a browser shows


async def fetch_page(address: WebAddress, visit: Visit, limits: MediaLimits | None) -> WebPage:
    """Download and convert a page. `#page=3-7` after a PDF's address picks those pages."""
    fetched = await download(address, visit)
    if fetched.status >= 300:
        said = await asyncio.to_thread(_explanation, fetched)
        raise MevedelError(f"{fetched.url} answered with status {fetched.status}.\n{said}".strip())
    if media_type(fetched.data):
        return await asyncio.to_thread(_as_media, fetched, urldefrag(address.url).fragment, limits)
    return await asyncio.to_thread(_as_text, fetched)


def _as_media(fetched: Fetched, fragment: str, limits: MediaLimits | None) -> WebPage:
    url = urldefrag(fetched.url).url
    pages = fragment.removeprefix("page=") if fragment.startswith("page=") else ""
    loaded = load_media(fetched.data, url, limits, pages)
    text = _PDF_CONTINUATION.sub(r"WebFetch with #page=\1 after the address", loaded.text)
    return WebPage(url, text, loaded.uploads)


def _as_text(fetched: Fetched) -> WebPage:
    url, data = fetched.url, fetched.data
    if b"\0" in data[:8192] and not data.startswith(WIDE_MARKS):
        raise MevedelError(f"{url} is not text, a PDF or an image. Download it with a command.")
    if not (fetched.mime in _HTML or (not fetched.mime and _LOOKS_LIKE_HTML.match(data))):
        decoded = _decoded(data, fetched.charset)
        return WebPage(url, decoded.plain, note=decoded.doubt)
    if len(data) > MAX_HTML_BYTES:
        raise MevedelError(f"{url} is over {MAX_HTML_BYTES >> 20} MiB of HTML. Use a command.")
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    decoded = _decoded(data, fetched.charset or declared or "")
    text = _converted(decoded.plain, url)
    return WebPage(url, text, note=decoded.doubt if text else "it has no text without JavaScript")


def _decoded(data: bytes, charset: str) -> Decoded:
    with suppress(LookupError, ValueError):  # the server names no encoding that exists
        return decode(data, charset)
    return decode(data)


def _converted(html: str, url: str) -> str:
    if next(islice(re.finditer("<[A-Za-z!?]", html), MAX_HTML_ELEMENTS, None), None):
        raise MevedelError(f"{url} has over {MAX_HTML_ELEMENTS:,} elements. Use a command.")
    deadline = time.monotonic() + MAX_CONVERSION_SECONDS
    try:
        return markdown_of(html, url, lambda: time.monotonic() > deadline)
    except TimeoutError:
        raise MevedelError(f"{url} takes too long to convert. Use a command.") from None


def _explanation(fetched: Fetched) -> str:
    """The start of an error page, in which an API says what was wrong."""
    with suppress(MevedelError):
        return _as_text(fetched).text[:_ERROR_CHARACTERS]
    return ""
