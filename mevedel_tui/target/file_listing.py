"""Operations that tell completion of the workspace's files. The matching is done by the client.

A typed folder outside the allowed roots gets no answer, and the disk is not asked about it.
"""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ..host.daemon_thread import in_daemon_thread
from ..resolver.errors import ResolverError
from ..resolver.operations import Children, Listing, Load, Loaded
from .base import BlockingLookup, Lookup, Operation, Streaming
from .scanning import BATCH_PATHS, PathBatch, Scan, changed_files
from .workspace import Workspace


class Listed(Struct, frozen=True):
    """How a listing ended. Its paths came as progress."""

    note: str  # why it is partial
    was_due: bool  # so what `ListExtraFiles` gave may be out of date too


class ListFiles(Streaming[Listed | None, PathBatch], frozen=True):
    """Stream every path from the root. The answer is None where the last listing still holds."""

    first: bool  # the caller has none
    forced: bool

    async def stream(
        self, workspace: Workspace, report: Callable[[PathBatch], None]
    ) -> Listed | None:
        old = None if self.first else workspace.scan
        is_due = old is None or await in_daemon_thread(old.is_outdated)
        if not (is_due or self.forced):
            return None
        scan = Scan(workspace.places, old.renewed_at if old and not is_due else time.monotonic())
        loop = asyncio.get_running_loop()

        def arrive(batch: PathBatch) -> None:
            if not running.cancelled():
                report(batch)

        def deliver(batch: PathBatch) -> None:
            loop.call_soon_threadsafe(arrive, batch)

        running = in_daemon_thread(lambda: scan.run(deliver))
        await running
        workspace.scan = scan
        return Listed(scan.note, is_due)


class ListChangedFiles(Lookup[frozenset[str]], frozen=True):
    async def run(self, workspace: Workspace) -> frozenset[str]:
        return await in_daemon_thread(lambda: changed_files(workspace.places.root))


class ListExtraFiles(Operation[list[PathBatch]], frozen=True):
    """What `ListFiles` passes over, since it is slower to find: see `Scan.unlisted`."""

    async def run(self, workspace: Workspace) -> list[PathBatch]:
        paths = await in_daemon_thread(workspace.scan.unlisted) if workspace.scan else []
        starts = range(0, len(paths), BATCH_PATHS)
        return [PathBatch("\0".join(paths[start : start + BATCH_PATHS])) for start in starts]


class KeepReadable(BlockingLookup[list[str]], frozen=True):
    """The first of these listed paths that are still there, and that the model may read."""

    paths: list[str]
    limit: int

    def work(self, workspace: Workspace) -> list[str]:
        root = os.path.join(workspace.places.root, "")

        def is_readable(path: str) -> bool:
            return os.path.lexists(root + path) and workspace.permissions.readable(Path(root, path))

        return list(islice(filter(is_readable, self.paths), self.limit))


class ProbeFolder(Lookup[tuple[Listing, bool] | None], frozen=True):
    """The entries of a typed folder, if it is to be listed, and whether any of `names` exists."""

    children: Children
    listed: bool
    names: tuple[str, ...]

    async def run(self, workspace: Workspace) -> tuple[Listing, bool] | None:
        if not _is_allowed(workspace, Path(self.children.target)):
            return None
        listing = Listing(())
        if self.listed:
            with suppress(ResolverError):  # one that is only meant fuzzily, or that is withheld
                listing = await workspace.resolver.fetch(self.children)
        existing = (_exists(workspace, name) for name in self.names)
        return listing, bool(self.names) and await asyncio.to_thread(any, existing)


class LoadBeforeHash(Lookup[Loaded | None], frozen=True):
    """The file that `FILE#SECTION` names. None where the `#` is part of another file's name."""

    typed: str

    async def run(self, workspace: Workspace) -> Loaded | None:
        path = workspace.places.unprobed(self.typed.rpartition("#")[0])

        def is_meant() -> bool:
            is_file = _is_allowed(workspace, path) and os.path.isfile(path)
            return is_file and not _exists(workspace, self.typed)

        if await asyncio.to_thread(is_meant):
            return await workspace.resolver.fetch(Load(str(path)))
        return None


def _exists(workspace: Workspace, name: str) -> bool:
    path = workspace.places.unprobed(name)
    return _is_allowed(workspace, path) and os.path.lexists(path)


def _is_allowed(workspace: Workspace, path: Path) -> bool:
    """In the workspace, or where a rule allows reading. Purely lexical."""
    allowed = workspace.permissions.files.allow.read
    return path.is_relative_to(workspace.places.root) or bool(allowed.matching(str(path)))
