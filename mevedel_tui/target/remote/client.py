"""The target whose workspace is on another machine. It outlives any one link to it.

When a link is lost, a new worker takes the same session, and `Reconnected` has the listener send
it what it lacks. A call that was under way is sent again only if it is `repeatable`. A call that
is made meanwhile waits, and a post is dropped.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from ...host.daemon_thread import in_daemon_thread
from ...host.places import Places
from ...settings.schema import Settings
from ...storage.log import SessionError, TakenError
from ...values.errors import MevedelError, described
from ...values.status import LinkState
from ...values.text import one_line
from ..base import CutOffError, Operation, Posted
from ..definitions import ReadSettings
from ..events import LinkChanged, Reconnected, TakenOver, TargetEvent, Warned
from ..lifecycle import Configure, StopWork
from ..log import Append, SwitchSession
from .destination import RemoteDestination
from .link import WorkerLink
from .opening import Begin, Open

T = TypeVar("T")
WAIT_SECONDS = 30.0  # of an outage, after which calls no longer wait for its end
_LAST_CHANCE_SECONDS = 5.0  # for a link to come back, when quitting would lose entries
_PAUSES = (0.0, 0.5, 1.0, 2.0, 2.0, 2.0, 5.0)  # before each try; the last is repeated


class RemoteTarget:
    _begin: Begin

    def __init__(self, destination: RemoteDestination, opening: Open, may_prompt: bool) -> None:
        """Connect, and take the session. Blocking. No call may precede `begin`."""
        self._destination = destination
        self._link = WorkerLink(destination, opening, may_prompt)
        self.opened = opened = self._link.opened
        self.host = (
            one_line(opened.hostname)[:64] if destination.kind == "via" else destination.name
        )
        self._opening = replace(opening, resume=opened.session, takeover=False)
        self._listener: Callable[[TargetEvent], None] = lambda event: None
        self._mending: asyncio.Task[None] | None = None
        self._waits_until = 0.0
        self._cause = ""  # why the last try failed
        self._over = False  # it is closed or taken over, so a lost link is not mended

    def places(self, own: Places) -> Places:
        """The workspace's folders, with the client's `own` for its settings and its state."""
        return self.opened.places.seen_from(own, self._destination.machine, self.host)

    def begin(self, settings: Settings, allowed: tuple[str, ...], attended: bool) -> None:
        self._begin = Begin(self._shared(settings), allowed, attended)
        self._link.begin(self._begin)

    def abandon(self) -> None:
        """End the link without closing the workspace, after a launch has failed. Blocking."""
        self._link.abandon()

    async def call(
        self, operation: Operation[T], progress: Callable[[Any], None] | None = None
    ) -> T:
        sent: Any = operation
        if isinstance(sent, Configure):
            sent = replace(sent, settings=self._shared(sent.settings))
            self._begin = replace(self._begin, settings=sent.settings)
        while True:
            link = await self._working_link(patient=not isinstance(sent, StopWork))
            try:
                answer: T = await link.call(sent, progress)
                if isinstance(sent, ReadSettings):
                    self.opened = replace(self.opened, files=answer)
                return answer
            except CutOffError:
                if not operation.repeatable:
                    raise

    def post(self, operation: Posted) -> None:
        if isinstance(operation, SwitchSession):
            self._opening = replace(self._opening, resume=operation.session)
        with suppress(RuntimeError):  # a launch posts before there is a loop
            self._link.listen(self)
        self._link.post(operation, isinstance(operation, Append) and bool(operation.entries))

    def watch(self, listener: Callable[[TargetEvent], None]) -> None:
        self._listener = listener

    async def close(self) -> None:
        self._link.listen(self)
        if self._mending and not self._link.is_confirmed:
            await asyncio.wait([self._mending], timeout=_LAST_CHANCE_SECONDS)
        if self._mending:
            self._mending.cancel()
        self._over, was_taken = True, self._over
        await self._link.close()
        if not (self._link.is_confirmed or was_taken):
            raise SessionError(
                f"The end of the session may not be saved, since {self.host} did not answer."
            )

    def hear(self, event: TargetEvent) -> None:
        if not isinstance(event, LinkChanged | Reconnected):  # which are not a worker's to tell
            self._over |= isinstance(event, TakenOver)
            self._listener(event)

    def note_stall(self, stalled: bool) -> None:
        self._tell("stalled" if stalled else "up")

    def note_loss(self) -> None:
        self._tell("closed" if self._over else "reconnecting")
        if not self._over:
            self._waits_until, self._cause = time.monotonic() + WAIT_SECONDS, ""
            self._mending = asyncio.create_task(self._mend())

    async def _working_link(self, patient: bool) -> WorkerLink:
        self._link.listen(self)
        if self._link.lost and self._mending and patient:
            await asyncio.wait([self._mending], timeout=self._waits_until - time.monotonic())
        if self._link.lost:
            raise MevedelError(f"There is no link to {self.host}. {self._cause}".strip())
        return self._link

    async def _mend(self) -> None:
        in_daemon_thread(self._link.abandon)
        pauses = iter(_PAUSES)
        while self._link.lost and not self._over:
            await asyncio.sleep(next(pauses, _PAUSES[-1]))
            try:
                self._resume_on(await in_daemon_thread(self._connect_again))
            except TakenError as error:
                self.hear(TakenOver(error.by))
                self.note_loss()
            except (MevedelError, OSError) as error:
                if not self._cause:
                    self._listener(Warned(f"{described(error)} Trying again."))
                self._cause = described(error)

    def _connect_again(self) -> WorkerLink:
        holder = self._opening.holder
        self._opening = replace(self._opening, holder=replace(holder, link=holder.link + 1))
        link = WorkerLink(self._destination, self._opening, may_prompt=False)
        if self._over:  # meanwhile, so nobody will take this link up
            link.abandon()
        return link

    def _resume_on(self, link: WorkerLink) -> None:
        self._link = link
        link.begin(self._begin)
        link.listen(self)
        self._tell("up")
        self._listener(Reconnected(link.opened.newest))

    def _tell(self, state: LinkState) -> None:
        self._listener(LinkChanged(state))

    def _shared(self, settings: Settings) -> Settings:
        """What the worker may know. Of hooks and servers, only those that its own files define."""
        theirs = [msgspec.convert(file.table, Settings) for file in self.opened.files[0]]
        hooks = [hook for each in theirs for hook in each.hooks]
        servers = [server for each in theirs for server in each.mcp.items()]
        return Settings(
            import_settings=settings.import_settings,
            permissions=settings.permissions,
            shell=settings.shell,
            hooks=tuple(hook for hook in settings.hooks if hook in hooks or not hook.command),
            mcp=dict(server for server in settings.mcp.items() if server in servers),
        )
