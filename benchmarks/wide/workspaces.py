"""Cases in which the workspace is large: many files, a home folder, one huge file."""

import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from testkit.scripted_server import Reply, ToolCall

from ..peerbench import workloads
from . import inputs
from .driving import BACKSPACE, DOWN, ENTER, ESCAPE, FRONTS, Bench, Client, control
from .figures import Cost, Figure
from .inputs import END, NEEDLE

Figures = Iterator[Figure]
Costs = Iterator[tuple[str, Cost]]

_PATTERNS = {"literal": NEEDLE, "regex": r"xylo\w+_ne.dle"}


def repository(bench: Bench, rng: random.Random) -> Figures:
    for files, front in product((10_000, 500_000), FRONTS):
        flags = FRONTS[front]
        root = workloads.big_repository(bench.scratch, bench.seed, files)
        with bench.open(*flags, cwd=root) as client:
            costs = [*_starting(client), *_completing(client)]
            costs += () if flags else _browsing(client)
            costs += _relisting(client, root)
        size = f"{files // 1000}k"
        yield from (Figure(f"Files: {what}", front, size, cost) for what, cost in costs)


def home(bench: Bench, rng: random.Random) -> Figures:
    """A home folder that holds every large input so far."""
    workloads.big_repository(bench.scratch, bench.seed, 500_000)
    bench.env |= {"HOME": str(bench.scratch), "XDG_STATE_HOME": str(bench.home)}
    with bench.open(cwd=bench.scratch) as client:
        costs = [*_starting(client), ("completion", client.press("@ledg", "home folder"))]
    yield from (Figure(f"In `~`: {what}", "full screen", "", cost) for what, cost in costs)


def _starting(client: Client) -> Costs:
    yield "the first 2 s", client.typing_through(lambda: None, linger=2)
    client.settle()


def _completing(client: Client) -> Costs:
    path, query = workloads.TARGETS["fuzzy"][0]
    for what, typed, wanted in [
        ("completion, specific", query, Path(path).name),
        ("completion, broad", "ser", lambda screen: screen.count("/ser") > 3),
    ]:
        client.write("@")
        yield what, client.press(typed, wanted)
        client.write(BACKSPACE * (len(typed) + 1))


def _relisting(client: Client, root: Path) -> Costs:
    """A query that finds nothing has the index look for changed folders."""
    client.write("@")
    yield "listing them again", client.typing_through(root.touch, linger=2)
    client.write(BACKSPACE)


def _browsing(client: Client) -> Costs:
    yield "browser, open", client.press(control("o"), "services")
    yield "browser, move", client.repeat([DOWN] * 5 + ["k"] * 5 + ["l", "j", "j", "h"])
    path, query = workloads.TARGETS["fuzzy"][1]
    client.write("/")
    yield "browser, find", client.press(query, Path(path).name)
    client.write(ESCAPE)
    client.write(control("o"))


def grep(bench: Bench, rng: random.Random) -> Figures:
    """The tool's time is from the end of the model's call to the request that holds its result."""
    for files in (10_000, 100_000):
        root, size = inputs.source_tree(bench, files), f"{files // 1000}k"
        bench.run("rg", NEEDLE, ".", cwd=root)  # so that neither side reads from a cold disk
        for kind, pattern in _PATTERNS.items():
            what = f"Grep, {kind}"
            bare = bench.cost("rg", "-n", pattern, ".", shows=NEEDLE, cwd=root)
            yield Figure(f"Bare `rg`, {kind}", "headless", size, bare)
            yield Figure(what, "headless", size, _call(bench, root, {"pattern": pattern}, NEEDLE))
        deep = {"pattern": "_54 = ", "offset": files // 10}
        yield Figure(
            "Grep, a tenth of the way in", "headless", size, _call(bench, root, deep, "_54")
        )


def _call(bench: Bench, root: Path, arguments: dict[str, object], shows: str) -> Cost:
    """The second of two calls, since a run's first also waits for the search for secret files."""
    for each in ({"pattern": "warming up"}, arguments):
        bench.server.enqueue(Reply(tool_calls=[ToolCall("Grep", each)]))
    bench.cost("mevedel", "-p", "go", shows="OK", cwd=root)
    asked, answered = bench.server.requests[-2:]
    if shows not in (result := str(answered.json["messages"][-1])):
        raise ChildProcessError(f"Grep did not find {shows!r}: {result}")
    return Cost(answered.arrived - asked.finished)


def log(bench: Bench, rng: random.Random) -> Figures:
    for megabytes in (100, 1_000):
        root, size = inputs.log_folder(bench, megabytes), f"{megabytes:,} MB"
        last = str(megabytes * 10_000 + 1)
        bench.run("wc", "-l", "big.log", cwd=root)  # or the first to read it all pays for the disk
        for what, arguments, shows in [
            ("Read, first page", ("read", "big.log", "--offset", "1"), "INFO"),
            ("Read, last line", ("read", "big.log", "--offset", last), END),
            ("Grep", ("grep", NEEDLE, "big.log"), END),
        ]:
            cost = bench.cost("mevedel", "resource", *arguments, shows=shows, cwd=root)
            yield Figure(f"Log: {what}", "headless", size, cost)
        with bench.open(cwd=root) as client:
            costs = [*_reading_the_log(bench, client)]
        yield from (Figure(f"Log: {what}", "full screen", size, cost) for what, cost in costs)


def _reading_the_log(bench: Bench, client: Client) -> Costs:
    bench.server.enqueue(Reply("Received."))
    yield "mention and send", client.send("@big.log ", "Received.")
    client.write(control("o"))
    client.write(":big.log:1")
    yield "browser, open", client.press(ENTER, "INFO")
    yield "browser, page down", client.repeat([control("d")] * 10)
    yield "browser, last line", client.press("G", END)
