"""Finds the host's Unix sockets on Linux, where a read-only mount does not stop `connect`."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from ...permissions.protected import enclosing

# Daemons listen here, some of them from outside our network namespace, where we cannot list them.
_SOCKET_FOLDERS = ("/run", "/var/run", "/tmp/.X11-unix", "/nix/var/nix/daemon-socket", "/mnt/wslg")
_SOCKET_VARIABLES = ("SSH_AUTH_SOCK", "DOCKER_HOST", "TMUX")


def reachable_sockets(shown: Callable[[str], bool]) -> set[str]:
    """The sockets, and folders of sockets, among the paths that a command is shown."""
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
