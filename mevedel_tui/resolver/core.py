"""The closed resolver: the one way to any file or address, in two stages.

`prepare` validates, and yields the facts that permission is decided on. It reads no content and
does not tell whether the target exists. `execute` consumes the attempt without parsing again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from ..definitions.skills import SkillCatalog
from ..host.places import Places
from ..masking.masker import Masker
from ..mcp.hub import McpHub
from ..permissions.policy import Permissions
from ..storage.log import SessionLog
from ..storage.sessions import Sessions
from ..values.access import Access
from ..values.address_families import SCHEMES
from ..values.text import well_formed
from .errors import NotAllowedError
from .families.backends import Backends
from .operations import Found, Query
from .session_markdown import Archive

T = TypeVar("T")


class Attempt(Generic[T]):
    """A valid operation that waits for permission. It can be executed once."""

    def __init__(
        self, shown: str, accesses: tuple[Access, ...], run: Callable[[Masker | None], Awaitable[T]]
    ) -> None:
        self.shown = well_formed(shown)
        self.accesses = accesses
        self._runs = [run]

    def consume(self, masker: Masker | None) -> Awaitable[T]:
        if not self._runs:
            raise RuntimeError("An attempt is executed only once.")
        return self._runs.pop()(masker)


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

    async def prepare(self, operation: Query[T]) -> Attempt[T]:
        return await asyncio.to_thread(self.prepare_blocking, operation)

    def prepare_blocking(self, operation: Query[T]) -> Attempt[T]:
        return self._prepare(operation, self.permissions)

    async def execute(self, attempt: Attempt[T], masker: Masker | None = None) -> T:
        """Carry out a prepared operation.

        The caller has had `attempt.accesses` allowed. With a `masker`, text is masked before it is
        paged, which could cut a secret in two.
        """
        return await attempt.consume(masker)

    async def fetch(
        self,
        operation: Query[T],
        permissions: Permissions | None = None,
        masker: Masker | None = None,
        found: Found | None = None,
    ) -> T:
        """All three steps, for a caller that cannot ask the user."""
        permissions = permissions or self.permissions
        attempt = await asyncio.to_thread(self._allowed, operation, permissions, found)
        return await self.execute(attempt, masker)

    def families(self) -> list[str]:
        """The schemes that the model has a use for now."""
        from .dispatch import unused_families

        unused = unused_families(self._backends(self.permissions))
        return [scheme for scheme in SCHEMES if scheme not in unused]

    def _allowed(
        self, operation: Query[T], permissions: Permissions, found: Found | None
    ) -> Attempt[T]:
        attempt = self._prepare(operation, permissions, found)
        decision = permissions.decide_all(attempt.accesses)
        if decision.verdict != "allow":
            raise NotAllowedError(attempt.shown, decision)
        return attempt

    def _prepare(
        self, operation: Query[T], permissions: Permissions, found: Found | None = None
    ) -> Attempt[T]:
        from .dispatch import locate

        source, run = locate(operation, self._backends(permissions), found)
        return Attempt(source.shown, source.accesses, run)

    def _backends(self, permissions: Permissions) -> Backends:
        return Backends(
            self.places, permissions, self._session, self._archive, self._skills, self._mcp
        )
