"""Starting a worker at a destination. All else knows only the pipes that this gives.

The command that is run there is the one word `sh`, and all else goes over its stdin. So nothing
needs quoting for a login shell, or for a prefix that joins its arguments.
"""

import math
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from ...host.places import user_config_folder
from ...settings.loading import user_settings
from ...values.errors import MevedelError
from ...values.text import printable
from .bootstrap.installer import Installer, SetUpError, SetUpWatcher
from .destination import RemoteDestination
from .environment import prefix_environment

_ENDING_SECONDS = 5
_LOGIN_SECONDS = 20  # when nobody can be asked anything
_BAR_CELLS = 24


class WorkerProcess:
    """The local process whose stdin and stdout lead to a worker. Neither is buffered."""

    def __init__(self, command: list[str], environment: dict[str, str], may_prompt: bool) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `end` closes it
        self._heard = 0
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment,
            start_new_session=not may_prompt,  # with no terminal, not even a jump host can ask
            preexec_fn=_ignore_interrupts if may_prompt else None,
        )
        assert self._process.stdin and self._process.stdout
        self.stdin: IO[bytes] = self._process.stdin
        self.stdout: IO[bytes] = self._process.stdout

    def news(self) -> str:
        """What it has written to stderr since this was last asked."""
        written = os.pread(self._errors.fileno(), 2000, self._heard)
        self._heard += len(written)
        return written.decode(errors="replace")

    def end(self, patience: float = 0) -> str:
        """Blocking. End the process if it still runs by then, and give its last words on stderr."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._process.terminate()
        try:
            self._process.wait(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        with self._errors as errors:
            errors.seek(self._heard)
            return errors.read()[-2000:].decode(errors="replace").strip()


_dialled: dict[RemoteDestination, WorkerProcess] = {}


@contextmanager
def dialling(destination: RemoteDestination) -> Iterator[None]:
    """Begin the login for the first `start_worker`, so that the rest of us loads meanwhile."""
    _dialled[destination] = _dial(destination, may_prompt=True)
    try:
        yield
    finally:
        if unused := _dialled.pop(destination, None):
            _give_up(unused)


def start_worker(destination: RemoteDestination, may_prompt: bool) -> WorkerProcess:
    """Blocking. `may_prompt` is false once a screen has the terminal, as when reconnecting."""
    runtimes = user_settings(user_config_folder()).remote.runtimes
    process = _dialled.pop(destination, None) or _dial(destination, may_prompt)
    machine = "the target of --via" if destination.kind == "via" else destination.machine
    watcher = _Progress(process) if may_prompt and sys.stderr.isatty() else SetUpWatcher()
    installer = Installer(process.stdout, process.stdin, watcher)
    try:
        installer.start(runtimes, math.inf if may_prompt else _LOGIN_SECONDS)
    except SetUpError as error:
        said = _give_up(process)
        raise MevedelError(f"Cannot set up on {machine}: {error}\n{said}".strip()) from error
    except OSError as error:
        raise MevedelError(f"Cannot reach {machine}: {_give_up(process) or error}") from error
    except BaseException:
        _give_up(process)
        raise
    finally:
        watcher.finished()
    return process


def _dial(destination: RemoteDestination, may_prompt: bool) -> WorkerProcess:
    command = [*destination.prefix(may_prompt), "sh"]
    environment = prefix_environment(destination, user_settings(user_config_folder()), os.environ)
    try:
        return WorkerProcess(command, environment, may_prompt)
    except OSError as error:
        raise MevedelError(f"Cannot run {command[0]} here: {error.strerror}.") from error


def _give_up(process: WorkerProcess) -> str:
    """Give the shell a moment to clear up, and its last words a moment to arrive."""
    with process.stdout:
        process.stdin.close()
        return process.end(patience=1)


def _ignore_interrupts() -> None:
    """Ignore Ctrl+C in the child. It shares our terminal, where that key only stops a turn."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class _Progress(SetUpWatcher):
    """One line on the terminal, which is gone once the worker starts."""

    def __init__(self, process: WorkerProcess) -> None:
        self._process = process
        self._shown = ""

    def waiting(self) -> None:
        """Show what the login has printed, such as a request to touch a key."""
        if news := self._process.news():
            self._show("")
            print(*map(printable, news.splitlines()), sep="\n", file=sys.stderr)

    def preparing(self, kind: str) -> None:
        self._show(f"Setting up, once: preparing the {kind}")

    def sending(self, kind: str, sent: int, size: int) -> None:
        bar = ("█" * (_BAR_CELLS * sent // size)).ljust(_BAR_CELLS, "░")
        self._show(f"Setting up, once: {kind:<9} {bar} {sent / 1e6:.1f} of {size / 1e6:.1f} MB")

    def finished(self) -> None:
        self._show("")

    def _show(self, line: str) -> None:
        if line != self._shown:
            self._shown = line
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
