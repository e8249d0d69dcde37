"""One session, which is one log for its life. It knows no interface.

A front reads `status` and `transcript` once, hears of each change as an event, and acts by
requests. `new`, `fork` and `resume` give another session, which the front then switches to.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..conversation.state import SessionState
from ..mcp.records import ServerStatus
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
        launch: Callable[[str], "Session"],
        problems: Sequence[str] = (),
        untrusted: bool = False,
        disclosure: str = "",
    ) -> None:
        """`launch` opens a saved session, by its id, with a workspace of its own."""
        self.id, self.places, self.target = state.log.id, state.places, state.target
        self.problems = tuple(problems)  # met while it opened, and said when it starts
        self.untrusted = untrusted  # the workspace has settings that are not in use
        self._disclosure = disclosure  # where it will be stored, if that is another machine
        self._state, self._launch = state, launch
        self._listeners: list[Callable[[Event], None]] = []
        self._conversations = Conversations(state, self._emit)
        self._inherited = False  # its model and servers are running already
        self._left = False  # another has taken its place
        self._owns_workspace = True

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def servers(self) -> tuple[ServerStatus, ...]:
        return self._state.servers

    @property
    def status(self) -> Status:
        return self._conversations.status()

    @property
    def transcript(self) -> Transcript:
        """Of the open conversation."""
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
        if self._left:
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

    async def new(self) -> "Session":
        """An empty session, in the same Plan mode."""
        return await self._hand_over(await self.target.call(OpenSession()), self._state.plan)

    async def fork(self) -> "Session":
        from ..target.saved_sessions import ForkSession

        log = await self.target.call(OpenSession(await self.target.call(ForkSession())))
        return await self._hand_over(log, choices_in(log.entries).plan)

    async def resume(self, name: str) -> "Session":
        """A saved session, in its own working folder and with its own model."""
        from ..target.saved_sessions import RecoverPatches

        for report in await self.target.call(RecoverPatches()):
            self.say(report, "warning")
        log = await self.target.call(OpenSession(name))
        if log.elsewhere:
            await self.target.call(LeaveSession(log.id))
            return self._leave_for(await asyncio.to_thread(self._launch, name))
        choices = choices_in(log.entries)
        successor = await self._hand_over(log, choices.plan)
        if choices.model:
            successor._recall(choices.model)
        return successor

    async def close(self) -> None:
        """End its turns, and its jobs and servers unless they were handed over."""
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
        successor = Session(state, self._launch)
        successor._inherited, self._owns_workspace = True, False
        state.set_plan(plan)
        return self._leave_for(successor)

    def _leave_for(self, successor: "Session") -> "Session":
        successor._conversations.follow(self._conversations)
        self._conversations.retire()
        self._left = True
        return successor

    def _recall(self, model: str) -> None:
        try:
            self._state.models.recall(model)
        except MevedelError as error:
            self.problems += (f"{error} /model picks another model.",)

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
