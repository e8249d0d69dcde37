"""Starts a worker through a shell on the target, and first uploads whatever that lacks.

Once all is there, a start is one message and its answer. `setup.sh` is the other end.
"""

import os
import secrets
import select
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ....values.errors import MevedelError
from . import fingerprints

if TYPE_CHECKING:
    from .archives import WorkerArchive

_SCRIPT = Path(__file__).with_name("setup.sh").read_text()
_ANSWER = b"mevedel-setup:"
_STARTED = "started"
_MAX_BANNER_BYTES = 1 << 20
_CHUNK = 1 << 16
_TICK_SECONDS = 0.5
_STEP_SECONDS = 120  # for unpacking or checking a part, or for a stalled upload to go on


class SetUpError(MevedelError):
    """What keeps a worker from running there. The text follows `Cannot set up on HOST: `."""


class SetUpWatcher:
    """Hears how a start goes. This one tells nobody."""

    def waiting(self) -> None:
        """The other end has been silent for a moment."""

    def preparing(self, kind: str) -> None:
        """A part is about to be packed, or looked for."""

    def sending(self, kind: str, sent: int, size: int) -> None:
        """So many bytes of a part are on their way."""

    def finished(self) -> None:
        """The start is over, whether it has worked or not."""


class Installer:
    def __init__(self, reading: IO[bytes], writing: IO[bytes], watcher: SetUpWatcher) -> None:
        self._reading, self._writing, self._watcher = reading, writing, watcher

    def start(self, runtimes: Mapping[str, str], patience: float) -> None:
        """Blocking. When this returns, the pipes lead to a worker. `patience` is for the login."""
        named = {platform: Path(path).expanduser() for platform, path in runtimes.items()}
        key = fingerprints.key(*(each + fingerprints.of_file(named[each]) for each in named))
        self._write(f"{_SCRIPT}begin {key} {secrets.token_hex(8)}\n".encode())
        if (platform := self._answer(patience).lower()) != _STARTED:
            self._set_up(platform, named.get(platform))

    def _set_up(self, platform: str, named: Path | None) -> None:
        from . import archives

        here = os.uname()
        alike = platform == f"{here.sysname}-{here.machine}".lower()
        parts = self._upload("worker", archives.worker)
        if alike:
            parts += self._upload("libraries", archives.libraries)
        reason = self._call("try_own_python", f"python3.{sys.version_info.minor}", *parts)
        if reason == _STARTED:
            return
        runtime = []
        if named and not named.is_file():
            raise SetUpError(f"remote.runtimes.{platform} names {named}, which is not a file.")
        if named:
            runtime = self._upload("runtime", lambda: archives.WorkerArchive.read("runtime", named))
        elif alike:
            runtime = self._upload("runtime", archives.runtime)
        if runtime:
            if (reason := self._call("try_runtime", *parts, *runtime)) == _STARTED:
                return
            reason = f"{named or 'the Python of this machine'} does not serve there: {reason}"
        raise SetUpError(
            f"it is {platform}, and {reason}. Install this mevedel there, or set "
            f"remote.runtimes.{platform} in config.toml to a tar archive of a Python for "
            f"{platform} in which mevedel is installed."
        )

    def _upload(self, kind: str, make: "Callable[[], WorkerArchive | None]") -> list[str]:
        """See that a part is there, and give its folder, if there is such a part."""
        self._watcher.preparing(kind)
        if not (archive := make()):
            return []
        with archive.path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if self._call("receive", archive.folder, archive.sha256, str(size)) == "send":
                while (chunk := file.read(_CHUNK)) and self._write(chunk):
                    self._watcher.sending(kind, file.tell(), size)
                self._answer(_STEP_SECONDS)
        return [archive.folder]

    def _call(self, *words: str) -> str:
        self._write(f"{shlex.join(words)}\n".encode())
        return self._answer(_STEP_SECONDS)

    def _write(self, data: bytes) -> bool:
        """Write all of it. False if the other end has left, whose last answer then says why."""
        try:
            while data:
                if not select.select([], [self._writing], [], _STEP_SECONDS)[1]:
                    raise TimeoutError("The upload has stalled")
                data = data[os.write(self._writing.fileno(), data[: select.PIPE_BUF]) :]
        except BrokenPipeError:
            return False
        return True

    def _answer(self, patience: float) -> str:
        """Skip what the login prints. This reads byte by byte, as a worker's frames may follow."""
        line = bytearray()
        for _ in range(_MAX_BANNER_BYTES):
            if (byte := self._byte(patience)) != b"\n":
                line += byte
            elif line.startswith(_ANSWER):
                answer = line.removeprefix(_ANSWER).decode(errors="replace").strip()
                if answer.startswith("failed "):
                    raise SetUpError(answer.removeprefix("failed "))
                return answer
            else:
                line.clear()
        raise ConnectionError("What answers there is not a shell")

    def _byte(self, patience: float) -> bytes:
        while not select.select([self._reading], [], [], _TICK_SECONDS)[0]:
            self._watcher.waiting()
            if (patience := patience - _TICK_SECONDS) <= 0:
                raise TimeoutError("There was no answer")
        if not (byte := os.read(self._reading.fileno(), 1)):
            raise ConnectionError("The command ended before a shell there had answered.")
        return byte
