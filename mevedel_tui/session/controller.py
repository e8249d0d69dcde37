"""The state that a front shows and drives: one session, its conversations, and the composer."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from ..completion.commands import CommandHint
from ..completion.completer import Completer
from ..conversation.agents import Agents
from ..conversation.conversation import Brief, Conversation
from ..conversation.runner import Runner
from ..conversation.services import Services
from ..host.places import Places
from ..providers.models import Models
from ..settings.loading import LoadedSettings
from ..settings.schema import Theme
from ..storage.log import SaveError, SessionError, SessionLog
from ..tools.agents import agent_tools
from ..ui.composer.composer import Composer
from ..values.access import Mode
from ..values.actions import Keymap
from ..values.approvals import Approval
from ..values.draft import Draft
from ..values.entries import ROOT, Choices
from ..values.errors import MevedelError, described
from ..values.events import ApprovalAsked, ApprovalWithdrawn, Changed, Ending, Event, Replaced
from ..values.submission import Submission
from ..values.text import counted
from .front import Front


class Controller:
    front: Front  # set by `start`
    runner: Runner  # of the conversation on screen
    runners: dict[str, Runner]

    def __init__(
        self,
        places: Places,
        loaded: LoadedSettings,
        log: SessionLog,
        hints: Callable[["Controller"], Sequence[CommandHint]],
        gguf: str | None,
        attended: bool,
    ) -> None:
        self.untrusted = bool(loaded.untrusted)
        self.problems = list(loaded.problems)  # met before there was a front to tell
        self.models = Models(loaded.settings, gguf)
        self.services = Services(places, loaded.settings, log, self.models, attended)
        self.services.report_to(self._emit, lambda: self._emit(Changed()))
        self.listeners: list[Callable[[Event], None]] = []
        self.unconfined = False
        self.keymap = Keymap(loaded.settings.keys)
        self.theme: Theme = loaded.settings.theme or "dark"
        call = self.services.target.call
        self.completer = Completer(call, places, lambda: hints(self))
        self.composer = Composer(call, places, self.completer, self.services.say)
        self.turn_ended: list[Callable[[Runner, Ending], None]] = []
        self.warm = False  # the late imports are done
        self.reopen = ""  # a session in another working folder, for the next controller to open
        self.binding = asyncio.Lock()  # so that two quick messages keep their order
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: list[Submission] | None = None  # the messages sent during a standstill
        self._begin_session()

    @property
    def conversation(self) -> Conversation:
        """The one on screen: the root, or a directive's."""
        return self.runner.conversation

    @property
    def busy(self) -> bool:
        return any(runner.running for runner in self.runners.values()) or bool(self.agents.active)

    def watch(self, listener: Callable[[Event], None]) -> None:
        self.listeners.append(listener)

    def _emit(self, event: Event) -> None:
        if isinstance(event, ApprovalAsked):
            self._approving = asyncio.create_task(self._approve(event.approval))
        elif isinstance(event, ApprovalWithdrawn):
            self._approving.cancel()
        else:
            for listener in self.listeners:
                listener(event)

    async def _approve(self, approval: Approval) -> None:
        self.services.answer(approval.call_id, await self.front.approve(approval))

    def start(self, front: Front) -> None:
        self.front = front
        self.services.mcp.start()
        self.models.start()
        for problem in self.problems:
            self.services.warn(problem)
        self._recover()

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run something for the user in the background. Its failure becomes a message."""
        task = asyncio.create_task(self.attempt(work))
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        task.add_done_callback(lambda _: work.close())  # quitting can cancel it before it starts

    async def attempt(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            await work
        except (MevedelError, OSError) as error:
            self.services.say(described(error), "error")

    def send(self, submission: Submission) -> None:
        if self._held is not None:
            self._held.append(submission)
            return
        self.keep_choices()
        self.runner.send(submission)

    def hand_back(self, submission: Submission) -> None:
        """Return a message to the composer, ahead of anything typed there since."""
        typed = [Draft("\n"), self.composer.draft] if self.composer.draft.text else []
        inputs = (extra for extra in submission.extras if extra.kind == "input")
        piped = (Draft.pasted(f"\n\n{each.text}", f" [{each.label}]") for each in inputs)
        draft = Draft.joined([submission.draft, *piped, *typed])
        self.composer.set(draft, {*map(Path, submission.grants), *self.composer.grants})

    def configure(self, loaded: LoadedSettings) -> None:
        """Take up the workspace's settings, now that they are trusted."""
        self.services.configure(loaded.settings)

    def cycle_mode(self) -> None:
        modes, permissions = get_args(Mode), self.services.permissions
        permissions.mode = modes[(modes.index(permissions.mode) + 1) % len(modes)]
        self.services.changed()

    def interrupt(self) -> None:
        if self.runner is self.runners[ROOT]:
            self.agents.interrupt_all()
        self.runner.interrupt()

    def focus(self, name: str, brief: Brief | None = None) -> None:
        """Show a conversation, and send to it from now on."""
        if name not in self.runners:
            self.runners[name] = self._runner(Conversation(self.services, name))
        self.runner = self.runners[name]
        self.conversation.brief = brief or self.conversation.brief
        self.services.emit(Replaced(self.conversation.transcript, conversation=name))

    def require_idle(self) -> None:
        if self.busy:
            raise MevedelError("Wait for the turn and its agents to end, or interrupt them first.")

    @contextmanager
    def standstill(self) -> Iterator[None]:
        """For slow work that changes the session. A message sent meanwhile follows it."""
        self.require_idle()
        if self._held is not None:
            raise MevedelError("The session is being changed. Try again in a moment.")
        self.services.log.save()  # after a full disk, some of it may be only in memory
        held: list[Submission] = []
        self._held = held
        try:
            yield
        except BaseException:
            self._hand_back_all(held)
            raise
        finally:
            self._held = None
        for submission in held:
            self.send(submission)

    def switch(self, log: SessionLog) -> None:
        """Leave this session for another one. Messages that waited go back to the composer."""
        if self.busy:
            log.close()
            self.require_idle()
        for runner in self.runners.values():
            self._hand_back_all(runner.conversation.inbox.waiting)
        self.services.log.close()
        self.services = self.services.successor(log)
        self._begin_session()
        self.focus(ROOT)
        self._recover()

    def keep_choices(self) -> None:
        """Log Plan mode and the model, where a resumed session would otherwise get others."""
        now = Choices(self.models.chosen, self.services.plan)
        if now != choices_in(self.services.log):
            self.runners[ROOT].conversation.record(now)

    async def close(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        self.turn_ended.clear()
        await asyncio.gather(*(runner.stop() for runner in self.runners.values()))
        await self.agents.stop_all()
        await asyncio.gather(self.composer.close(), self.services.close())
        try:
            self.services.log.save()
        except SaveError as error:
            raise SessionError(f"The end of the session was not saved: {error.cause}.") from error
        finally:
            self.services.log.close()

    def _begin_session(self) -> None:
        root, roles = Conversation(self.services), self.services.world.roles
        self.agents = Agents(self.services, root.inbox)
        tools = agent_tools(self.agents, lambda: [role.name for role in roles.held])
        root.brief = Brief(delegation=tools, news=self.agents.news)
        self.runner = self._runner(root)
        self.runners = {ROOT: self.runner}
        self.services.plan = choices_in(self.services.log).plan

    def _hand_back_all(self, submissions: Sequence[Submission]) -> None:
        for submission in reversed(submissions):
            self.hand_back(submission)

    def _recover(self) -> None:
        if damaged := self.services.log.damaged:
            self.services.warn(f"Left out {counted(damaged, 'damaged line')} of the session log.")
        self.agents.recover()

    def _runner(self, conversation: Conversation) -> Runner:
        def ended(ending: Ending) -> None:
            for listener in self.turn_ended:
                listener(runner, ending)

        runner = Runner(conversation, ended)
        return runner

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (fault := task.exception()):
            self.services.report(fault)


def choices_in(log: SessionLog) -> Choices:
    last = next((entry for entry in reversed(log.entries) if isinstance(entry, Choices)), Choices())
    return Choices(last.model, last.plan)
