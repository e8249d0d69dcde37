"""Starting a worker at a destination. All else knows only the pipes that this gives."""

import shlex
import subprocess
import sys
import tempfile
from typing import IO

from .destination import RemoteDestination

_WORKER = [sys.executable, "-X", "utf8", "-P", "-m", f"{__package__}.worker"]
_ENDING_SECONDS = 5


class WorkerProcess:
    """The local process whose stdin and stdout lead to a worker. Neither is buffered."""

    def __init__(self, command: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `end` closes it
        self._process = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )
        assert self._process.stdin and self._process.stdout
        self.stdin: IO[bytes] = self._process.stdin
        self.stdout: IO[bytes] = self._process.stdout

    def end(self) -> str:
        """Blocking. End the process if it still runs, and give its last words on stderr."""
        self._process.terminate()
        try:
            self._process.wait(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        with self._errors as errors:
            errors.seek(0)
            return errors.read()[-2000:].decode(errors="replace").strip()


def start_worker(destination: RemoteDestination, may_prompt: bool) -> WorkerProcess:
    """Blocking. `may_prompt` is false once a screen has the terminal, as when reconnecting."""
    match destination.kind:
        case "via":
            return WorkerProcess([*shlex.split(destination.name), *_WORKER])
        case "ssh":
            quiet = [] if may_prompt else ["-o", "BatchMode=yes"]
            return WorkerProcess(["ssh", "-T", *quiet, destination.name, shlex.join(_WORKER)])
    return WorkerProcess([destination.kind, "exec", "-i", destination.name, *_WORKER])
