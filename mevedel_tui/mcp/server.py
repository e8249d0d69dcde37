"""One run of one configured server. Every word about it passes here, and leaves without secrets."""

import asyncio
import gc
import importlib
import os
import time
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..settings.schema import McpServerSettings
from ..values.text import one_line
from .expanded_settings import ExpandedSettings
from .records import (
    NEEDS_SIGN_IN,
    Contents,
    ExpiredFault,
    McpError,
    McpFault,
    McpUnavailableError,
    ServerOffer,
    ServerState,
    ServerStatus,
)

if TYPE_CHECKING:
    from .connection import Connection

_MESSAGE_LENGTH = 600


class SessionExpiredError(McpUnavailableError):
    """Nothing was done, so the request can be made again on a new connection."""


class Server:
    def __init__(
        self,
        name: str,
        settings: McpServerSettings,
        cwd: Path,
        changed: Callable[[], None],
        warn: Callable[[str], None],
    ) -> None:
        self.name, self.settings = name, settings
        self.state: ServerState = "starting"
        self.offer = ServerOffer()
        self.settled = asyncio.Event()  # once it is no longer starting
        self.started_at = 0.0
        self.task: asyncio.Task[None] | None = None
        self._changed, self._warn = changed, warn
        self._expanded = ExpandedSettings(settings, cwd)
        self._connection: Connection | None = None
        self._detail = ""
        self._said: set[str] = set()
        self.tokens = frozenset[str]()  # of a sign-in, as they were sent

    @property
    def status(self) -> ServerStatus:
        offer = self.offer
        tools, resources = len(offer.tools), len(offer.resources)
        return ServerStatus(
            self.name, self.state, self._detail, tools, resources, offer.prompts, offer.instructions
        )

    def start(self, after: "Server | None" = None) -> None:
        """Start in the background, once the run `after` has let go of its ports and files."""
        if not self.settings.enabled:
            self._become("stopped", "is turned off in its settings", ServerOffer())
        elif not self.task and self.state == "starting":
            self.started_at = time.monotonic()
            self.task = asyncio.create_task(self._run(after.task if after else None))

    def stop(self) -> None:
        self._become("stopped", "was stopped", ServerOffer())
        if self._connection:
            self._connection.close()

    async def ask(self, request: Callable[["Connection"], Awaitable[Contents]]) -> Contents:
        self.start()
        await self.settled.wait()
        if self.state != "ready" or not self._connection:
            raise self._unavailable()
        try:
            contents = await request(self._connection)
        except McpFault as fault:
            raise self._error(fault) from None  # the cause is not redacted
        text = self._expanded.redacted(contents.text) if contents.failed else contents.text
        for token in self.tokens:  # one may be newer than all that the gate for secrets knows
            text = text.replace(token, "***")
        return replace(contents, text=text)

    async def with_account(self, work: Callable[["Connection"], Awaitable[None]]) -> None:
        """Sign in or out, whether or not the server has let us in."""
        self.start()
        await self.settled.wait()
        if not self._connection:
            raise self._unavailable()
        try:
            await work(self._connection)
        except McpFault as fault:
            raise McpError(self._sentence(self._safe(str(fault)))) from None

    def authorized(self, token: str) -> None:
        if token not in self.tokens:
            self.tokens |= {token}
            self._expanded = self._expanded.with_secret(token)

    def offered(self, offer: ServerOffer, version: str) -> None:
        if self.state == "starting" or (self.state == "ready" and offer != self.offer):
            self._become("ready", f"protocol {self._safe(version)}", offer)

    def troubled(self, phrase: str) -> None:
        if phrase not in self._said and self.state in ("starting", "ready"):
            self._said.add(phrase)
            self._warn(self._sentence(self._safe(phrase)))

    def lost(self, phrase: str) -> None:
        if self.state in ("starting", "ready"):
            self._become("failed", self._safe(phrase), ServerOffer())
            self._warn(str(self._unavailable()))

    async def _run(self, predecessor: asyncio.Task[None] | None) -> None:
        if predecessor:
            await asyncio.wait([predecessor])
        try:
            self._expanded = ExpandedSettings.of(self.settings, self._expanded.cwd, os.environ)
            await asyncio.to_thread(_load_sdk)
        except McpFault as fault:
            return self.lost(str(fault))
        except ImportError as error:
            return self.lost(f"needs the `mcp` package, which does not load ({error})")
        from .connection import Connection

        if self.state == "starting":
            self._connection = Connection(self._expanded, self)
            await self._connection.run()

    def _become(self, state: ServerState, detail: str, offer: ServerOffer) -> None:
        self.state, self._detail, self.offer = state, detail, offer
        self.settled.set()
        self._changed()

    def _error(self, fault: McpFault) -> McpError:
        if self.state != "ready":
            return self._unavailable()
        kind = SessionExpiredError if isinstance(fault, ExpiredFault) else McpError
        return kind(self._sentence(self._safe(str(fault))))

    def _unavailable(self) -> McpUnavailableError:
        may_restart = self.settings.enabled and self._detail != NEEDS_SIGN_IN
        advice = f" `/mcp reconnect {one_line(self.name)}` starts it again." if may_restart else ""
        return McpUnavailableError(self._sentence(self._detail) + advice)

    def _sentence(self, phrase: str) -> str:
        name = one_line(self.name)
        advice = f" Use `/mcp login {name}`, or `mevedel mcp login {name}` in a shell."
        return f"The MCP server {name} {phrase}.{advice if phrase == NEEDS_SIGN_IN else ''}"

    def _safe(self, phrase: str) -> str:
        text = self._expanded.redacted(phrase)
        return one_line(text[:_MESSAGE_LENGTH]) + ("…" if len(text) > _MESSAGE_LENGTH else "")


@cache
def _load_sdk() -> None:
    importlib.import_module(".connection", __package__)
    gc.freeze()  # or each full collection would hold the loop while it walks the SDK's many types
