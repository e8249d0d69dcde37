"""Retained agents: children of the root conversation, each with its own context.

Their state is in the log, so they survive a resume. A child has no agent tools of its own.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile

from ..definitions.roles import Role
from ..target.change_reports import changed_files, without_folders
from ..target.definitions import ListRoles
from ..tools.base import Outcome
from ..values.changes import net_changes
from ..values.draft import Draft
from ..values.entries import (
    ROOT,
    AgentState,
    Carrier,
    Changer,
    Entry,
    Notice,
    Reminder,
    Reply,
    Shown,
    ToolResult,
)
from ..values.errors import MevedelError
from ..values.events import Ending
from ..values.log import SaveError
from ..values.submission import Submission
from . import wording
from .conversation import Brief, Conversation
from .inbox import Inbox
from .runner import Runner
from .state import SessionState

MAX_ACTIVE_AGENTS = 3
MAX_REPORT_CHARACTERS = 16_000


class Agents:
    def __init__(self, state: SessionState, root_inbox: Inbox) -> None:
        self._state = state
        self._root_inbox = root_inbox
        self._runners: dict[str, Runner] = {}
        self._settled = asyncio.Event()
        self._known_handovers = _Handovers(())

    @property
    def active(self) -> list[str]:
        return [name for name, runner in self._runners.items() if runner.running]

    def states(self) -> dict[str, AgentState]:
        """The agents that the root conversation knows of; a rewind forgets the later ones."""
        names = self._handovers().given
        return {name: state for name in (*names, *self.active) if (state := self._latest(name))}

    async def start(self, name: str, message: str, role_name: str) -> Outcome:
        """Start an agent. One that has no role but is named after one, as `explorer`, gets that."""
        role = await self._role(role_name or "worker", "" if role_name else name)
        if name in self.states():
            raise MevedelError(f"/{ROOT}/{name} exists. Use FollowupAgent, or another task_name.")
        self._activate(name, role, message, afresh=True)
        return Outcome.for_model(
            f"Started /{ROOT}/{name}. Call WaitAgent for its result.", role.name
        )

    async def follow_up(self, name: str, message: str) -> Outcome:
        role = await self._role(self._known(name).role)
        if name in self.active:
            self._runners[name].send(Submission(Draft(message)))
        else:
            self._activate(name, role, message, afresh=False)
        return Outcome.for_model(f"Sent to /{ROOT}/{name}. Call WaitAgent for its result.", "sent")

    async def wait(self, timeout: float, seen: Mapping[str, str]) -> Outcome:
        if self.active and not any(self.news(seen)):
            await self._woken(timeout)
        news = list(self.news(seen))
        lines = [reminder.text for reminder in news]
        if self._root_inbox.next(turn_over=False):
            lines.append("The user has sent a message, which follows.")
        active = ", ".join(f"/{ROOT}/{name}" for name in self.active)
        lines.append(f"Still active: {active}." if active else "No agent is active.")
        summary = ", ".join(reminder.label for reminder in news) or "no result"
        shown = tuple(each for reminder in news for each in reminder.shown)
        return Outcome("\n\n".join(lines), summary, shown=shown)

    async def interrupt(self, name: str) -> Outcome:
        state = self._known(name)
        if name not in self.active:
            return Outcome(f"/{ROOT}/{name} was not active: it is {state.state}.", state.state)
        await self._runners[name].stop()
        return Outcome.for_model(
            f"Interrupted /{ROOT}/{name}. FollowupAgent continues it.", "interrupted"
        )

    def news(self, told: Mapping[str, str]) -> Iterator[Reminder]:
        """The results that the root has yet to be told. One that it has answered never returns."""
        for name, state in self.states().items():
            shown = Shown(f"agent:{name}", str(state.id))
            fresh = state.state != "active" and told.get(shown.key) != shown.digest
            if fresh and self._awaited(name, shown):
                label = f"agent {name} ({state.state})"
                yield Reminder("update", label, _report(name, state), shown=(shown,))

    def interrupt_all(self) -> None:
        for runner in self._runners.values():
            runner.interrupt()

    async def stop_all(self) -> None:
        await asyncio.gather(*(runner.stop() for runner in self._runners.values()))
        self._runners.clear()

    def recover(self) -> None:
        """Mark as interrupted each agent that the log leaves active, since its client has ended."""
        for path in self._state.log.conversations():
            state = self._state.log.agent_state(path)
            if state and state.state == "active":
                child = Conversation(self._state, path)
                child.record(self._ended(child, state.role, "interrupted"))

    def _awaited(self, name: str, result: Shown) -> bool:
        """Whether the root has yet to answer this result, of work that it gave on this branch."""
        if result in (handovers := self._handovers()).answered:
            return False
        branch = reversed(self._state.log.branch(f"{ROOT}/{name}"))
        begun = next((e.id for e in branch if isinstance(e, AgentState) and e.state == "active"), 0)
        return handovers.given.get(name, 0) > begun

    def _handovers(self) -> "_Handovers":
        """Those of the root's branch. The log gives a new list when it does more than append."""
        if self._known_handovers.branch is not (branch := self._state.log.branch()):
            self._known_handovers = _Handovers(branch)
        self._known_handovers.catch_up()
        return self._known_handovers

    def _activate(self, name: str, role: Role, message: str, afresh: bool) -> None:
        if len(self.active) >= MAX_ACTIVE_AGENTS:
            raise MevedelError(f"{MAX_ACTIVE_AGENTS} agents are active. Call WaitAgent first.")
        child = Conversation(self._state, f"{ROOT}/{name}", self._brief(name, role))
        if afresh and child.branch:
            child.record_after(None, AgentState(role.name, "active"))
        else:
            child.record(AgentState(role.name, "active"))
        self._runners[name] = Runner(child, partial(self._settle, child, role))
        self._runners[name].send(Submission(Draft(message)))

    def _brief(self, name: str, role: Role) -> Brief:
        return Brief(
            wording.agent_brief(f"{ROOT}/{name}", role.instructions),
            read_only=role.read_only,
            tools=role.tools,
            literal=True,
            model=self._state.models.find(role.model) if role.model else None,
        )

    def _settle(self, child: Conversation, role: Role, ending: Ending) -> None:
        child.last_request = None  # it may hold large media
        ended = self._ended(child, role.name, ending)
        with suppress(SaveError):  # the root's next write reports it
            child.record(ended)
        if ending == "failed":
            self._state.warn(f"The agent /{child.name} failed: {ended.result}")
        self._settled.set()

    def _ended(self, child: Conversation, role: str, ending: Ending) -> AgentState:
        """From its last turn alone. An earlier reply would pass for the new message's answer."""
        turn = [*takewhile(lambda e: not isinstance(e, AgentState), reversed(child.branch))][::-1]
        changes = net_changes(c for e in turn if isinstance(e, Changer) for c in e.changes)
        files = without_folders([*{c.path: c for c in changes if not c.unsure}.values()])
        summary = changed_files(files, self._state.places)
        return AgentState(role, ending, _result(turn, ending), summary)

    async def _woken(self, timeout: float) -> None:
        self._settled.clear()
        causes = [
            asyncio.create_task(c) for c in (self._settled.wait(), self._root_inbox.steered())
        ]
        try:
            await asyncio.wait(causes, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for cause in causes:
                cause.cancel()

    async def _role(self, name: str, preferred: str = "") -> Role:
        listed, _ = await self._state.target.call(ListRoles())
        roles = {role.name: role for role in listed}
        name = preferred if preferred in roles else name
        if name not in roles:
            raise MevedelError(f"There is no role {name!r}. Use one of: {', '.join(roles)}.")
        return roles[name]

    def _known(self, name: str) -> AgentState:
        if name not in (states := self.states()):
            known = ", ".join(states) or "none yet"
            raise MevedelError(f"There is no agent {name!r} (known: {known}). Agent starts one.")
        return states[name]

    def _latest(self, name: str) -> AgentState | None:
        return self._state.log.agent_state(f"{ROOT}/{name}")


class _Handovers:
    """The work that the root's branch gave out and took in, at a cost for new entries only."""

    def __init__(self, branch: Sequence[Entry]) -> None:
        self.branch = branch
        self.given: dict[str, int] = {}  # the entry that last gave each agent work
        self.answered: set[Shown] = set()
        self._unanswered: list[Shown] = []
        self._length = 0

    def catch_up(self) -> None:
        for entry in self.branch[self._length :]:
            if isinstance(entry, Reply):
                self.answered.update(self._unanswered)
                self._unanswered.clear()
            elif isinstance(entry, Carrier):
                self._unanswered += (each for each in entry.shown if each.key.startswith("agent:"))
            if isinstance(entry, ToolResult) and entry.agent and not entry.failed:
                self.given[_name(entry.agent)] = entry.id
        self._length = len(self.branch)


def _name(conversation: str) -> str:
    return conversation.removeprefix(f"{ROOT}/")


def _result(turn: Sequence[Entry], ending: Ending) -> str:
    """The turn's last reply or error."""
    for entry in reversed(turn):
        if ending == "done" and isinstance(entry, Reply):
            return entry.message.text
        if ending == "failed" and isinstance(entry, Notice) and entry.level == "error":
            return entry.text
    return ""


def _report(name: str, state: AgentState) -> str:
    result = state.result[:MAX_REPORT_CHARACTERS]
    if len(result) < len(state.result):
        result += f"\n[Cut here. Read agent://{ROOT}/{name} for all of it.]"
    return f"The agent /{ROOT}/{name} ended ({state.state}).\n{result}".rstrip()
