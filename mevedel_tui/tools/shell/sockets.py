"""Covers the host's Unix sockets on Linux, where a read-only mount does not stop `connect`."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from ...permissions.protected import is_within

# Daemons listen here, some of them from outside our network namespace, where we cannot list them.
_SOCKET_FOLDERS = ("/run", "/var/run", "/tmp/.X11-unix", "/nix/var/nix/daemon-socket", "/mnt/wslg")
_PROGRAM_FOLDERS = ("/run/current-system", "/run/wrappers", "/run/opengl-driver")  # NixOS
_SOCKET_VARIABLES = ("SSH_AUTH_SOCK", "DOCKER_HOST", "TMUX")


def socket_covers(needed: list[str], blank: str) -> Iterator[tuple[str, list[str]]]:
    """Each path to cover, with its bubblewrap options. `needed` is mounted in any case."""
    named = [os.environ.get(name, "").removeprefix("unix://") for name in _SOCKET_VARIABLES]
    tmux = f"{os.environ.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}"
    folders = {os.path.realpath(each) for each in (*_SOCKET_FOLDERS, tmux) if os.path.isdir(each)}
    yield from ((folder, ["--tmpfs", folder]) for folder in folders)
    yield from (
        (each, ["--ro-bind", each, each]) for each in _PROGRAM_FOLDERS if os.path.isdir(each)
    )
    for path in {os.path.realpath(each.partition(",")[0]) for each in named + _listening() if each}:
        covered = any(is_within(path, folder) for folder in (*folders, "/dev"))
        if _is_socket(path) and (not covered or _reopened(path, folders, needed)):
            yield path, ["--ro-bind", blank, path]


def _reopened(path: str, folders: set[str], needed: list[str]) -> bool:
    """Whether a workspace inside a covered folder, as on /run/media, shows this path again."""
    return any(
        is_within(path, each) and any(is_within(each, f) for f in folders) for each in needed
    )


def _listening() -> list[str]:
    lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")
    return [line[line.index(" /") + 1 :] for line in lines if " /" in line]


def _is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False
