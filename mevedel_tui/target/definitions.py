"""Operations that read what a workspace defines: its settings, skills and roles.

Each answer is what was found, and a sentence on each file that could not be used.
"""

from ..definitions.roles import Role
from ..definitions.skills import Skill
from ..settings.loading import WorkspaceFiles, workspace_files
from .base import Blocking
from .workspace import Workspace


class ListSkills(Blocking[tuple[tuple[Skill, ...], tuple[str, ...]]], frozen=True):
    def work(self, workspace: Workspace) -> tuple[tuple[Skill, ...], tuple[str, ...]]:
        return workspace.skills.all(), workspace.skills.problems


class ListRoles(Blocking[tuple[tuple[Role, ...], tuple[str, ...]]], frozen=True):
    def work(self, workspace: Workspace) -> tuple[tuple[Role, ...], tuple[str, ...]]:
        return workspace.roles.all(), workspace.roles.problems


class ReadSettings(Blocking[WorkspaceFiles], frozen=True):
    """Only the workspace's own files. The user's settings, and trust, are the client's to add."""

    def work(self, workspace: Workspace) -> WorkspaceFiles:
        return workspace_files(workspace.places)
