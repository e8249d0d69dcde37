"""One way to use every front, so that a scenario is written once and timed in each.

A step that is given no name only prepares the next. Keys count only where there is a screen.
"""

import json
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from threading import Timer

from testkit.scripted_server import Reply

from .driving import ENTER, FRONTS, PROGRAMS, TIMEOUT, Bench, Wanted
from .figures import Cost
from .remote import link_flags, set_up_worker


class Front(ExitStack):
    """`-p`, with one run of the program for each message."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench, self.costs = bench, dict[str, Cost]()

    def start(self, what: str = "", *flags: str, session: str = "") -> None:
        self._flags, self._resume = flags, ("--resume", session) if session else ()

    def say(self, what: str, prompt: str, *replies: Reply, sends: str = "", text: str = "") -> None:
        """A turn that ends with `text`. It counts only if its last request holds `sends`."""
        server = self.bench.server
        server.enqueue(*replies, Reply(f"{text}\n\n{(end := f'END{len(server.requests)}.')}"))
        self.command(what, prompt, end)
        if sends.encode() not in (body := server.requests[-1].body):
            raise ChildProcessError(f"{what} did not send {sends!r}: {body[-600:]!r}")

    def command(self, what: str, line: str, shows: str) -> None:
        arguments = *self._flags, *self._resume, line
        self.costs[what] = self.bench.cost("mevedel", "-p", *arguments, shows=shows)
        self._resume = ("--continue",)

    def view(self, what: str, line: str, shows: str, text: str = "") -> None:
        """A command that opens a view on a screen, and elsewhere answers with `text`."""
        self.command(what, line, text or shows)

    def press(self, what: str, keys: str, shows: Wanted | None = None) -> None:
        pass

    def repeat(self, what: str, keys: Sequence[str]) -> None:
        pass


class Screen(Front):
    def __init__(self, bench: Bench, *flags: str) -> None:
        super().__init__(bench)
        self._screen = flags

    def start(self, what: str = "", *flags: str, session: str = "") -> None:
        resume = ("--resume", session) if session else ()
        self.client = client = self.enter_context(self.bench.open(*self._screen, *flags, *resume))
        ready = client.terminal.wait_for("scripted", TIMEOUT)  # the status line
        client.settle()
        self.costs[what] = client.start._replace(wall=ready - client.terminal.started)

    def command(self, what: str, line: str, shows: str) -> None:
        self.costs[what] = self.client.send(f"{line} ", shows)  # the space closes any menu

    def view(self, what: str, line: str, shows: str, text: str = "") -> None:
        self.client.write(line)
        self.press(what, ENTER, shows)

    def press(self, what: str, keys: str, shows: Wanted | None = None) -> None:
        if what or shows:
            self.costs[what] = self.client.press(keys, shows)
        else:
            self.client.write(keys)

    def repeat(self, what: str, keys: Sequence[str]) -> None:
        self.costs[what] = self.client.repeat(keys)


class Editor(Front):
    """`mevedel acp`, from a request to its response."""

    def start(self, what: str = "", *flags: str, session: str = "") -> None:
        began, bench = time.monotonic(), self.bench
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        argv = [PROGRAMS / "mevedel", "acp", *flags]
        self._agent = self.enter_context(subprocess.Popen(argv, env=bench.env, **pipes))
        self.callback(self._agent.terminate)
        self._ask("initialize", protocolVersion=1)
        place = {"cwd": str(bench.project), "mcpServers": []}
        if session:
            self._ask("session/load", sessionId=session, **place)
        self._id = (
            session or json.loads(self._ask("session/new", **place)[-1])["result"]["sessionId"]
        )
        self.costs[what] = Cost(time.monotonic() - began)

    def command(self, what: str, line: str, shows: str) -> None:
        began = time.monotonic()
        lines = self._ask(
            "session/prompt", sessionId=self._id, prompt=[{"type": "text", "text": line}]
        )
        self.costs[what] = Cost(time.monotonic() - began)
        updates = (json.loads(each).get("params", {}).get("update", {}) for each in lines)
        chunks = (each["content"] for each in updates if "chunk" in each.get("sessionUpdate", ""))
        if shows not in "".join(each["text"] for each in chunks):
            raise ChildProcessError(f"{line[:40]} did not show {shows!r}: {lines[-2:]}")

    def _ask(self, method: str, **params: object) -> list[bytes]:
        """All that the agent writes, up to its response."""
        request = {"jsonrpc": "2.0", "id": "asked", "method": method, "params": params}
        self._agent.stdin.write(f"{json.dumps(request)}\n".encode())
        self._agent.stdin.flush()
        (watchdog := Timer(TIMEOUT, self._agent.kill)).start()
        lines = []
        for line in self._agent.stdout:
            lines.append(line)
            if b'"asked"' in line[:40]:
                watchdog.cancel()
                return lines
        raise EOFError(f"no response to {method}")


def front(name: str, bench: Bench) -> Front:
    """The remote one is the full screen, with a round trip of 80 ms to its workspace."""
    if name == "remote":
        set_up_worker(bench)
    screens = FRONTS | {"remote": link_flags(80, bench.project)}
    others = {"headless": Front, "ACP": Editor}
    return Screen(bench, *screens[name]) if name in screens else others[name](bench)
