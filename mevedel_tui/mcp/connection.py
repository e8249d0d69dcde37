"""One connection to one server, from its handshake to its end. It is never used again after that.

Whatever goes wrong leaves this module as a phrase that completes "The MCP server NAME ...".
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import anyio
import httpx2
from mcp import Client, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError, PreRegistrationRequiredError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from .. import __version__
from ..values.errors import MevedelError
from ..values.text import well_formed
from . import convert
from .expanded_settings import ExpandedSettings
from .http import HttpTransport
from .listings import ListingSieve
from .records import NEEDS_SIGN_IN, Contents, ExpiredFault, McpFault, ServerOffer
from .stdio import stdio_transport

MAX_TOOLS = 500
MAX_RESOURCES = 10_000
MAX_PROMPTS = 500
MAX_PAGES = 1_000

_REFRESH_PAUSE_SECONDS = 0.25
_RELISTEN_PAUSE_SECONDS = 5
_VERDICT_SECONDS = 2
_LIST_CHANGES = (
    types.ToolListChangedNotification,
    types.ResourceListChangedNotification,
    types.PromptListChangedNotification,
)

# With no handler, the SDK's tracebacks would be printed over the screen.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())

T = TypeVar("T")


class Listener(Protocol):
    def offered(self, offer: ServerOffer, version: str) -> None: ...
    def troubled(self, phrase: str) -> None: ...
    def lost(self, phrase: str) -> None: ...
    def authorized(self, token: str) -> None: ...


class Connection:
    def __init__(self, expanded: ExpandedSettings, listener: Listener) -> None:
        self._expanded, self._listener = expanded, listener
        self._timeout = expanded.settings.timeout
        self._life = anyio.CancelScope()
        self._stale, self._ended = asyncio.Event(), asyncio.Event()
        self._http = HttpTransport(expanded, self._fail, listener.authorized)
        self._client = self._new_client()

    def _new_client(self) -> Client:
        expanded = self._expanded
        return Client(
            self._http.open() if expanded.settings.url else stdio_transport(expanded, self._fail),
            mode="legacy" if self._http.sse else "auto",  # no newer protocol is served over SSE
            middleware=[ListingSieve(self._listener.troubled)],
            message_handler=self._heard,
            client_info=types.Implementation(name="mevedel", version=__version__),
            cache=None,  # a resource is always read afresh
            validate_tool_results=False,  # the model reads them as text
        )

    async def run(self) -> None:
        """Connect, and stay so until the connection is closed or lost and its child is gone."""
        late = f"did not start within {self._timeout:g} seconds"
        starting = asyncio.get_running_loop().call_later(self._timeout, self._fail, late)
        try:
            with self._life:
                phrase = await self._serve(starting)
                if self._http.may_be_sse:
                    self._http.sse = True
                    self._client = self._new_client()
                    second = await self._serve(starting)
                    phrase = second if second == NEEDS_SIGN_IN else phrase
                self._fail(phrase)
        finally:
            starting.cancel()
            self._ended.set()

    async def _serve(self, starting: asyncio.TimerHandle) -> str:
        """Why it has ended."""
        try:
            async with self._client, anyio.create_task_group() as tasks:
                await self._refresh()
                starting.cancel()
                tasks.start_soon(self._listen)
                await self._keep_fresh()
        except Exception as error:  # noqa: BLE001 - the SDK lets a peer's faults out untyped
            return self._phrase(error)
        return "closed the connection"

    def close(self) -> None:
        self._life.cancel()

    async def sign_in(self, show: Callable[[str], None]) -> None:
        """This works on a connection that was refused, which knows how the server asked."""
        if not (self._expanded.settings.url and self._http.takes_sign_in):
            raise McpFault("takes no sign-in, since it is a program or has an Authorization header")
        await self._with_account(self._http.account.sign_in(self._http.challenge, show))

    async def sign_out(self) -> None:
        await self._with_account(self._http.account.sign_out())

    async def _with_account(self, work: Awaitable[None]) -> None:
        try:
            await work
        except (OAuthError, OSError) as error:
            raise McpFault(self._phrase(error)) from error

    async def read(self, uri: str) -> Contents:
        _check_encodable(uri)
        result = await self._ask(self._client.read_resource(uri))
        return await asyncio.to_thread(convert.resource_contents, result)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Contents:
        _check_encodable(arguments)
        clock = anyio.CancelScope()

        async def progressed(*_: object, **__: object) -> None:
            clock.deadline = anyio.current_time() + self._timeout

        request = self._client.call_tool(tool, arguments, progress_callback=progressed)
        return await asyncio.to_thread(convert.tool_contents, await self._ask(request, clock))

    async def prompt(self, name: str, arguments: dict[str, str]) -> Contents:
        _check_encodable(arguments)
        result = await self._ask(self._client.get_prompt(name, arguments))
        return await asyncio.to_thread(convert.prompt_contents, result)

    async def _ask(self, request: Awaitable[T], clock: anyio.CancelScope | None = None) -> T:
        clock = clock or anyio.CancelScope()
        clock.deadline = anyio.current_time() + self._timeout
        try:
            with clock:
                return await request
            raise TimeoutError
        except SessionNotFoundError as error:
            raise ExpiredFault("has forgotten its session") from error
        except ConnectionClosedError as error:
            with anyio.move_on_after(_VERDICT_SECONDS):  # `run` may be about to learn the cause
                await self._ended.wait()
            raise McpFault("closed the connection before it answered") from error
        except (MCPError, OAuthError, TimeoutError, ValueError, RuntimeError) as error:
            raise McpFault(self._phrase(error)) from error

    def _fail(self, phrase: str) -> None:
        if not self._life.cancel_called:
            self._life.cancel()
            self._listener.lost(phrase)

    def _phrase(self, error: BaseException) -> str:
        match error:
            case BaseExceptionGroup():
                return self._phrase(error.exceptions[0])
            case McpFault():
                return str(error)
            case MevedelError():
                return f"cannot be used ({str(error).rstrip('.')})"
            case AuthorizationRequiredError():
                return NEEDS_SIGN_IN
            case PreRegistrationRequiredError():
                return "takes only registered clients, so set its `oauth.client_id`"
            case OAuthError():
                return f"could not sign you in ({error})"
            case MCPError() | httpx2.HTTPStatusError() if self._http.wants_sign_in:
                return NEEDS_SIGN_IN
            case httpx2.HTTPStatusError(response=response):
                return f"answered with HTTP {response.status_code} {response.reason_phrase}"
            case TimeoutError() | httpx2.TimeoutException():
                return f"did not answer within {self._timeout:g} seconds"
            case httpx2.RequestError():
                return f"cannot be reached ({error or type(error).__name__})"
            case MCPError():
                return f"answered with {self._http.refusal or 'an error'} ({error.message})"
            case ValidationError():
                return f"sent a malformed reply ({error.errors()[0]['msg']})"
        return f"failed ({type(error).__name__}: {error})"

    async def _heard(self, message: object) -> None:
        if isinstance(message, _LIST_CHANGES):
            self._stale.set()
        elif isinstance(message, Exception):
            self._listener.troubled("sent something that is not MCP, which is ignored")

    async def _listen(self) -> None:
        """Listen for changed lists, which newer protocols announce only on a stream held open."""
        offers = self._client.server_capabilities
        tools = bool(offers.tools and offers.tools.list_changed)
        resources = bool(offers.resources and offers.resources.list_changed)
        prompts = bool(offers.prompts and offers.prompts.list_changed)
        with suppress(ListenNotSupportedError, MCPError, OAuthError):
            while tools or resources or prompts:
                changes = self._client.listen(
                    tools_list_changed=tools,
                    resources_list_changed=resources,
                    prompts_list_changed=prompts,
                )
                with suppress(SubscriptionLost):
                    async with changes as events:
                        self._stale.set()  # for what changed while nobody listened
                        async for _ in events:
                            self._stale.set()
                await anyio.sleep(_RELISTEN_PAUSE_SECONDS)

    async def _keep_fresh(self) -> None:
        while await self._stale.wait():
            self._stale.clear()
            try:
                await self._refresh()
            except McpFault as fault:
                self._listener.troubled(f"{fault} when asked for its new lists")
            await anyio.sleep(_REFRESH_PAUSE_SECONDS)

    async def _refresh(self) -> None:
        client, settings = self._client, self._expanded.settings
        offers = client.server_capabilities
        tools, resources, templates, prompts = await asyncio.gather(
            self._listed(offers.tools, "tools", MAX_TOOLS),
            self._listed(offers.resources, "resources", MAX_RESOURCES),
            self._listed(offers.resources, "resource_templates", MAX_RESOURCES),
            self._listed(offers.prompts, "prompts", MAX_PROMPTS),
        )
        wanted = {tool.name for tool in tools} if settings.tools is None else {*settings.tools}
        wanted -= {*settings.disabled_tools}
        tools = [tool for tool in tools if tool.name in wanted]
        offer = await asyncio.to_thread(
            convert.offer, tools, [*resources, *templates], prompts, client.instructions or ""
        )
        self._listener.offered(offer, client.protocol_version)

    async def _listed(self, capability: object, field: str, most: int) -> list[Any]:
        """Every page of one list. A list that cannot be had whole does not cost us the others."""
        items: list[Any] = []
        if capability is None:
            return items
        page_at, kind = getattr(self._client, f"list_{field}"), field.replace("_", " ")
        cursor = None
        for _ in range(MAX_PAGES):
            try:
                page = await self._ask(page_at(cursor=cursor))
            except ExpiredFault:
                raise
            except McpFault as fault:
                if str(fault) == NEEDS_SIGN_IN:
                    raise
                if getattr(fault.__cause__, "code", None) != types.METHOD_NOT_FOUND:
                    self._listener.troubled(f"{fault} when asked for its {kind}")
                return items
            items += getattr(page, field)
            if len(items) > most:
                break
            if not (cursor := page.next_cursor):
                return items
        self._listener.troubled(f"lists too many {kind}, so only {len(items[:most]):,} are offered")
        return items[:most]


def _check_encodable(value: object) -> None:
    """Refuse a lone surrogate, which would break the transport's writer and the connection."""
    text = json.dumps(value, ensure_ascii=False)
    if well_formed(text) != text:
        raise McpFault("cannot be sent text that is not valid Unicode")
