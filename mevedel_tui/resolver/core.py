"""The closed resolver: the one way to any file or address, in two stages.

`prepare` validates, and yields the facts that permission is decided on. It reads no content and
does not tell whether the target exists. `execute` consumes the attempt without parsing again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, TypeVar

from ..permissions.policy import Permissions
from ..values.access import FileAccess
from ..values.text import well_formed
from ..workspace.log import SessionLog
from ..workspace.mcp.hub import McpHub
from ..workspace.places import Places
from ..workspace.sessions import Sessions
from ..workspace.skills import SkillCatalog
from . import listing, loading, reading, searching, table
from .addresses import SCHEMES, Address, parse
from .archive import Archive
from .budget import Budget, within_budget
from .disk import Location
from .errors import InvalidSyntaxError, NotAllowedError
from .families import agent, artifact, history, manual, mcp, memory, skill, work
from .families.owners import Owners
from .nodes import Node, Source
from .operations import Children, Find, Glob, Grep, Hit, Load, Operation, Read, Write
from .table import Purpose

T = TypeVar("T")
_Operation = Read | Load | Children | Glob | Grep | Find | Write

_FAMILIES: dict[str, Callable[[Address, Purpose, Owners], Source]] = {
    "work": work.locate,
    "artifact": artifact.locate,
    "skill": skill.locate,
    "agent": agent.locate,
    "history": history.locate,
    "memory": memory.locate,
    "mcp": mcp.locate,
    "mevedel": manual.locate,
}


class Attempt(Generic[T]):
    """A valid operation that waits for permission. It can be executed once."""

    def __init__(self, source: Source, run: Callable[[], Awaitable[T]]) -> None:
        self.shown = well_formed(source.shown)
        self.accesses = source.accesses
        self._runs = [run]

    def consume(self) -> Awaitable[T]:
        if not self._runs:
            raise RuntimeError("An attempt is executed only once.")
        return self._runs.pop()()


class Resolver:
    def __init__(
        self,
        places: Places,
        permissions: Permissions,
        session: Callable[[], SessionLog],
        sessions: Sessions,
        skills: SkillCatalog,
        mcp: McpHub,
    ) -> None:
        self.places = places
        self.permissions = permissions
        self._session = session
        self._skills = skills
        self._mcp = mcp
        self._archive = Archive(sessions)

    async def prepare(self, operation: Operation[T]) -> Attempt[T]:
        return await asyncio.to_thread(self._prepare, operation, self.permissions)

    async def execute(self, attempt: Attempt[T]) -> T:
        """The caller has had `attempt.accesses` allowed."""
        return await attempt.consume()

    async def fetch(self, operation: Operation[T], permissions: Permissions | None = None) -> T:
        """All three steps, for a caller that cannot ask the user."""
        attempt = await asyncio.to_thread(self._allowed, operation, permissions or self.permissions)
        return await self.execute(attempt)

    async def families(self) -> list[str]:
        """The schemes that the model has a use for now."""
        session = self._session()
        usable = {
            "artifact": await asyncio.to_thread(artifact.published, session),
            "skill": self._skills.held,
            "agent": agent.names(session),
            "mcp": self._mcp.names(),
        }
        return [scheme for scheme in SCHEMES if usable.get(scheme, True)]

    def _allowed(self, operation: Operation[T], permissions: Permissions) -> Attempt[T]:
        attempt = self._prepare(operation, permissions)
        decision = permissions.decide_all(attempt.accesses)
        if decision.verdict != "allow":
            raise NotAllowedError(attempt.shown, decision)
        return attempt

    def _prepare(self, operation: Operation[T], permissions: Permissions) -> Attempt[T]:
        assert isinstance(operation, _Operation)
        asked: _Operation = operation
        if isinstance(asked, Glob | Grep):
            asked = searching.rooted(asked, self.places)
        source = self._locate(asked.target, _checked(asked), permissions)
        return Attempt(source, partial(_run, asked, source))

    def _locate(self, target: str, purpose: Purpose, permissions: Permissions) -> Source:
        if (address := parse(target)) is None:
            return Location.of_path(target, self.places, permissions).source(purpose)
        table.require(address, purpose)
        owners = Owners(
            self.places, permissions, self._session, self._archive, self._skills, self._mcp
        )
        return _FAMILIES[address.scheme](address, purpose, owners)


def _checked(operation: _Operation) -> Purpose:
    """Validate its options, and name its column in the operation table."""
    match operation:
        case Read():
            reading.check(operation)
        case Load():
            loading.check(operation)
        case Children():
            return "List"
        case Glob() | Grep() | Find():
            searching.check(operation)
            return "Glob" if isinstance(operation, Glob) else "Grep"
        case Write() if not operation.target:
            raise InvalidSyntaxError("Invalid path: it is empty. Name a file.")
        case Write():
            return "ApplyPatch"
    return "Read"


async def _run(operation: _Operation, source: Source) -> Any:
    if isinstance(operation, Write):
        assert source.destination
        return await asyncio.to_thread(source.destination)
    node = await source.open()
    match operation:
        case Read():
            return await within_budget(partial(reading.page, operation, node, key=_key(source)))
        case Load():
            return await within_budget(partial(loading.whole, operation, node))
        case Children():
            return await asyncio.to_thread(listing.children, operation, node)
        case Glob():
            return await within_budget(partial(searching.glob, operation, node))
        case Grep():
            return await within_budget(partial(searching.grep, operation, node))
        case Find():
            return await _find(operation, node)


def _key(source: Source) -> str | None:
    """What mentions and Read both remember an ordinary file by."""
    match source.accesses:
        case (FileAccess(addressed=False, path=path),):
            return well_formed(f"file:{path}")
    return None


async def _find(search: Find, node: Node) -> str:
    loop = asyncio.get_running_loop()

    def work(budget: Budget) -> str:
        def arrive(hits: list[Hit]) -> None:
            if not budget.cancelled:
                search.found(hits)

        def deliver(hits: list[Hit]) -> None:
            loop.call_soon_threadsafe(arrive, hits)

        return searching.find(search, node, budget, deliver)

    return await within_budget(work)
