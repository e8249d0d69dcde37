"""Operations for `mevedel doctor`, on the programs that the workspace's machine must have."""

import subprocess

from ..resolver.ripgrep import ripgrep
from ..values.errors import MevedelError
from .base import Blocking
from .workspace import Workspace


class DescribeRipgrep(Blocking[str], frozen=True):
    """Its version and its path."""

    def work(self, workspace: Workspace) -> str:
        version = subprocess.run([ripgrep(), "--version"], capture_output=True, text=True).stdout
        if not version:
            raise MevedelError(f"{ripgrep()} does not run. Install ripgrep again.")
        return f"{version.splitlines()[0]}, at {ripgrep()}"


class ExplainUnconfined(Blocking[str | None], frozen=True):
    """Why commands are not confined, if they are not."""

    def work(self, workspace: Workspace) -> str | None:
        return workspace.shell.unconfined_reason()
