"""What the user controls in a workspace: its settings, permissions, jobs, servers and hooks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..settings.schema import HookEvent, Settings
from ..tools.base import Outcome
from ..values.access import Mode
from ..values.approvals import Answer
from .base import Blocking, Operation, Posted, Streaming
from .hooks import Verdict
from .unlogged_changes import report_unlogged
from .workspace import Workspace


class Configure(Operation[Mode], frozen=True):
    """Answers with the mode, which new settings may change."""

    settings: Settings

    repeatable = True

    async def run(self, workspace: Workspace) -> Mode:
        workspace.configure(self.settings)
        return workspace.permissions.mode


class SetMode(Posted, frozen=True):
    mode: Mode

    def apply(self, workspace: Workspace) -> None:
        workspace.permissions.mode = self.mode


class SetPlan(Posted, frozen=True):
    on: bool

    def apply(self, workspace: Workspace) -> None:
        workspace.plan = self.on


class AnswerHost(Posted, frozen=True):
    """The user's answer to a `HostAsked`."""

    ticket: str
    answer: Answer

    def apply(self, workspace: Workspace) -> None:
        workspace.hosts.answer(self.ticket, self.answer)


class Grant(Posted, frozen=True):
    """Let these files be read for the rest of the session."""

    paths: frozenset[str]

    def apply(self, workspace: Workspace) -> None:
        workspace.permissions.grants |= set(map(Path, self.paths))


class UnconfinedReason(Blocking[str], frozen=True):
    """Why commands are not confined, or nothing."""

    repeatable = True

    def work(self, workspace: Workspace) -> str:
        return workspace.shell.unconfined_reason()


class CommandsBlocked(Blocking[str], frozen=True):
    """Why there is no sandbox, unless there is one or a rule allows commands without it."""

    repeatable = True

    def work(self, workspace: Workspace) -> str:
        ruled = workspace.permissions.files.allow.of("command", "escalate")
        return "" if ruled else workspace.shell.unconfined_reason()


class LookAhead(Posted, frozen=True):
    """Read the workspace while the user types or the model thinks, so that no call has to."""

    may_write: bool
    attended: bool  # someone is there to approve a call

    def apply(self, workspace: Workspace) -> None:
        permissions = workspace.permissions
        permissions.files.survey.begin(str(workspace.places.root))
        ruled = permissions.files.allow.of("command", "escalate", "mcp")
        unasked = permissions.mode == "full-auto" or ruled or workspace.settings.hooks
        if self.may_write and (self.attended or unasked):
            workspace.recorder.prepare()


class CatchUp(Operation[bool], frozen=True):
    """Find what jobs have changed. It comes as an event, before the answer: whether more may."""

    repeatable = True

    async def run(self, workspace: Workspace) -> bool:
        report_unlogged(workspace)
        await workspace.recorder.catch_up()
        return workspace.recorder.is_behind


class UserIsFree(Posted, frozen=True):
    """The turn is over, so changes from here on may be the user's."""

    def apply(self, workspace: Workspace) -> None:
        workspace.recorder.note_user_was_free()


class StopWork(Operation[None], frozen=True):
    """End the jobs and the servers, and tell of their last changes while the log is open."""

    async def run(self, workspace: Workspace) -> None:
        await workspace.stop_work()


class RunHooks(Operation[Verdict], frozen=True):
    event: HookEvent
    facts: dict[str, Any]

    async def run(self, workspace: Workspace) -> Verdict:
        return await workspace.hooks.run(self.event, **self.facts)


class StartServers(Posted, frozen=True):
    def apply(self, workspace: Workspace) -> None:
        workspace.mcp.start()
        workspace.tell_of_servers()


class AwaitServers(Operation[None], frozen=True):
    repeatable = True

    async def run(self, workspace: Workspace) -> None:
        await workspace.mcp.settled()


class Printed(Struct, frozen=True):
    """More live output of a command."""

    text: str


class RunShellLine(Streaming[Outcome, Printed], frozen=True):
    """The user's own `!command`, which runs unconfined."""

    command: str

    async def stream(self, workspace: Workspace, report: Callable[[Printed], None]) -> Outcome:
        outcome = await workspace.shell.run_for_user(
            self.command, lambda text: report(Printed(text)), workspace.secrets.masker
        )
        await workspace.secrets.learn_keys(outcome.text)
        return outcome
