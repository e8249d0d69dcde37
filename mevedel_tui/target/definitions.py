"""Operations that read what a workspace defines: its settings, skills and roles.

Each answer is what was found, and a sentence on each file that could not be used.
"""

import asyncio

from ..definitions.roles import Role
from ..definitions.skills import Skill
from ..settings.loading import WorkspaceFiles, workspace_files
from ..values.text import counted
from .base import BlockingLookup, Lookup
from .workspace import Workspace


class ListSkills(BlockingLookup[tuple[tuple[Skill, ...], tuple[str, ...]]], frozen=True):
    def work(self, workspace: Workspace) -> tuple[tuple[Skill, ...], tuple[str, ...]]:
        return workspace.skills.all(), workspace.skills.problems


class ListRoles(BlockingLookup[tuple[tuple[Role, ...], tuple[str, ...]]], frozen=True):
    def work(self, workspace: Workspace) -> tuple[tuple[Role, ...], tuple[str, ...]]:
        return workspace.roles.all(), workspace.roles.problems


class DescribeSetup(Lookup[tuple[str, list[str]]], frozen=True):
    """Count the instructions, skills and roles in use, and list all that was found unused."""

    async def run(self, workspace: Workspace) -> tuple[str, list[str]]:
        from .briefing import notes_on_setups

        files = await asyncio.to_thread(workspace.instructions.files)
        skills = await asyncio.to_thread(workspace.skills.all)
        roles = await asyncio.to_thread(workspace.roles.all)
        reader = await workspace.instructions.read(files)
        counts = (
            counted(len(reader.texts), "instruction file"),
            counted(
                sum(rule.patterns != () for rule in workspace.instructions.rules),
                "further rule file",
            ),
            counted(len(skills), "skill or command", "skills and commands"),
            counted(len(roles), "agent role"),
        )
        notes = [*await asyncio.to_thread(notes_on_setups, workspace), *reader.notes]
        return ", ".join(counts), [*reader.problems, *notes]


class ReadSettings(BlockingLookup[WorkspaceFiles], frozen=True):
    """Only the workspace's own files. The user's settings, and trust, are the client's to add."""

    def work(self, workspace: Workspace) -> WorkspaceFiles:
        return workspace_files(workspace.places)
