"""A model, and the server that runs it."""

from typing import Literal

from msgspec import Struct

from .estimator import Estimator
from .price import Price

Dialect = Literal["chat", "responses", "anthropic"]
Effort = Literal["none", "low", "medium", "high"]


class Endpoint(Struct, frozen=True):
    name: str
    base_url: str
    dialect: Dialect = "chat"
    api_key: str = ""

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
    def media(self) -> MediaLimits:
        return MediaLimits(self.name, self.window, self.images, self.pdf)
