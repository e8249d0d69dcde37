"""Operations for `mevedel doctor`, on the programs that the workspace's machine must have."""

import platform
import subprocess
import sys
import tempfile

from ..host.process import bash
from ..host.store import make_private
from ..resolver.ripgrep import ripgrep
from ..values.errors import MevedelError
from .base import Blocking, BlockingLookup
from .workspace import Workspace


class DescribeWorker(BlockingLookup[str], frozen=True):
    """The machine, and the Python that runs there."""

    def work(self, workspace: Workspace) -> str:
        machine = f"{platform.system()}-{platform.machine()}".lower()
        return f"{machine}, with Python {platform.python_version()} at {sys.executable}"


class CheckSessionStore(Blocking[str], frozen=True):
    """Where sessions are stored. It fails if nothing can be written there."""

    def work(self, workspace: Workspace) -> str:
        folder = workspace.places.user_state
        try:
            make_private(folder)
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(b"\n")
        except OSError as error:
            raise MevedelError(
                f"They cannot be stored in {folder}: {error.strerror}. "
                "Mend that, or set XDG_STATE_HOME to another folder."
            ) from error
        return str(folder)


class FindBash(BlockingLookup[str], frozen=True):
    def work(self, workspace: Workspace) -> str:
        return bash()


class DescribeRipgrep(BlockingLookup[str], frozen=True):
    """The version and the path of ripgrep."""

    def work(self, workspace: Workspace) -> str:
        version = subprocess.run([ripgrep(), "--version"], capture_output=True, text=True).stdout
        if not version:
            raise MevedelError(f"{ripgrep()} does not run. Install ripgrep again.")
        return f"{version.splitlines()[0]}, at {ripgrep()}"
