"""Confinement on Linux. Everything here blocks.

A client's confined commands share one private network, which has only a loopback device. So a
test reaches the dev server of a background job, and neither reaches the host.
"""

import os
import shutil
import threading

from ...permissions.git import run_git, tracked
from ...permissions.protected import enclosing
from ...workspace.places import Places
from ...workspace.store import make_private, write_atomically
from .confinement import Confinement, is_loaded_unasked
from .network import Network
from .process import ShellError
from .sockets import socket_covers

MAX_MOUNTS = 1_500

_ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL".split()
_BASE = "--ro-bind / /".split()
_PRIVATE = {"/dev": ["--dev", "/dev"], "/proc": ["--proc", "/proc"]}
_TRIAL = [*_ISOLATION, *_BASE, *_PRIVATE["/dev"], *_PRIVATE["/proc"], "true"]
_READ_ONLY = "--ro-bind-try"

Mount = tuple[str, list[str]]  # a path, and the options that mount something on it


class Bubblewrap:
    def __init__(self, program: str, places: Places) -> None:
        self._program = program
        self._places = places
        self._folder = places.state / "sandbox"
        self._network: Network | None = None
        self._tried_network = False
        self._lock = threading.Lock()

    @property
    def shares_network(self) -> bool:
        return self._network is not None

    def probe(self) -> list[str]:
        return [self._program, "--unshare-net", *_TRIAL]

    def prefix(self, confinement: Confinement) -> list[str]:
        """The arguments that go before a command."""
        with self._lock:
            mounts = self._mounts(confinement)
            entry = self._entry()
        options = [option for _, each in mounts for option in each]
        # An empty folder is sealed last, after anything that is mounted inside it.
        sealed = [
            each for path, how in mounts if "--tmpfs" in how for each in ("--remount-ro", path)
        ]
        return [*entry, *_ISOLATION, *_BASE, *options, *sealed, "--chdir", confinement.cwd, "--"]

    def close(self) -> None:
        if self._network:
            self._network.close()

    def _entry(self) -> list[str]:
        if not self._tried_network or (self._network and not self._network.alive):
            self._tried_network = True
            self._network = Network.open(self._program, _TRIAL)
        if self._network:
            return [*self._network.entry, self._program]
        return [self._program, "--unshare-net"]

    def _mounts(self, plan: Confinement) -> list[Mount]:
        hidden = _outermost(plan)
        mounts = dict(socket_covers(plan.writable + plan.read_only, self._blank()))
        mounts |= {path: [how, path, path] for path, how in _visible(plan, hidden).items()}
        mounts |= {path: self._cover(path) for path in hidden}
        mounts |= self._quiet_index(hidden) | _PRIVATE
        if len(mounts) > MAX_MOUNTS:
            raise ShellError(
                f"The sandbox would have to protect more than {MAX_MOUNTS:,} paths one by one. "
                "Ask the user for Read rules that name whole folders, or set `escalate`."
            )
        return sorted(mounts.items(), key=lambda mount: mount[0].rstrip("/").count("/"))

    def _cover(self, path: str) -> list[str]:
        """What programs open unasked looks empty, or they would fail. The rest is refused."""
        if os.path.isdir(path):
            return ["--tmpfs", path]
        return ["--ro-bind", self._notice() if is_loaded_unasked(path) else self._blank(), path]

    def _blank(self) -> str:
        return self._stand_in("blank", b"", 0)

    def _notice(self) -> str:
        return self._stand_in("notice", b"# The sandbox hides this file's contents.\n", 0o400)

    def _stand_in(self, name: str, content: bytes, mode: int) -> str:
        path = self._folder / name
        if not path.exists():
            make_private(self._folder)
            write_atomically(path, content, mode)
        return str(path)

    def _quiet_index(self, hidden: set[str]) -> dict[str, list[str]]:
        """A copy of git's index that trusts the hidden files, or `git diff` would die on them."""
        root = self._places.root
        if not (names := tracked(root, hidden)):
            return {}
        index = root / run_git(root, ["rev-parse", "--git-path", "index"]).strip()
        staged = self._folder / f"index.{os.getpid()}"
        make_private(self._folder)
        shutil.copy2(index, staged)
        arguments = ["update-index", "--assume-unchanged", "-z", "--stdin"]
        run_git(root, arguments, "\0".join(names), {**os.environ, "GIT_INDEX_FILE": str(staged)})
        copy, real = staged.replace(self._folder / "index"), os.path.realpath(index)
        return {real: ["--ro-bind", str(copy), real]}


def _outermost(plan: Confinement) -> set[str]:
    """The hidden paths, without those that a hidden folder already covers."""
    covers = {*plan.hidden, *plan.opened}
    return {path for path in plan.hidden if enclosing(path, covers) in ("", *plan.opened)}


def _visible(plan: Confinement, hidden: set[str]) -> dict[str, str]:
    """The option that binds each path. A mount point cannot be renamed, which is what pins it."""
    binds = dict.fromkeys(plan.writable, "--bind-try") | dict.fromkeys(plan.read_only, _READ_ONLY)
    pins = {path: binds.get(enclosing(path, binds), _READ_ONLY) for path in plan.pinned}
    shown = {path: how for path, how in (pins | binds).items() if not enclosing(path, hidden)}
    return shown | dict.fromkeys(plan.opened, _READ_ONLY)
