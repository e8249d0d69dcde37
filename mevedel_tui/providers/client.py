"""The one way to a model's server: sends a body and streams its reply, or asks about models.

A request is tried again only while none of its reply's text has been emitted, so no text repeats.
"""

import asyncio
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from random import uniform
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..host.store import StoreError
from ..values.entries import Reply
from ..values.events import Retrying, Said
from ..values.model import Endpoint, Model
from . import listing, signed_reasoning
from .bodies import dialect_of
from .catalog import key_advice, local_server_of, origin_of
from .concessions import Concession, conceded, concession_for
from .errors import (
    BusyError,
    HungUpError,
    OptionRefusedError,
    ProviderError,
    ReasoningRefusedError,
    TransientError,
    UnreachableError,
)
from .listing import ListedModel
from .reply_reader import Emit
from .wire import Json, encoded_json

if TYPE_CHECKING:
    from .connections import Connections

RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)  # seconds; in all, they outlast a minute
RETRIES = 5  # unless the server says that it is busy
UNREACHABLE_RETRIES = 2  # a server that is not there seldom turns up
MAX_CONCESSIONS = 6  # for one request
_JITTER = 1.25  # so that agents which were refused together do not return together


class Client:
    def __init__(
        self,
        delays: Sequence[float] = RETRY_DELAYS,
        stored_key: Callable[[str], str] = lambda base_url: "",
    ) -> None:
        self._delays = delays
        self._stored_key = stored_key
        self._keys: dict[str, str] = {}  # those fetched so far, by base URL
        self._connections: Connections | None = None
        self._refused_signatures: set[str | None] = set()
        self._concessions: dict[str, list[Concession]] = {}  # by server and model
        self._asked_to_load: set[str] = set()

    def warm(self, endpoint: Endpoint | None = None) -> None:
        """Blocking: the slow imports, and the certificates and key if `endpoint` needs them."""
        connections = self._connect()
        if endpoint:
            with suppress(ProviderError):  # the first request says what is wrong
                connections.prepare(self._with_key(endpoint))

    def forget_keys(self) -> None:
        self._keys.clear()

    async def stream(self, model: Model, body: Json, emit: Emit) -> Reply:
        """Send a body, emit the reply as it arrives, and return it. Raises ProviderError.

        A concession is kept only once a request has passed with it, since it may be a wrong guess.
        """
        model = replace(model, endpoint=await self._with_key_fetched(model.endpoint))
        tried: list[Concession] = []
        while True:
            sent = conceded(self._accepted(model, body), tried)
            try:
                reply = await self._stream_with_retries(model, encoded_json(sent), emit)
                break
            except OptionRefusedError as error:
                if not self._give_way(error, sent, tried, emit):
                    raise
        self._concessions.setdefault(origin_of(model), []).extend(tried)
        for notice in filter(None, (each.notice(model.name) for each in _lasting(tried))):
            emit(Said(notice))
        return _with_written_calls(reply, body, emit)

    def encoded(self, model: Model, body: Json) -> bytes:
        """The bytes that `stream` sends, which leave out whatever has been refused."""
        return encoded_json(self._accepted(model, body))

    async def models(self, endpoint: Endpoint) -> list[ListedModel]:
        query = "?limit=1000" if endpoint.dialect == "anthropic" else ""
        return listing.listed_models(await self._ask(endpoint, endpoint.url(f"/models{query}")))

    async def describe(self, model: Model) -> ListedModel:
        """What the server says of one model."""
        endpoint = model.endpoint
        if local_server_of(endpoint) != "ollama":
            listed = listing.find(model.name, await self.models(endpoint))
            return replace(listed, window=await self.loaded_window(model) or listed.window)
        shown = await self._ask(endpoint, _native(endpoint, "show"), {"model": model.name})
        running = await self._ask(endpoint, _native(endpoint, "ps"))
        return listing.ollama_model(model.name, shown, running)

    async def loaded_window(self, model: Model) -> int | None:
        """The window that a local server chose as it loaded a model. Ollama is made to load it."""
        endpoint, server = model.endpoint, local_server_of(model.endpoint)
        if not (path := {"ollama": "ps", "lmstudio": "v1/models"}.get(server)):
            return None
        with suppress(ProviderError):
            running = await self._ask(endpoint, _native(endpoint, path))
            if (window := listing.loaded_window(model.name, running)) or server != "ollama":
                return window
            if origin_of(model) not in self._asked_to_load:
                with suppress(ProviderError):  # a request with no prompt only loads the model
                    load = {"model": model.name, "stream": False}
                    await self._ask(endpoint, _native(endpoint, "generate"), load, patient=True)
                self._asked_to_load.add(origin_of(model))
                return await self.loaded_window(model)
        return None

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

    def _with_key(self, endpoint: Endpoint) -> Endpoint:
        """The endpoint with its stored key, if it has one. Blocking, the first time."""
        if not endpoint.key_is_stored:
            return endpoint
        url = endpoint.base_url
        try:
            key = self._keys[url] = self._keys.get(url) or self._stored_key(url)
        except StoreError as error:
            raise ProviderError(f"{error} Unlock it, or {key_advice(endpoint)}.") from None
        return replace(endpoint, api_key=key)

    async def _with_key_fetched(self, endpoint: Endpoint) -> Endpoint:
        stored = endpoint.key_is_stored
        return await asyncio.to_thread(self._with_key, endpoint) if stored else endpoint

    def _accepted(self, model: Model, body: Json) -> Json:
        if refused := self._refused_signatures:
            body = signed_reasoning.without(body, refused)
        return conceded(body, self._concessions.get(origin_of(model), ()))

    def _give_way(
        self, error: OptionRefusedError, sent: Json, tried: list[Concession], emit: Emit
    ) -> bool:
        """Give up what was refused. False if there is nothing left to give."""
        about_reasoning = isinstance(error, ReasoningRefusedError)
        if about_reasoning and (signatures := signed_reasoning.signatures_in(sent)):
            self._refused_signatures |= signatures
            reason = "The server refused its earlier reasoning, which is left out from now on"
            emit(Retrying(reason, 0))
            return True
        if len(tried) == MAX_CONCESSIONS or not (step := concession_for(sent, error.words)):
            return False
        tried.append(step)
        return True

    async def _ask(
        self, endpoint: Endpoint, url: str, question: object = None, patient: bool = False
    ) -> object:
        connections, endpoint = await self._connected(), await self._with_key_fetched(endpoint)
        with suppress(HungUpError):
            return await connections.ask(endpoint, url, question, patient)
        return await connections.ask(endpoint, url, question, patient)

    async def _stream_with_retries(self, model: Model, content: bytes, emit: Emit) -> Reply:
        connections = await self._connected()
        failures = count()
        while True:
            reader = dialect_of(model).reader(emit)
            try:
                await connections.stream(model.endpoint, content, reader)
                return reader.reply(model)
            except TransientError as error:
                if reader.text:
                    raise
                reader.flush()  # before the event that withdraws it
                await self._pause(error, next(failures), emit)
            except OptionRefusedError as error:
                raise ProviderError(str(error)) if reader.progress else error from None
            finally:
                reader.flush()

    async def _pause(self, error: TransientError, earlier: int, emit: Emit) -> None:
        """Wait for the next try, or raise `error` if there is to be none."""
        if isinstance(error, HungUpError) and not earlier:
            return  # llama.cpp drops pooled connections, which is not worth a word
        absent = isinstance(error, UnreachableError | HungUpError)
        retries = UNREACHABLE_RETRIES if absent else RETRIES
        delays = self._delays if isinstance(error, BusyError) else self._delays[:retries]
        if earlier >= len(delays):
            raise error
        backoff = round(delays[earlier] * uniform(1, _JITTER), 1)
        seconds = backoff if error.wait is None else error.wait
        emit(Retrying(error.cause, seconds))
        await asyncio.sleep(seconds)


def _native(endpoint: Endpoint, path: str) -> str:
    """A path in a local server's own API, which lies beside `/v1`."""
    return f"{endpoint.base_url.removesuffix('/v1')}/api/{path}"


def _lasting(tried: list[Concession]) -> list[Concession]:
    """For each option, the first value that was refused and the one that passed."""
    first = {each.option: each.refused for each in reversed(tried)}
    last = {each.option: each for each in tried}
    return [replace(each, refused=first[option]) for option, each in last.items()]


def _with_written_calls(reply: Reply, body: Json, emit: Emit) -> Reply:
    from .written_calls import UNPARSED, looks_like_a_call, with_written_calls

    if reply.message.calls or not body.get("tools") or not looks_like_a_call(reply.message.text):
        return reply
    specs = (tool.get("function", tool) for tool in body["tools"])
    tools = {each.get("name"): each.get("parameters") or each.get("input_schema") for each in specs}
    if not (message := with_written_calls(reply.message, tools)).calls:
        emit(Said(UNPARSED, "warning"))
    return replace(reply, message=message)
