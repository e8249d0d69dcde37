"""The configured MCP servers, by name. They start in the background and fail one at a time.

What a server offers is held here, so listing it costs no I/O. Contents are never held.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..host.places import Places
from ..settings.schema import McpServerSettings
from ..values.text import one_line
from .records import Contents, McpError, McpUnavailableError, RemoteTool, Resource, ServerStatus
from .server import Server, SessionExpiredError

if TYPE_CHECKING:
    from .connection import Connection

SETTLE_SECONDS = 10  # after its start, for which a send waits for a server's tools


class McpHub:
    """All the servers. Use it on the event loop, where `changed` and `warn` are called too."""

    def __init__(
        self,
        places: Places,
        servers: Mapping[str, McpServerSettings],
        changed: Callable[[], None],
        warn: Callable[[str], None],
    ) -> None:
        self._root, self._changed, self._warn = places.root, changed, warn
        self._servers = {name: self._server(name, each) for name, each in servers.items()}
        self._ending: set[asyncio.Task[None]] = set()
        self._started = False

    def start(self) -> None:
        self._started = True
        for server in self._servers.values():
            server.start()

    def configure(self, servers: Mapping[str, McpServerSettings]) -> None:
        """Take new settings. Servers whose settings are the same keep running."""
        for name in self._servers.keys() - servers.keys():
            self._retire(self._servers.pop(name))
        for name, settings in servers.items():
            if name not in self._servers or self._servers[name].settings != settings:
                self._replace(name, settings, start=self._started)

    async def close(self) -> None:
        self._started = False
        for server in self._servers.values():
            self._retire(server)
        if self._ending:
            await asyncio.wait(self._ending)

    async def reconnect(self, name: str) -> None:
        """Start a server again, and wait until it is ready or has failed."""
        await self._replace(name, self._named(name).settings, start=True).settled.wait()

    async def sign_in(self, name: str, show: Callable[[str], None]) -> None:
        """`show` gets the address that the user is to open. The server is then connected anew."""
        await self._named(name).with_account(lambda connection: connection.sign_in(show))
        await self.reconnect(name)

    async def sign_out(self, name: str) -> None:
        server = self._named(name)
        await server.with_account(lambda connection: connection.sign_out())
        self._retire(server)

    def tokens(self) -> list[str]:
        """Those of sign-ins, for masking. Any thread may ask."""
        return [token for server in [*self._servers.values()] for token in server.tokens]

    async def settled(self) -> None:
        """Wait for starting servers. The time runs from their start, so it is spent only once."""
        for server in [each for each in self._servers.values() if each.task]:
            with suppress(TimeoutError):
                async with asyncio.timeout(server.started_at + SETTLE_SECONDS - time.monotonic()):
                    await server.settled.wait()
            if server.state == "starting":
                server.troubled("is still starting, so its tools are left out for now")

    def names(self) -> list[str]:
        return list(self._servers)

    def statuses(self) -> list[ServerStatus]:
        return [server.status for server in self._servers.values()]

    def resources(self, server: str) -> tuple[Resource, ...]:
        return self._servers[server].offer.resources if server in self._servers else ()

    def tools(self, server: str) -> tuple[RemoteTool, ...]:
        return self._servers[server].offer.tools if server in self._servers else ()

    async def read(self, server: str, uri: str) -> Contents:
        if any(each.is_template and each.uri == uri for each in self.resources(server)):
            raise McpError(one_line(f"{uri} is a template. Put values in place of its braces."))
        return await self._ask(server, lambda connection: connection.read(uri))

    async def call(self, server: str, tool: str, arguments: dict[str, Any]) -> Contents:
        return await self._ask(server, lambda connection: connection.call(tool, arguments))

    async def prompt(self, server: str, name: str, arguments: dict[str, str]) -> Contents:
        return await self._ask(server, lambda connection: connection.prompt(name, arguments))

    async def _ask(
        self, name: str, request: Callable[["Connection"], Awaitable[Contents]]
    ) -> Contents:
        server = self._named(name)
        try:
            return await server.ask(request)
        except SessionExpiredError:
            if self._servers.get(name) is server:
                await self.reconnect(name)
            return await self._named(name).ask(request)

    def _named(self, name: str) -> Server:
        if name not in self._servers:
            known = f"Use one of: {', '.join(self._servers)}." if self._servers else "Add it first."
            raise McpUnavailableError(one_line(f"No MCP server is named {name}. {known}"))
        return self._servers[name]

    def _server(self, name: str, settings: McpServerSettings) -> Server:
        return Server(name, settings, self._root, self._changed, self._warn)

    def _replace(self, name: str, settings: McpServerSettings, start: bool) -> Server:
        old, new = self._servers.get(name), self._server(name, settings)
        self._servers[name] = new
        if old:
            self._retire(old)
        if start:
            new.start(after=old)
        self._changed()
        return new

    def _retire(self, server: Server) -> None:
        server.stop()
        if server.task:
            self._ending.add(server.task)
            server.task.add_done_callback(self._ending.discard)
