"""A web address, read once, so that the host which is allowed is the host which is reached."""

from urllib.parse import urljoin, urlsplit

from msgspec import Struct

from ...permissions.hosts import host_name
from ...values.access import WebAccess
from ...values.errors import MevedelError

MAX_URL_CHARACTERS = 8_000

_PORTS = {"http": 80, "https": 443}


class WebAddress(Struct, frozen=True):
    url: str
    scheme: str
    host: str
    port: int

    @property
    def access(self) -> WebAccess:
        return WebAccess(self.host, self.port)


def web_address(text: str, base: str = "") -> WebAddress:
    """Parse an address, or say what is wrong with it. `base` is the page that redirects to it."""
    if len(text) > MAX_URL_CHARACTERS:
        raise MevedelError(f"A web address takes {MAX_URL_CHARACTERS:,} characters at most.")
    try:
        url = urlsplit(urljoin(base, text.strip()))
        port = url.port or _PORTS.get(url.scheme, 0)
    except ValueError as error:
        raise MevedelError(f"{text[:200]!r} is not a web address: {error}.") from error
    if url.scheme not in _PORTS or not url.hostname:
        raise MevedelError(f"{text[:200]!r} is not a whole http:// or https:// address.")
    if "@" in url.netloc:
        raise MevedelError("An address with a user name or a password is not fetched.")
    return WebAddress(url.geturl(), url.scheme, host_name(url.hostname), port)
