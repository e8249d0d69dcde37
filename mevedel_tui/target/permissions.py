"""Operations on what the model may do in a workspace: its mode, its rules and its grants."""

from pathlib import Path

from ..values.access import Mode
from ..values.approvals import Answer
from .base import Blocking, BlockingLookup, Posted
from .workspace import Workspace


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


class DescribePermissions(BlockingLookup[str], frozen=True):
    """The mode, rules and grants, as Markdown."""

    def work(self, workspace: Workspace) -> str:
        return workspace.permissions.describe()


class ListRememberedRules(BlockingLookup[list[str]], frozen=True):
    def work(self, workspace: Workspace) -> list[str]:
        return list(workspace.permissions.remembered())


class ForgetRule(Blocking[None], frozen=True):
    rule: str

    def work(self, workspace: Workspace) -> None:
        workspace.permissions.forget(self.rule)
