"""A remote workspace, behind a pipe with no delay and behind one with a round trip of 80 ms."""

import random
import shlex
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

from testkit.scripted_server import Reply
from testkit.scripting import call, patch

from ..peerbench import workloads
from . import inputs
from .driving import BACKSPACE, ENTER, TIMEOUT, Bench, Client
from .figures import Cost, Figure
from .inputs import END

Costs = Iterator[tuple[str, Cost]]
_REPEATS = 5


def remote(bench: Bench, rng: random.Random) -> Iterator[Figure]:
    large = workloads.big_repository(bench.scratch, bench.seed, 100_000)
    set_up_worker(bench)
    for delay in (0, 80):
        with bench.open(*link_flags(delay, bench.project), "--mode", "full-auto") as client:
            costs = [("a later start", client.start), *_turn(bench, client, rng, f"new{delay}")]
        with bench.open(*link_flags(delay, large)) as client:
            costs += _searching(client)
        yield from (
            Figure(what[0].upper() + what[1:], "remote", f"{delay} ms", c) for what, c in costs
        )


def set_up_worker(bench: Bench) -> None:
    """The first start uploads it, to a place that all the cases share."""
    bench.env["XDG_DATA_HOME"] = str(bench.scratch / "data")
    bench.cost("mevedel", "-p", *link_flags(0, bench.project), "/cost", shows="Session")


def link_flags(delay: int, root: Path) -> list[str]:
    link = [sys.executable, str(Path(__file__).with_name("slow_link.py")), str(delay)]
    return ["--via", shlex.join(link), "--remote", str(root)]


def _turn(bench: Bench, client: Client, rng: random.Random, folder: str) -> Costs:
    """From Enter, or the end of a reply, to the next request."""
    first, *names = inputs.modules(bench.project, rng, _REPEATS + 1)
    steps = {
        "a Read": [call("Read", file_path=name) for name in names],
        "an edit": [patch(f"*** Add File: {folder}/{n}.txt", "+new") for n in range(_REPEATS)],
        "a command": [call("Bash", command=f"echo {n}") for n in range(_REPEATS)],
    }
    bench.server.enqueue(*(step for each in steps.values() for step in each), Reply(END))
    time.sleep(1)  # as long as a first sentence takes, at the least
    client.write(f"see @{first} now")
    pressed = client.terminal.send(ENTER)
    client.terminal.wait_for(END, TIMEOUT)
    requests = bench.server.requests[-len(steps) * _REPEATS - 1 :]
    yield "Enter, with a mention", Cost(requests[0].arrived - pressed)
    gaps = [after.arrived - (before.finished or 0) for before, after in pairwise(requests)]
    for at, what in enumerate(steps):
        yield what, Cost(median(gaps[at * _REPEATS : (at + 1) * _REPEATS]))


def _searching(client: Client) -> Costs:
    (path, query), (other, again) = workloads.TARGETS["fuzzy"][:2]
    terminal = client.terminal
    typed = terminal.send(f"@{query}")
    terminal.wait_for(Path(path).name, TIMEOUT)
    whole = terminal.wait_for(lambda screen: "Still indexing" not in screen, TIMEOUT)
    yield "100,000 files are searchable", Cost(whole - typed)
    client.write(BACKSPACE * len(query))
    yield "completion among them", client.press(again, Path(other).name)
