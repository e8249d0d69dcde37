"""The one way to a model: build a body, then stream its reply.

A request is tried again only while nothing of its reply has been emitted, so no text repeats.
"""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

import msgspec

from ..values.entries import Reply
from ..values.events import Retrying
from ..values.messages import Request
from ..values.model import Endpoint, Model
from . import listing, signed_reasoning
from .catalog import address_of
from .errors import (
    HungUpError,
    ProviderError,
    ReasoningRefusedError,
    TransientError,
    UnreachableError,
)
from .history_repair import Json
from .listing import ListedModel
from .reply_reader import Emit
from .wire import encodable

if TYPE_CHECKING:
    from .connections import Connections

__all__ = ["Client", "ListedModel", "build_body"]

RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0, 8.0)  # seconds
UNREACHABLE_RETRIES = 2  # a server that is not there seldom turns up


def build_body(model: Model, request: Request) -> Json:
    """Exactly what is sent. Every call in `request` must have its result."""
    from .dialects import DIALECTS

    return encodable(DIALECTS[model.endpoint.dialect].body(model, request))


class Client:
    def __init__(self, delays: Sequence[float] = RETRY_DELAYS) -> None:
        self._delays = delays
        self._connections: Connections | None = None
        self._refused_signatures: set[str | None] = set()

    def warm(self, endpoint: Endpoint | None = None) -> None:
        """Blocking: the slow imports, and the certificates if `endpoint` needs them."""
        connections = self._connect()
        if endpoint:
            with suppress(ProviderError):  # the first request says what is wrong
                connections.prepare(endpoint)

    async def stream(self, model: Model, body: Json, emit: Emit) -> Reply:
        """Send a body, emit the reply as it arrives, and return it. Raises ProviderError."""
        try:
            return await self._stream_with_retries(model, body, emit)
        except ReasoningRefusedError:
            if not (fresh := signed_reasoning.signatures_in(body) - self._refused_signatures):
                raise
        self._refused_signatures |= fresh
        emit(Retrying("The server refused its earlier reasoning, which is left out from now on", 0))
        return await self._stream_with_retries(model, body, emit)

    def encoded(self, body: Json) -> bytes:
        """The bytes that `stream` sends, which leave out any reasoning that has been refused."""
        refused = self._refused_signatures
        return msgspec.json.encode(signed_reasoning.without(body, refused) if refused else body)

    async def models(self, endpoint: Endpoint) -> list[ListedModel]:
        query = "?limit=1000" if endpoint.dialect == "anthropic" else ""
        answer = await self._ask(endpoint, f"{endpoint.base_url}/models{query}")
        return listing.listed_models(answer)

    async def describe(self, model: Model) -> ListedModel:
        """What the server says of one model."""
        endpoint = model.endpoint
        if endpoint.name != "ollama" and not address_of(endpoint).endswith(":11434"):
            return listing.find(model.name, await self.models(endpoint))
        api = f"{endpoint.base_url.removesuffix('/v1')}/api"
        shown = await self._ask(endpoint, f"{api}/show", {"model": model.name})
        return listing.ollama_model(model.name, shown, await self._ask(endpoint, f"{api}/ps"))

    async def close(self) -> None:
        if self._connections:
            await self._connections.close()

    def _connect(self) -> "Connections":
        # httpx loads its own command line, with click, rich and pygments, unless that import fails.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        from .connections import Connections

        fresh = self._connections or Connections()
        self._connections = self._connections or fresh  # another thread may have been quicker
        return self._connections

    async def _connected(self) -> "Connections":
        return self._connections or await asyncio.to_thread(self._connect)

    async def _ask(self, endpoint: Endpoint, url: str, question: object = None) -> object:
        connections = await self._connected()
        with suppress(HungUpError):
            return await connections.ask(endpoint, url, question)
        return await connections.ask(endpoint, url, question)

    async def _stream_with_retries(self, model: Model, body: Json, emit: Emit) -> Reply:
        from .dialects import DIALECTS

        content, connections = self.encoded(body), await self._connected()
        failures = count()
        while True:
            reader = DIALECTS[model.endpoint.dialect].reader(emit)
            try:
                await connections.stream(model.endpoint, content, reader)
                return reader.reply(model)
            except TransientError as error:
                if reader.has_output:
                    raise
                await self._pause(error, next(failures), emit)
            finally:
                reader.flush()

    async def _pause(self, error: TransientError, earlier: int, emit: Emit) -> None:
        """Wait for the next try, or raise `error` if there is to be none."""
        if isinstance(error, HungUpError) and not earlier:
            return  # llama.cpp drops pooled connections, which is not worth a word
        absent = isinstance(error, UnreachableError | HungUpError)
        delays = self._delays[:UNREACHABLE_RETRIES] if absent else self._delays
        if earlier >= len(delays):
            raise error
        seconds = delays[earlier] if error.wait is None else error.wait
        emit(Retrying(error.cause, seconds))
        await asyncio.sleep(seconds)
