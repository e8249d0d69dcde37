"""Operations by which the user reads what the model can reach. What would ask is refused."""

import asyncio
import os
import stat
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from ..definitions.discovery import BUNDLED
from ..host.store import write_atomically
from ..mcp.records import Resource, ServerStatus
from ..resolver.addresses import Address, is_address, parse
from ..resolver.errors import NotAllowedError, UnsupportedOperationError
from ..resolver.operations import Children, Find, Glob, Grep, Hit, Listing, Load, Loaded, Read
from ..values.access import FileAccess
from ..values.errors import MevedelError
from .base import Lookup, Operation, Streaming
from .workspace import Workspace

MAX_EDITED_BYTES = 16 << 20


class LoadContent(Lookup[Loaded], frozen=True):
    query: Load

    async def run(self, workspace: Workspace) -> Loaded:
        return await workspace.resolver.fetch(self.query)


class ListChildren(Lookup[Listing], frozen=True):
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


class Identify(Lookup[tuple[str, bool] | None], frozen=True):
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


class FindBacking(Lookup[Backing], frozen=True):
    """The file or folder behind a path or an address."""

    spelling: str

    async def run(self, workspace: Workspace) -> Backing:
        for access in (await workspace.resolver.prepare(Load(self.spelling))).accesses:
            if isinstance(access, FileAccess):
                exists = await asyncio.to_thread(os.path.exists, access.path)
                return Backing(access.path, exists and not access.path.is_relative_to(BUNDLED))
        return Backing()


class ReadBacking(Lookup[bytes | None], frozen=True):
    """The bytes of the user's file behind a path or an address, to edit on another machine."""

    spelling: str

    async def run(self, workspace: Workspace) -> bytes | None:
        backing = await FindBacking(self.spelling).run(workspace)
        if not (backing.path and backing.is_own):
            return None
        return await asyncio.to_thread(_editable_bytes, backing.path)


class ReplaceBacking(Operation[None], frozen=True):
    """Save an edit of what `ReadBacking` gave, unless the file has changed meanwhile."""

    spelling: str
    digest: str  # of what was edited
    data: bytes

    async def run(self, workspace: Workspace) -> None:
        await asyncio.to_thread(self._save, (await FindBacking(self.spelling).run(workspace)).path)

    def _save(self, path: Path | None) -> None:
        old = _editable_bytes(path) if path else None
        if not path or old is None or sha256(old).hexdigest() != self.digest:
            raise MevedelError(f"{self.spelling} has changed since you opened it.")
        write_atomically(path.resolve(), self.data, stat.S_IMODE(path.stat().st_mode))


def _editable_bytes(path: Path) -> bytes | None:
    is_small = path.is_file() and path.stat().st_size <= MAX_EDITED_BYTES
    return path.read_bytes() if is_small else None


class ListResources(Lookup[list[tuple[ServerStatus, tuple[Resource, ...]]]], frozen=True):
    """Each MCP server, with what it has listed so far. No server is asked."""

    async def run(self, workspace: Workspace) -> list[tuple[ServerStatus, tuple[Resource, ...]]]:
        return [(each, workspace.mcp.resources(each.name)) for each in workspace.mcp.statuses()]
