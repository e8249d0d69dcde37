"""What each request needs from the workspace: the system prompt's parts, and changed files.

Files come in through the resolver, so a symlinked AGENTS.md cannot pull in a secret.
"""

import asyncio
import sys

from msgspec import Struct

from ..definitions.roles import Role
from ..definitions.skills import Skill
from ..resolver.memory_indexes import Index, indexed_roots, memory_indexes
from ..tools.skill_roster import roster, roster_cuts
from ..values.entries import Reminder
from ..values.file_views import FileView
from .base import Operation
from .held_files import FileViews, has_changed
from .instructions import InstructionFile
from .workspace import Workspace


class Circumstances(Struct, frozen=True):
    """What decides whether a call can work, beside the mode."""

    sandboxed: bool
    attended: bool  # someone is there to approve a call
    escalation: bool  # a command could ever leave the sandbox
    rules: list[str]  # that allow commands or hosts. Only where nobody can add to them


class Briefing(Struct, frozen=True):
    """The facts that a system prompt is made from."""

    circumstances: Circumstances
    platform: str
    families: list[str]  # the schemes that the model has a use for
    skills: str
    roles: list[Role]
    memory: list[Index]
    instructions: dict[str, str]  # by the file's name
    problems: list[str]
    changes: list[Reminder]  # to the files that the model holds
    offered: tuple[Skill, ...]  # what `skills` tells of


class _Look(Struct, frozen=True):
    """All that has to be asked of the disk each time, in one visit to a thread."""

    instructions: list[InstructionFile]
    skills: str
    roles: list[Role]
    memories: list[str]
    stale: list[FileView]
    notes: list[str]
    circumstances: Circumstances


class ReadBriefing(Operation[Briefing], frozen=True):
    """One trip before each request, which also finds the held files that have changed."""

    with_roles: bool
    held: tuple[FileView, ...] = ()
    peek: bool = False

    repeatable = True

    async def run(self, workspace: Workspace) -> Briefing:
        if not workspace.launcher.is_probed:  # which takes a process, so let it begin at once
            asyncio.get_running_loop().run_in_executor(None, workspace.launcher.sandboxed)
        look = await asyncio.to_thread(self._look_around, workspace)
        reader = await workspace.instructions.read(look.instructions)
        instructions, problems, stale = reader.texts, reader.problems, look.stale
        if notes := [*look.notes, *reader.notes]:
            problems += await asyncio.to_thread(workspace.setup_notes.unsaid, notes, self.peek)
        memory = await memory_indexes(workspace.resolver, look.memories)
        rest = "The model gets the rest only if it reads it."
        problems += (f"{index.address}: {index.cut} {rest}" for index in memory if index.cut)
        problems += (*roster_cuts(workspace.skills.held), *workspace.skills.problems)
        problems += (*workspace.roles.problems, workspace.permissions.problem)
        changes = await _changes(workspace, stale, self.peek) if stale else []
        return Briefing(
            look.circumstances,
            sys.platform,
            workspace.resolver.families(),
            look.skills,
            look.roles,
            memory,
            instructions,
            problems,
            changes,
            workspace.skills.held,
        )

    def _look_around(self, workspace: Workspace) -> _Look:
        return _Look(
            workspace.instructions.files(),
            roster(workspace.skills.all()),
            list(workspace.roles.all()) if self.with_roles else [],
            indexed_roots(workspace.places),
            list(filter(has_changed, self.held)),
            notes_on_setups(workspace),
            _circumstances(workspace),
        )


async def _changes(workspace: Workspace, stale: list[FileView], peek: bool) -> list[Reminder]:
    await workspace.secrets.collect((), search=True)  # the change may have brought a new one
    return await asyncio.to_thread(list, FileViews(workspace, peek).changes(stale))


def _circumstances(workspace: Workspace) -> Circumstances:
    sandboxed, attended = workspace.launcher.sandboxed(), workspace.permissions.attended
    allow = workspace.permissions.files.allow
    rules = [] if attended else [rule.text for rule in allow.of("command", "escalate", "web")]
    escalation = sandboxed and (attended or bool(allow.of("escalate")))
    return Circumstances(sandboxed, attended, escalation, rules)


def notes_on_setups(workspace: Workspace) -> list[str]:
    """All that was found and is not used, as of the last scans. Blocking."""
    settings = workspace.setup_notes.on_settings if workspace.settings.import_settings else []
    return [*settings, *workspace.skills.notes, *workspace.roles.notes]
