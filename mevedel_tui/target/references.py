"""Operations on saved references."""

import asyncio

from ..mentions.references import (
    MAX_SEARCHED_BYTES,
    describe_reference,
    load_reference,
    save_reference,
)
from ..storage.references import Reference
from .base import Blocking, BlockingLookup, Lookup, Operation
from .workspace import Workspace


class SaveReference(Operation[Reference], frozen=True):
    spelling: str  # `PATH` or `PATH#LA-B`
    tags: tuple[str, ...] = ()
    comment: str = ""

    async def run(self, workspace: Workspace) -> Reference:
        return await save_reference(
            workspace.resolver, workspace.references, self.spelling, self.tags, self.comment
        )


class ListReferences(BlockingLookup[list[Reference]], frozen=True):
    """The saved references, oldest first."""

    readable_only: bool = False

    def work(self, workspace: Workspace) -> list[Reference]:
        withheld = workspace.permissions.withheld
        saved = workspace.references.all()
        return [each for each in saved if not (self.readable_only and withheld(each.path))]


class DescribeReferences(Lookup[list[tuple[Reference, str]]], frozen=True):
    """Those that match a tag query, or all, each with where it is now."""

    query: str = ""

    async def run(self, workspace: Workspace) -> list[tuple[Reference, str]]:
        store, query = workspace.references, self.query
        found = await asyncio.to_thread(lambda: store.matching(query) if query else store.all())
        return [(each, await describe_reference(workspace.resolver, each)) for each in found]


class LocateReference(Lookup[tuple[int, int]], frozen=True):
    """The first and last line of a reference, in its file as it is now."""

    reference: Reference

    async def run(self, workspace: Workspace) -> tuple[int, int]:
        resolver = workspace.resolver
        part = await load_reference(resolver, self.reference, max_bytes=MAX_SEARCHED_BYTES)
        return part.first, part.last


class RetagReference(Blocking[None], frozen=True):
    number: int
    tags: tuple[str, ...]

    def work(self, workspace: Workspace) -> None:
        workspace.references.retag(self.number, self.tags)


class RemoveReference(Blocking[None], frozen=True):
    number: int

    def work(self, workspace: Workspace) -> None:
        workspace.references.remove(self.number)
