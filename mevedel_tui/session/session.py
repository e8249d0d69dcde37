"""One session, which is one log for its life. It knows no interface.

A front reads `status` and `transcript` once, hears of each change as an event, and acts by
requests. `new`, `fork` and `resume` give another session, which the front then switches to. An idle
session hands its workspace over, which is instant and keeps jobs and servers running. A busy one
stays open, and the other is launched `beside` it.
"""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from ..conversation.state import SessionState
from ..mcp.records import ServerStatus
from ..providers.models import Models
from ..settings.schema import Settings
from ..target.log import LeaveSession, OpenedLog, OpenSession
from ..values.errors import MevedelError
from ..values.events import Event, Level, Said, Transcript
from ..values.status import Status
from .conversations import Conversations, choices_in
from .requests import SessionRequest

T = TypeVar("T")


class Session:
    def __init__(
        self,
        state: SessionState,
        launch: Callable[[str | None, Path, Models], "Session"],
        problems: Sequence[str] = (),
        untrusted: bool = False,
        disclosure: str = "",
    ) -> None:
        """`launch` opens a saved or a new session in a folder, with a workspace of its own."""
        self.id, self.places, self.target = state.log.id, state.places, state.target
        self.problems = tuple(problems)  # met while it opened, and said when it starts
        self.untrusted = untrusted  # the workspace has settings that are not in use
        self._disclosure = disclosure  # where it will be stored, if that is another machine
        self._state, self._launch = state, launch
        self._listeners: list[Callable[[Event], None]] = []
        self._conversations = Conversations(state, self._emit)
        self._inherited = False  # its model and servers are running already
        self.left = False  # another has taken its place
        self.leaving = asyncio.Lock()  # held while a command opens the session to go on in
        self._open = {self.id: self}  # with those that were opened from it, which share this
        self._owns_workspace = True

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def attended(self) -> bool:
        """Whether someone is there, and so can ask again for what is not ready yet."""
        return self._state.attended

    @property
    def servers(self) -> tuple[ServerStatus, ...]:
        return self._state.servers

    @property
    def status(self) -> Status:
        return self._conversations.status()

    @property
    def transcript(self) -> Transcript:
        """The entries of the open conversation."""
        return self._conversations.open.transcript

    def watch(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def start(self) -> None:
        """Begin its background work. Whoever watches by now misses no event."""
        if not self._inherited:
            self._state.start()
            self._state.models.start()
        if self._disclosure:
            self.say(self._disclosure)
        for problem in self.problems:
            self._state.warn(problem)
        self._conversations.recover()
        self._state.changed()

    async def request(self, request: SessionRequest[T]) -> T:
        if self.left:
            raise MevedelError("That session has been closed meanwhile.")
        return await request.carry_out(self._conversations)

    def say(self, text: str, level: Level = "info") -> None:
        """Tell the user something that is not kept, with its secrets masked."""
        self._state.say(text, level)

    def show(self, markdown: str, plain: str = "") -> None:
        self._emit(Said(markdown, markdown=True, plain=plain))

    def report(self, fault: BaseException) -> None:
        """Tell the user of a fault of ours."""
        self._state.report(fault)

    def is_open(self, name: str) -> bool:
        """Whether that session is this one, or open beside it."""
        return name in self._open

    async def name(self, title: str = "") -> None:
        """Give it a title or, with none, look up the one that it was saved with."""
        from ..target.saved_sessions import ReadTitle, RenameSession

        if title:
            await self.target.call(RenameSession(self.id, title))
        self._conversations.set_title(title or await self.target.call(ReadTitle(self.id)))

    async def new(self) -> "Session":
        """An empty session, in the same Plan mode."""
        if self._conversations.busy:
            return await self.beside()
        return await self._hand_over(await self.target.call(OpenSession()), self._state.plan)

    async def fork(self) -> "Session":
        from ..target.saved_sessions import ForkSession

        name = await self.target.call(ForkSession())
        if self._conversations.busy:
            return await self.beside(name)
        log = await self.target.call(OpenSession(name))
        return await self._hand_over(log, choices_in(log.entries).plan)

    async def resume(self, name: str) -> "Session":
        """A saved session, in its own working folder and with its own model. It may be open."""
        from ..target.saved_sessions import RecoverPatches

        if self.is_open(name):
            return self._open[name]
        if self._conversations.busy:
            return self._with_its_model(await self.beside(name))
        for report in await self.target.call(RecoverPatches()):
            self.say(report, "warning")
        log = await self.target.call(OpenSession(name))
        if log.elsewhere:
            await self.target.call(LeaveSession(log.id))
            return self._with_its_model(self.leave_for(await self.beside(name)))
        return self._with_its_model(await self._hand_over(log, choices_in(log.entries).plan))

    async def beside(self, resume: str | None = None, folder: Path | str = "") -> "Session":
        """A new or a saved session with a workspace of its own, here or in `folder`.

        It begins with this one's model and mode, and this one stays open.
        """
        state = self._state
        other = await asyncio.to_thread(
            self._launch, resume, self.places.cwd / folder, state.models
        )
        other._state.set_mode(state.mode)
        if resume is None:
            other._state.set_plan(state.plan)
        return self._admit(other)

    async def close(self) -> None:
        """End its turns, and its jobs and servers unless they were handed over."""
        if not self.left:
            self._open.pop(self.id, None)
        if not self._owns_workspace:
            return
        self._conversations.retire()
        await self._conversations.stop()
        await self._state.close()

    async def _hand_over(self, log: OpenedLog, plan: bool) -> "Session":
        """The next session in this folder. The model, mode, jobs and servers carry on there."""
        try:
            self._conversations.require_idle()
        except MevedelError:
            await self.target.call(LeaveSession(log.id))
            raise
        state = self._state.successor(log)
        successor = self._admit(Session(state, self._launch))
        successor._inherited, self._owns_workspace = True, False
        state.set_plan(plan)
        return self.leave_for(successor)

    def leave_for(self, successor: "Session") -> "Session":
        """Mark this session as left, so that a front closes it on switching to `successor`."""
        successor._conversations.follow(self._conversations)
        self._conversations.retire()
        self.left = True
        del self._open[self.id]
        return successor

    def _admit(self, other: "Session") -> "Session":
        other._open, self._open[other.id] = self._open, other
        return other

    @staticmethod
    def _with_its_model(resumed: "Session") -> "Session":
        try:
            if model := choices_in(resumed._state.log.entries).model:
                resumed._state.models.recall(model)
        except MevedelError as error:
            resumed.problems += (f"{error} /model picks another model.",)
        return resumed

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
