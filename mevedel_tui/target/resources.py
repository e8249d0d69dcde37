"""Operations by which the user reads what the model can reach. What would ask is refused."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from ..definitions.discovery import BUNDLED
from ..mcp.records import Resource, ServerStatus
from ..resolver.addresses import Address, is_address, parse
from ..resolver.errors import NotAllowedError, UnsupportedOperationError
from ..resolver.operations import Children, Find, Glob, Grep, Hit, Listing, Load, Loaded, Read
from ..values.access import FileAccess
from .base import Operation, Streaming
from .workspace import Workspace


class LoadContent(Operation[Loaded], frozen=True):
    query: Load

    async def run(self, workspace: Workspace) -> Loaded:
        return await workspace.resolver.fetch(self.query)


class ListChildren(Operation[Listing], frozen=True):
    query: Children

    async def run(self, workspace: Workspace) -> Listing:
        return await workspace.resolver.fetch(self.query)


class DocumentHits(Struct, frozen=True):
    hits: list[Hit]


class FindHits(Streaming[str, DocumentHits], frozen=True):
    query: Find

    async def stream(self, workspace: Workspace, report: Callable[[DocumentHits], None]) -> str:
        resolver = workspace.resolver
        return await resolver.fetch(self.query, found=lambda hits: report(DocumentHits(hits)))


class FetchPage(Operation[str], frozen=True):
    """What the tool would answer, outside a conversation. It starts the servers that it needs."""

    query: Read | Glob | Grep

    async def run(self, workspace: Workspace) -> str:
        hub = workspace.mcp
        try:
            match parse(self.query.target):
                case Address("mcp", ()):
                    hub.start()
                    await hub.settled()
                case Address("mcp", (server, *_)) if server in hub.names():
                    await hub.reconnect(server)
            return (await workspace.resolver.fetch(self.query)).text
        finally:
            for problem in workspace.skills.problems:
                workspace.warn(problem)


class Identify(Operation[tuple[str, bool] | None], frozen=True):
    """The shown form of a path or an address, and whether it is a folder. None for the root.

    What is refused counts as a file.
    """

    spelling: str

    async def run(self, workspace: Workspace) -> tuple[str, bool] | None:
        resolver, places = workspace.resolver, workspace.places
        shown = (await resolver.prepare(Children(self.spelling))).shown
        if not is_address(shown) and places.absolute(shown) == places.root:
            return None
        try:
            await resolver.fetch(Children(shown, 0))
        except (UnsupportedOperationError, NotAllowedError):
            return shown, False
        return shown, True


class Backing(Struct, frozen=True):
    path: Path | None = None
    is_own: bool = False  # it exists, and is the user's and not one of ours


class FindBacking(Operation[Backing], frozen=True):
    """The file or folder behind a path or an address."""

    spelling: str

    async def run(self, workspace: Workspace) -> Backing:
        for access in (await workspace.resolver.prepare(Load(self.spelling))).accesses:
            if isinstance(access, FileAccess):
                exists = await asyncio.to_thread(os.path.exists, access.path)
                return Backing(access.path, exists and not access.path.is_relative_to(BUNDLED))
        return Backing()


class ListResources(Operation[list[tuple[ServerStatus, tuple[Resource, ...]]]], frozen=True):
    """Each MCP server, with what it has listed so far. No server is asked."""

    async def run(self, workspace: Workspace) -> list[tuple[ServerStatus, tuple[Resource, ...]]]:
        return [(each, workspace.mcp.resources(each.name)) for each in workspace.mcp.statuses()]
