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
from .driving import BACKSPACE, DOWN, ENTER, FRONTS, PAGE_UP, Bench, Client, control
from .figures import Cost, Figure
from .inputs import END, NEEDLE

Figures = Iterator[Figure]
Costs = Iterator[tuple[str, Cost]]

_UNFOLD, _CONTROL_UP = "\x1bo", "\x1b[1;5A"
_REPLIES = {
    "Markdown reply": (inputs.markdown, {"20 KB": 20_000, "200 KB": 200_000}),
    "Code fence": (inputs.fence, {"200": 200, "2,000 lines": 2_000}),
    "Table": (inputs.table, {"50": 50, "500 rows": 500}),
    "One paragraph": (inputs.paragraph, {"100 KB": 100_000, "1 MB": 1_000_000}),
}


def commands(bench: Bench, rng: random.Random) -> Figures:
    yield Figure("`-p hi`", "headless", "", bench.cost("mevedel", "-p", "hi", shows="OK"))
    cost = bench.cost("mevedel", "resource", "read", "main.py", shows="hello")
    yield Figure("Read a small file", "resource", "", cost)


def replies(bench: Bench, rng: random.Random) -> Figures:
    for what, (make, sizes) in _REPLIES.items():
        for size, amount in sizes.items():
            reply = Reply(f"{make(rng, amount)}\n\n{END}\n")
            for front, flags in FRONTS.items():
                with bench.open(*flags) as client:
                    client.settle()
                    bench.server.enqueue(reply)
                    yield Figure(what, front, size, client.send("go", END))
            bench.server.enqueue(reply)
            yield Figure(what, "headless", size, bench.cost("mevedel", "-p", "go", shows=END))


def session(bench: Bench, rng: random.Random) -> Figures:
    for entries, (front, flags) in product((0, 1_000, 10_000), FRONTS.items()):
        resume = ("--resume", inputs.session(bench, rng, entries)) if entries else ()
        with bench.open(*flags, *resume) as client:
            costs = [*_in_a_session(bench, client)]
            if entries:
                costs += _in_the_pager(client) if flags else _in_the_transcript(client)
        yield from (Figure(f"Session: {what}", front, f"{entries:,}", cost) for what, cost in costs)
        if flags:
            cost = bench.cost("mevedel", "-p", "hi", *resume, shows="OK")
            yield Figure("Session: resume and send", "headless", f"{entries:,}", cost)


def _in_a_session(bench: Bench, client: Client) -> Costs:
    yield "start", client.start
    yield "the first second", client.typing_through(lambda: None, linger=1)
    yield "a key", client.keys()
    bench.server.enqueue(Reply(END))
    yield "send", client.send("hi", END)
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


def saved(bench: Bench, rng: random.Random) -> Figures:
    inputs.session(bench, rng, 40)
    for more, size in ((99, "100"), (900, "1,000")):
        for _ in range(more):
            inputs.session(bench, rng, 40, first=f"Task {inputs.words(rng, 5)}")
        search = ("resource", "grep", NEEDLE[:9], "history://saved")
        cost = bench.cost("mevedel", *search, shows=NEEDLE)
        yield Figure("Saved sessions: Grep", "resource", size, cost)
        for front, flags in FRONTS.items():
            with bench.open(*flags) as client:
                client.write("/resume")
                yield Figure("Saved sessions: `/resume`", front, size, client.press(ENTER, "Task"))
                yield Figure("Saved sessions: move", front, size, client.repeat([DOWN] * 10))


def draft(bench: Bench, rng: random.Random) -> Figures:
    for lines, (front, flags) in product((500, 5_000), FRONTS.items()):
        with bench.open(*flags) as client:
            client.settle()
            costs = {"paste": client.press(_pasted(inputs.code(rng, lines) + END), "[pasted")}
            costs["unfold"] = client.press(_UNFOLD, END)
            costs["a key"] = client.keys()
            bench.server.enqueue(Reply("Received."))
            costs["send"] = client.send("", "Received.")
        yield from (Figure(f"Draft: {k}", front, f"{lines:,}", cost) for k, cost in costs.items())


def paste(bench: Bench, rng: random.Random) -> Figures:
    answers = {1: "[pasted", 10: "the limit is"}
    for (megabytes, answer), (front, flags) in product(answers.items(), FRONTS.items()):
        text = _pasted(inputs.paragraph(rng, megabytes * 1_000_000))
        with bench.open(*flags) as client:
            client.settle()
            cost = client.typing_through(partial(client.terminal.send, text), answer)
        yield Figure("A paste, taken or refused", front, f"{megabytes} MB", cost)


def mentions(bench: Bench, rng: random.Random) -> Figures:
    for count in (10, 100):
        prompt = "".join(f"@{name} " for name in inputs.modules(bench.project, rng, count))
        for front, flags in FRONTS.items():
            with bench.open(*flags) as client:
                client.write(prompt)
                yield Figure("Mentions: a key", front, str(count), client.keys())
                bench.server.enqueue(Reply(END))
                yield Figure("Mentions: send", front, str(count), client.send("", END))
        cost = bench.cost("mevedel", "-p", prompt, shows="OK")
        yield Figure("Mentions: send", "headless", str(count), cost)


def review(bench: Bench, rng: random.Random) -> Figures:
    for count, (front, flags) in product((20, 200), FRONTS.items()):
        patch = inputs.patch(bench.project, inputs.modules(bench.project, rng, count))
        bench.server.enqueue(Reply(tool_calls=[ToolCall("ApplyPatch", {"patch": patch})]))
        bench.server.enqueue(Reply(END))
        with bench.open(*flags, size=(200, 60)) as client:
            client.write("go")
            costs = {"open": client.press(ENTER, "hunk 1 of")}
            time.sleep(1)  # a dialog that has just opened takes no keys
            costs["a key at 200×60"] = client.repeat("jjnlllyjjl" * 2)
            costs["apply"] = client.typing_through(partial(client.terminal.send, ENTER), END)
        yield from (Figure(f"Review: {k}", front, str(count), cost) for k, cost in costs.items())


def steps(bench: Bench, rng: random.Random) -> Figures:
    """One turn that reads 200 files, one at each step."""
    names = inputs.modules(bench.project, rng, 200)
    script = [*(Reply(tool_calls=[ToolCall("Read", {"file_path": n})]) for n in names), Reply(END)]
    for front in (*FRONTS, "headless"):
        bench.server.enqueue(*script)
        if front in FRONTS:
            with bench.open(*FRONTS[front]) as client:
                cost = client.send("go", END)
            bench.server.enqueue(*script)
            with bench.open(*FRONTS[front]) as client:  # unwatched, or the server would be slowed
                client.write(f"go{ENTER}")
        else:
            cost = bench.cost("mevedel", "-p", "go", shows=END)
        yield Figure("A turn of tool calls", front, "200", cost)
        gaps = [b.arrived - a.finished for a, b in pairwise(bench.server.requests[-201:])]
        for size, some in (("first 20", gaps[:20]), ("last 20", gaps[-20:])):
            yield Figure("One step of it", front, size, Cost(median(some)))


def _pasted(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"
