"""Cases in which the conversation is large: replies, sessions, drafts, patches and long turns."""

import random
import re
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product
from statistics import median

from testkit.scripted_server import Reply, ToolCall

from . import inputs
from .driving import BACKSPACE, ENTER, FRONTS, PAGE_UP, TIMEOUT, Bench, Client, control
from .figures import Cost, Figure
from .inputs import END, NEEDLE

Figures = Iterator[Figure]
Costs = Iterator[tuple[str, Cost]]

_UNFOLD, _CONTROL_UP = "\x1bo", "\x1b[1;5A"


def commands(bench: Bench, rng: random.Random) -> Figures:
    cost = bench.cost("mevedel", "resource", "read", "main.py", shows="hello")
    yield Figure("`mevedel resource read`", "headless", "", cost)


def session(bench: Bench, rng: random.Random) -> Figures:
    for entries, (front, flags) in product((40, 10_000), FRONTS.items()):
        with bench.open(*flags, "--resume", inputs.session(bench, rng, entries)) as client:
            costs = [*_in_a_session(bench, client)]
            if entries > 40:
                costs += _in_the_pager(client) if flags else _in_the_transcript(client)
        size = f"{entries:,}" + " entries" * (entries > 40)
        yield from (Figure(f"Session: {what}", front, size, cost) for what, cost in costs)


def _in_a_session(bench: Bench, client: Client) -> Costs:
    yield "the first key", client.start
    yield "the first second", client.typing_through(lambda: None, linger=1)
    yield "a later key", client.keys()
    bench.server.enqueue(Reply(END))
    client.send("hi", END)
    yield "the tray", client.press("@main.py ", "2 lines")
    client.write(BACKSPACE * len("@main.py "))
    yield "resize", client.typing_through(partial(client.terminal.resize, 90, 30))
    client.write("/theme light")
    yield "theme change", client.typing_through(partial(client.terminal.send, ENTER))
    client.write("hi")
    yield "preview", client.press(control("t"), "New message")
    client.write("q")


def _in_the_transcript(client: Client) -> Costs:
    yield "page up", client.repeat([PAGE_UP] * 20)
    client.write(control("s"))
    yield "search to the start", client.press(NEEDLE[:9], NEEDLE)


def _in_the_pager(client: Client) -> Costs:
    yield "open the pager", client.press(_CONTROL_UP, re.compile(r"\d+/[\d,]+ ↑").search)
    yield "page up", client.repeat([PAGE_UP] * 20)
    client.write("/")
    yield "search to the start", client.press(NEEDLE[:9], NEEDLE)


def draft(bench: Bench, rng: random.Random) -> Figures:
    for front, flags in FRONTS.items():
        with bench.open(*flags) as client:
            client.settle()
            client.press(_pasted(inputs.code(rng, 5_000) + END), "[pasted")
            costs = {"unfold a paste": client.press(_UNFOLD, END), "a key": client.keys()}
            bench.server.enqueue(Reply("Received."))
            costs["send"] = client.send("", "Received.")
        yield from (Figure(f"Draft: {k}", front, "5,000 lines", c) for k, c in costs.items())


def paste(bench: Bench, rng: random.Random) -> Figures:
    answers = {1: "[pasted", 10: "the limit is"}
    for (megabytes, answer), (front, flags) in product(answers.items(), FRONTS.items()):
        text = _pasted(inputs.paragraph(rng, megabytes * 1_000_000))
        with bench.open(*flags) as client:
            client.settle()
            cost = client.typing_through(partial(client.terminal.send, text), answer)
        yield Figure("A paste, taken or refused", front, f"{megabytes} MB", cost)


def review(bench: Bench, rng: random.Random) -> Figures:
    for front, flags in FRONTS.items():
        patch = inputs.patch(bench.project, inputs.modules(bench.project, rng, 200))
        bench.server.enqueue(Reply(tool_calls=[ToolCall("ApplyPatch", {"patch": patch})]))
        bench.server.enqueue(Reply(END))
        with bench.open(*flags, size=(200, 60)) as client:
            client.write("go")
            costs = {"open": client.press(ENTER, "hunk 1 of")}
            time.sleep(1)  # a dialog that has just opened takes no keys
            costs["a key at 200×60"] = client.repeat("jjnlllyjjl" * 2)
            costs["apply"] = client.typing_through(partial(client.terminal.send, ENTER), END)
        yield from (Figure(f"Review: {k}", front, "200 files", cost) for k, cost in costs.items())


def steps(bench: Bench, rng: random.Random) -> Figures:
    """One turn that reads 200 files, one at each step."""
    names = inputs.modules(bench.project, rng, 200)
    script = [*(Reply(tool_calls=[ToolCall("Read", {"file_path": n})]) for n in names), Reply(END)]
    for front in (*FRONTS, "headless"):
        bench.server.enqueue(*script)
        if front in FRONTS:
            with bench.open(*FRONTS[front]) as client:  # unwatched, or the server would be slowed
                client.write(f"go{ENTER}")
                client.terminal.wait_for(END, TIMEOUT)
        else:
            bench.cost("mevedel", "-p", "go", shows=END)
        gaps = [b.arrived - a.finished for a, b in pairwise(bench.server.requests[-201:])]
        for size, some in (("first 20", gaps[:20]), ("last 20", gaps[-20:])):
            yield Figure("One of 200 Read steps", front, size, Cost(median(some)))


def _pasted(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


CASES = commands, steps, session, draft, paste, review
