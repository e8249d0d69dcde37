"""Runs the installed `mevedel` as a user would, and measures it from outside (Linux)."""

import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from testkit.scripted_server import MODEL, ScriptedServer
from testkit.terminal import Terminal

from ..peerbench import workloads
from .figures import Cost

PROGRAMS = Path(sys.executable).parent
FRONTS = {"full screen": (), "inline": ("--inline",)}
ENTER, ESCAPE, DOWN, PAGE_UP, BACKSPACE = "\r", "\x1b[27u", "\x1b[B", "\x1b[5~", "\x7f"
WINDOW = 4_000_000  # tokens; nothing is compacted, which is the slowest case
TIMEOUT = 60
KEY_INTERVAL = 0.02

Wanted = str | Callable[[str], object]


def control(letter: str) -> str:
    return chr(ord(letter) % 32)


class Finished(NamedTuple):
    status: int
    output: str
    cost: Cost


@dataclass
class Bench:
    """One case's own home folder, project and model server."""

    folder: Path
    scratch: Path  # for large inputs, which last from run to run
    seed: int
    server: ScriptedServer

    def __post_init__(self) -> None:
        self.home = self.folder / "home"
        self.home.mkdir()
        self.project = workloads.small_project(self.folder / "project", self.seed)
        self.env = {
            "PATH": os.pathsep.join([str(PROGRAMS), os.defpath]),
            "HOME": str(self.home),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "MEVEDEL_BASE_URL": self.server.base_url,
            "MEVEDEL_MODEL": MODEL,
            "MEVEDEL_API_KEY": "dummy",
            "MEVEDEL_CONTEXT": str(WINDOW),
        }

    @contextmanager
    def open(
        self,
        *arguments: str,
        cwd: Path | None = None,
        size: tuple[int, int] = (120, 40),
        under: Sequence[str] = (),
    ) -> Iterator["Client"]:
        argv = [*under, str(PROGRAMS / "mevedel"), *arguments]
        with Terminal(argv, cwd or self.project, self.env, *size) as terminal:
            yield Client(terminal)
        for drafts in self.home.glob("**/drafts"):  # or the next start would recover the draft
            shutil.rmtree(drafts)

    def run(self, *argv: str, cwd: Path | None = None, timeout: float = TIMEOUT) -> Finished:
        with tempfile.TemporaryFile() as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            began = time.monotonic()
            process = subprocess.Popen(argv, cwd=cwd or self.project, env=self.env, **streams)
            cost = _await_exit(process, began, timeout)
            output.seek(0)
            return Finished(process.returncode, output.read().decode(errors="replace"), cost)

    def cost(self, *argv: str, shows: str, cwd: Path | None = None) -> Cost:
        """Of a command that must do its job for the figure to count."""
        finished = self.run(*argv, cwd=cwd)
        if finished.status or shows not in finished.output:
            raise ChildProcessError(f"{argv[:3]} did not show {shows!r}: {finished.output[-500:]}")
        return finished.cost


