"""Confinement on Linux. Everything here blocks.

A command starts from an empty root, into which only what it may see is mounted. A client's
confined commands share one private network, which has only a loopback device. So a test reaches
the dev server of a background job, and all else goes by our proxy, which listens in there.
"""

import os
import stat
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...host.places import Places
from ...host.process import ShellError
from ...permissions.protected import enclosing, is_within
from ..network.gate import Visit
from ..network.proxy import CommandProxy
from .confinement import Confinement, by_depth
from .git_transaction import GitTransaction
from .private_network import PrivateNetwork
from .sandbox_notes import changes_note, placeholders_note
from .stand_ins import MARKER, StandIns

MAX_MOUNTS = 1_500

_ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL".split()
_PRIVATE = {"/dev": ["--dev", "/dev"], "/proc": ["--proc", "/proc"]}
_TRIAL = [*_ISOLATION, "--ro-bind", "/", "/", *_PRIVATE["/dev"], *_PRIVATE["/proc"], "true"]

Mounts = dict[str, list[str]]  # each path, with the options that put something there
# Daemons listen here, some of them from outside our network namespace, where we cannot list them.
_SOCKET_FOLDERS = ("/run", "/var/run", "/tmp/.X11-unix", "/nix/var/nix/daemon-socket", "/mnt/wslg")
_SOCKET_VARIABLES = ("SSH_AUTH_SOCK", "DOCKER_HOST", "TMUX")


class Bubblewrap:
    def __init__(self, program: str, places: Places) -> None:
        self._program = program
        self._places = places
        self._stand_ins = StandIns(places.state / "sandbox")
        self._network: PrivateNetwork | None = None
        self._tried_network = False
        self._lock = threading.Lock()

    @property
    def shares_network(self) -> bool:
        return self._network is not None

    def probe(self) -> list[str]:
        return [self._program, "--unshare-net", *_TRIAL]

    def proxy(self, visit: Visit) -> CommandProxy | None:
        """A command's proxy. None if there is no shared network in which it could listen."""
        with self._lock:
            network = self._shared_network()
        return CommandProxy(visit, network.make_socket, network.ports) if network else None

    def prefix(
        self,
        confinement: Confinement,
        proxy: CommandProxy | None = None,
        git: Sequence[GitTransaction] = (),
    ) -> list[str]:
        """The arguments that go before a command."""
        with self._lock:
            mounts = self._mounts(confinement, git)
            entry = self._entry()
            self._observe(confinement)
        options = [option for path in by_depth(mounts) for option in mounts[path]]
        cwd = confinement.cwd
        return [*entry, *_ISOLATION, *options, *_sealing(mounts), "--chdir", cwd, "--"]

    def close(self) -> None:
        if self._network:
            self._network.close()

    def _shared_network(self) -> PrivateNetwork | None:
        if not self._tried_network or (self._network and not self._network.alive):
            self.close()
            self._tried_network = True
            self._network = PrivateNetwork.open(self._program, _TRIAL)
        return self._network

    def _entry(self) -> list[str]:
        if network := self._shared_network():
            return [*network.entry, self._program]
        return [self._program, "--unshare-net"]

    def _mounts(self, confinement: Confinement, git: Sequence[GitTransaction]) -> Mounts:
        # A mount point cannot be renamed, which is what pins it.
        mounts = {path: ["--bind-try", path, path] for path in confinement.pinned}
        mounts |= {path: self._mount(path, confinement) for path in confinement.layers}
        mounts |= {path: ["--symlink", text, path] for path, text in confinement.links.items()}
        for each in sorted(git, key=lambda each: each.real):  # a submodule's lies in its parent's
            shown = (at for at, real in each.mounts.items() if confinement.exposure(real) == "read")
            mounts |= {at: ["--ro-bind", each.mounts[at], at] for at in shown}
            mounts[str(each.real)] = ["--bind", str(each.copy), str(each.real)]
        mounts |= self._trusting_index(confinement, git) | self._socket_covers(confinement)
        mounts = {path: how for path, how in mounts.items() if not enclosing(path, _PRIVATE)}
        mounts = {"/": ["--tmpfs", "/"]} | _spare_temporary(mounts, confinement) | _PRIVATE
        if len(mounts) > MAX_MOUNTS:
            raise ShellError(
                f"The sandbox would have to protect more than {MAX_MOUNTS:,} paths one by one. "
                "Ask the user for Read rules that name whole folders."
            )
        return mounts

    def _observe(self, confinement: Confinement) -> None:
        """Watch for hidden files that are replaced, and for placeholders that are read."""
        ours = [
            path for path in confinement.paths("hidden") if confinement.files.in_workspace(path)
        ]
        confinement.alarms.append(self._stand_ins.replacements_from_now(ours))
        reads = self._stand_ins.reads_from_now()
        confinement.observers.append(lambda _: placeholders_note(confinement, reads()))

    def _mount(self, path: str, confinement: Confinement) -> list[str]:
        match confinement.layers[path]:
            case "read":
                return ["--ro-bind-try", path, path]
            case "write":
                return ["--bind-try", path, path]
            case "temporary":
                return ["--bind", confinement.files.scratch.make(path), path]
            case "hidden" if not _has_layers(path, confinement):
                return ["--ro-bind", self._stand_ins.cover(path), path]
        return ["--tmpfs", path] if os.path.isdir(path) else self._unopenable(path)

    def _unopenable(self, path: str) -> list[str]:
        return ["--ro-bind", self._stand_ins.blank(), path]

    def _socket_covers(self, confinement: Confinement) -> Mounts:
        found = _reachable_sockets(lambda path: confinement.exposure(path) in ("read", "write"))
        return {p: ["--tmpfs", p] if os.path.isdir(p) else self._unopenable(p) for p in found}

    def _trusting_index(self, confinement: Confinement, git: Sequence[GitTransaction]) -> Mounts:
        """Show git an index in which hidden files count as unchanged, so `git diff` works."""
        copies, changed = self._stand_ins.index(self._places.root, confinement.paths("hidden"))
        confinement.observers.append(lambda command: changes_note(command, changed))
        for each in git:
            for real in [real for real in copies if each.holds(real)]:
                each.use_index(Path(real), Path(copies.pop(real)))
        shown = (real for real in copies if confinement.exposure(real) == "read")
        return {real: ["--ro-bind", copies[real], real] for real in shown}


