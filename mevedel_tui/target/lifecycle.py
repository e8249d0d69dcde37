"""Operations that keep a workspace in step with its session's settings, turns and end."""

import asyncio
from importlib import import_module
from typing import Any

from ..host.decoding import decode
from ..settings.schema import HookEvent, Settings
from ..values.access import Mode
from .base import Operation, Posted
from .hooks import Verdict
from .unlogged_changes import report_unlogged
from .workspace import Workspace

_FOR_TOOLS = (
    "..permissions.commands",
    "..storage.checkpoints.core",
    "..tools.shell.repositories",
    "ctypes",
    "filelock",
    "pathspec",
    "tree_sitter",
    "tree_sitter_bash",
)


class Configure(Operation[Mode], frozen=True):
    """Take up new settings. The answer is the permission mode, which they may change."""

    settings: Settings

    repeatable = True

    async def run(self, workspace: Workspace) -> Mode:
        workspace.configure(self.settings)
        return workspace.permissions.mode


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


class ExpectCalls(Posted, frozen=True):
    """Import what edits and commands need, while the model still writes its first call.

    Until then it is left out, since a session that only talks is smaller and quicker without it.
    """

    def apply(self, workspace: Workspace) -> None:
        asyncio.get_running_loop().run_in_executor(None, _import_for_tools)


def _import_for_tools() -> None:
    for module in _FOR_TOOLS:
        import_module(module, __package__)
    decode(b" ")  # which loads its library


class CatchUp(Operation[bool], frozen=True):
    """Find what jobs have changed, which comes as an event. The answer is whether more may come."""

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