class Client:
    """An interactive front, from the moment that it shows a typed key."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        # Each key is a letter of its own, so that its echo is known wherever it is drawn.
        self._letters = map(chr, range(0x4E00, 0x9FFF))
        while not terminal.raw and terminal.process.poll() is None:
            time.sleep(0.002)
        terminal.send(letter := next(self._letters))
        shown = terminal.wait_for(letter, TIMEOUT)
        self.start = Cost(shown - terminal.started, terminal.cpu_seconds(), self.memory())
        terminal.send(BACKSPACE)

    def memory(self) -> int:
        return _peak_memory(self.terminal.process.pid)

    def settle(self) -> None:
        """Wait until it is idle."""
        before, deadline = -1.0, time.monotonic() + TIMEOUT
        while (now := self.terminal.cpu_seconds()) - before > 0.005 and time.monotonic() < deadline:
            before = now
            time.sleep(0.12)
        self.terminal.text()

    def write(self, keys: str) -> None:
        self.terminal.send(keys, TIMEOUT)
        self.settle()

    def press(self, keys: str, wanted: Wanted | None = None) -> Cost:
        """Until the screen shows what is `wanted`, or else until it changes."""
        terminal = self.terminal
        before, cpu = terminal.text(), terminal.cpu_seconds()
        if isinstance(wanted, str) and wanted in before:
            raise ChildProcessError(f"{wanted!r} is shown before its key\n{before}")
        sent = terminal.send(keys, TIMEOUT)
        shown = terminal.wait_for(wanted or (lambda screen: screen != before), TIMEOUT)
        self.settle()
        return Cost(shown - sent, terminal.cpu_seconds() - cpu, self.memory())

    def repeat(self, keys: Sequence[str]) -> Cost:
        """The median and the slowest of keys that each change the screen."""
        times = []
        for key in keys:
            before = self.terminal.text()
            sent = self.terminal.send(key)
            times.append(self.terminal.wait_for(before.__ne__, TIMEOUT) - sent)
            time.sleep(0.06)
        return Cost(sorted(times)[len(times) // 2], None, self.memory(), max(times))

    def keys(self) -> Cost:
        cost = self.repeat([next(self._letters) for _ in range(20)])
        self.write(BACKSPACE * 20)
        return cost

    def typing_through(
        self, act: Callable[[], object], wanted: str = "", linger: float = 0.3
    ) -> Cost:
        """Type from `act` until a while after `wanted` shows. The CPU includes those keys."""
        terminal = self.terminal
        terminal.text()
        cpu, began = terminal.cpu_seconds(), time.monotonic()
        act()
        with _Typist(terminal, self._letters) as typist:
            shown = typist.wait_for(wanted)
            time.sleep(linger)
        cost = Cost(shown - began if wanted else None, terminal.cpu_seconds() - cpu, self.memory())
        worst = typist.worst_echo()
        self.write(BACKSPACE * typist.typed)
        return cost._replace(echo=worst)

    def send(self, prompt: str, wanted: str) -> Cost:
        self.write(prompt)
        return self.typing_through(lambda: self.terminal.send(ENTER), wanted)


class _Typist(threading.Thread):
    """A key's echo waits for whatever holds the event loop, so the slowest shows any stall."""

    def __init__(self, terminal: Terminal, letters: Iterator[str]) -> None:
        super().__init__(daemon=True)
        self.typed = 0
        self._terminal, self._letters = terminal, letters
        self._unseen: deque[tuple[str, float]] = deque()
        self._worst = 0.0
        self._done = threading.Event()

    def __enter__(self) -> "_Typist":
        self.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._done.set()
        self.join()

    def run(self) -> None:
        while not self._done.wait(KEY_INTERVAL):
            self._unseen.append((letter := next(self._letters), time.monotonic()))
            self._terminal.send(letter)
            self.typed += 1

    def wait_for(self, wanted: str) -> float:
        deadline = time.monotonic() + TIMEOUT
        while True:
            stamp = self._terminal.wait_for(
                lambda screen: wanted in screen or self._echoed(screen), deadline - time.monotonic()
            )
            while self._echoed(self._terminal.frame):
                self._worst = max(self._worst, stamp - self._unseen.popleft()[1])
            if wanted in self._terminal.frame:
                return stamp

    def worst_echo(self) -> float:
        if self._unseen:
            self.wait_for(self._unseen[-1][0])
        return self._worst

    def _echoed(self, screen: str) -> bool:
        return bool(self._unseen) and self._unseen[0][0] in screen


def _await_exit(process: subprocess.Popen[bytes], began: float, timeout: float) -> Cost:
    """Memory is sampled, since the kernel's own figure starts from this process's."""
    memory = 0
    with open(os.pidfd_open(process.pid)) as exited:
        while not select.select([exited], [], [], 0.005)[0]:
            memory = _peak_memory(process.pid) or memory
            if time.monotonic() > began + timeout:
                process.kill()
    wall = time.monotonic() - began
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(wall, usage.ru_utime + usage.ru_stime, memory)


def _peak_memory(pid: int) -> int:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024
    return 0
