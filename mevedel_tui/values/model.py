"""A model, and the server that runs it."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from .estimator import Estimator
from .price import Price

Dialect = Literal["chat", "responses", "anthropic"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS: tuple[str, ...] = get_args(Effort)


def nearest_effort(wanted: str, offered: Iterable[str]) -> str:
    """Of two that are as near, the higher. With none to choose from, `wanted` itself."""
    rank, offered = EFFORTS.index, set(offered)
    levels = (each for each in reversed(EFFORTS) if each in offered)
    return min(levels, key=lambda each: abs(rank(each) - rank(wanted)), default=wanted)


class Endpoint(Struct, frozen=True):
    name: str
    base_url: str
    dialect: Dialect = "chat"
    api_key: str = ""
    key_is_stored: bool = False  # the client fetches it when it first connects
    bearer: bool = False  # the key goes as a bearer token, whatever the dialect
    headers: tuple[tuple[str, str], ...] = ()
    extra_body: bytes = b"{}"  # JSON, so that an endpoint can be hashed

    def url(self, path: str) -> str:
        """A query in the base URL, such as Azure's `api-version`, stays at the end."""
        base, _, query = self.base_url.partition("?")
        joiner = "&" if "?" in path else "?"
        return base.rstrip("/") + path + (joiner + query if query else "")

    def __repr__(self) -> str:
        """Without the key, which would otherwise reach tracebacks."""
        return f"Endpoint({self.name!r})"


class MediaLimits(Struct, frozen=True):
    """What a model takes of images and PDFs. Unlike a `Model`, it holds no key."""

    name: str
    window: int = 128_000
    images: bool = True
    pdf: bool = False


class Model(Struct, frozen=True):
    name: str
    endpoint: Endpoint
    window: int = 128_000
    max_output: int | None = None
    images: bool = True
    pdf: bool = False
    effort: Effort | None = None
    price: Price | None = None  # None if it is not known
    output_limit: int | None = None  # the most that it can write; `max_output` is the user's
    efforts: tuple[str, ...] | None = None  # the levels that it takes, if they are known
    estimator: Estimator = Estimator()  # until its server has counted a request
    edit_tools: bool = True  # whether it is offered Edit and Write beside ApplyPatch

    @property
    def level(self) -> str | None:
        """The effort to ask for. Whether reasoning can be turned off is left to the server."""
        if self.effort is None or self.effort == "none":
            return self.effort
        return nearest_effort(self.effort, set(self.efforts or ()) - {"none"})

    @property
    def media(self) -> MediaLimits:
        return MediaLimits(self.name, self.window, self.images, self.pdf)
