"""The closed tables: which family locates a target, and which module carries out an operation."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..masking.masker import Masker
from ..values.access import FileAccess, ResourceAccess
from ..values.text import well_formed
from . import capabilities, listing, loading, reading, searching
from .addresses import Address, parse
from .budget import Budget, within_budget
from .capabilities import Purpose
from .disk import Location
from .errors import InvalidSyntaxError
from .families import agent, artifact, history, manual, mcp, memory, skill, work
from .families.backends import Backends
from .nodes import Document, Node, Source
from .operations import Children, Find, Found, Glob, Grep, Hit, Load, Matches, Read, Write

_Operation = Read | Load | Children | Glob | Matches | Grep | Find | Write

_FAMILIES: dict[str, Callable[[Address, Purpose, Backends], Source]] = {
    "work": work.locate,
    "artifact": artifact.locate,
    "skill": skill.locate,
    "agent": agent.locate,
    "history": history.locate,
    "memory": memory.locate,
    "mcp": mcp.locate,
    "mevedel": manual.locate,
}


def locate(
    operation: object, backends: Backends, found: Found | None
) -> tuple[Source, Callable[[Masker | None], Awaitable[Any]]]:
    """Where a valid operation's target is, and the work that waits for permission."""
    assert isinstance(operation, _Operation)
    if isinstance(operation, Glob | Grep):
        operation = searching.rooted(operation, backends.places)
    source = _source(operation.target, _checked(operation), backends)
    return source, partial(_run, operation, source, found)


def unused_families(backends: Backends) -> set[str]:
    """Not those that fill during a session, or the model would be sent the whole list again."""
    contents = {"skill": backends.skills.held, "mcp": backends.mcp.names()}
    return {scheme for scheme, held in contents.items() if not held}


def _source(target: str, purpose: Purpose, backends: Backends) -> Source:
    if (address := parse(target)) is None:
        return Location.of_path(target, backends.places, backends.permissions).source(purpose)
    capabilities.require(address, purpose)
    return _FAMILIES[address.scheme](address, purpose, backends)


def _checked(operation: _Operation) -> Purpose:
    """Validate its options, and name its column in the operation table."""
    match operation:
        case Read():
            reading.check(operation)
        case Load():
            loading.check(operation)
        case Children():
            return "List"
        case Matches():
            return "Glob"
        case Glob() | Grep() | Find():
            searching.check(operation)
            return "Glob" if isinstance(operation, Glob) else "Grep"
        case Write() if not operation.target:
            raise InvalidSyntaxError("Invalid path: it is empty. Name a file.")
        case Write():
            return "ApplyPatch"
    return "Read"


async def _run(
    operation: _Operation, source: Source, found: Found | None, masker: Masker | None
) -> Any:
    if isinstance(operation, Write):
        assert source.destination
        return await asyncio.to_thread(source.destination)
    if isinstance(operation, Find):
        assert found
        return await _find(operation, await source.open(), found)
    work = partial(_work, operation, source, masker)
    if opener := source.open_blocking:
        return await within_budget(lambda budget: work(opener(), budget))
    return await within_budget(partial(work, await source.open()))


def _work(
    operation: Read | Load | Children | Glob | Matches | Grep,
    source: Source,
    masker: Masker | None,
    node: Node,
    budget: Budget,
) -> Any:
    if masker and isinstance(node, Document):
        node = replace(node, filter=masker.stream)
    match operation:
        case Read():
            return reading.page(operation, node, budget, _key(source))
        case Load():
            return loading.whole(operation, node, budget)
        case Children():
            return listing.children(operation, node)
        case Glob():
            return searching.glob(operation, node, budget)
        case Matches():
            return searching.matches(operation, node, budget)
        case Grep():
            return searching.grep(operation, node, budget, masker=masker)


def _key(source: Source) -> str | None:
    """What mentions and Read remember an ordinary file by, and Write a session's own file."""
    match source.accesses:
        case (FileAccess(addressed=False, path=path),):
            return well_formed(f"file:{path}")
        case (ResourceAccess(),) if source.shown.startswith("work://"):
            return source.shown
    return None


async def _find(search: Find, node: Node, found: Found) -> str:
    loop = asyncio.get_running_loop()

    def work(budget: Budget) -> str:
        def arrive(hits: list[Hit]) -> None:
            if not budget.cancelled:
                found(hits)

        def deliver(hits: list[Hit]) -> None:
            loop.call_soon_threadsafe(arrive, hits)

        return searching.find(search, node, budget, deliver)

    return await within_budget(work)
