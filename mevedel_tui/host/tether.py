"""Ties a child's process group to the client, however the client ends, `kill -9` included.

A watcher in the group waits on a pipe that only the client can write to. When the pipe closes, the
watcher ends the group.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_WATCHED = (
    "( (trap '' TERM INT HUP; read -r -u {fd}; kill -KILL 0) </dev/null >/dev/null 2>&1 & );"
    ' exec "$@" {fd}<&-'
)


def bash() -> str:
    return shutil.which("bash") or "/bin/bash"


@contextmanager
def tethered(arguments: Sequence[str]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """The arguments and `Popen` options to start it with. The group ends with the block."""
    watched, held = os.pipe()
    try:
        wrapped = [bash(), "-p", "-c", _WATCHED.format(fd=watched), "bash", *arguments]
        yield wrapped, {"pass_fds": [watched], "start_new_session": True}
    finally:
        os.close(held)
        os.close(watched)