def _has_layers(path: str, confinement: Confinement) -> bool:
    return os.path.isdir(path) and any(is_within(p, path) and p != path for p in confinement.layers)


def _spare_temporary(mounts: Mounts, confinement: Confinement) -> Mounts:
    """Keep the way to a workspace in /tmp out of the session's own /tmp, and so unwritable."""
    spared, temporary = dict(mounts), confinement.paths("temporary")
    for path, how in mounts.items():
        if (folder := enclosing(path, mounts)) not in temporary:
            continue
        name, _, deeper = path.removeprefix(f"{folder}/").partition("/")
        if deeper:
            spared[f"{folder}/{name}"] = ["--tmpfs", f"{folder}/{name}"]
        elif how[0] == "--symlink":  # the folder lasts, and bubblewrap would not make it twice
            with suppress(FileExistsError):
                os.symlink(spared.pop(path)[1], f"{confinement.files.scratch.make(folder)}/{name}")
    return spared


def _sealing(mounts: Mounts) -> Iterator[str]:
    """Mark the folders that hold only the way to something, and then make them read-only."""
    empty = {path for path, how in mounts.items() if how[0] == "--tmpfs"}
    partial = set(empty)
    for path in mounts:
        if enclosing(path, mounts) in empty:
            while (path := os.path.dirname(path)) not in partial:
                partial.add(path)
    for folder in sorted(partial):
        yield from (
            "--symlink",
            "only a part of this folder is shown",
            os.path.join(folder, MARKER),
        )
    for folder in sorted(empty):
        yield from ("--remount-ro", folder)


def _reachable_sockets(shown: Callable[[str], bool]) -> set[str]:
    """The sockets, and their folders, that a command is shown. Read-only allows `connect`."""
    named = [os.environ.get(name, "").removeprefix("unix://") for name in _SOCKET_VARIABLES]
    tmux = f"{os.environ.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}"
    real = {os.path.realpath(each) for each in (*_SOCKET_FOLDERS, tmux) if os.path.isdir(each)}
    folders = set(filter(shown, real))
    paths = {os.path.realpath(each.partition(",")[0]) for each in {*named, *_listening()} if each}
    return folders | {p for p in paths if shown(p) and _is_socket(p) and not enclosing(p, folders)}


def _listening() -> list[str]:
    lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")
    return [line[line.index(" /") + 1 :] for line in lines if " /" in line]


def _is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False
