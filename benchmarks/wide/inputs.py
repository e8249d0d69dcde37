"""Seeded inputs beyond peerbench's. The large ones are kept in the scratch folder and reused."""

import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from mevedel_tui.host.places import Places
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import ROOT, Entry, Prompt, Reply, Segment, ToolResult
from mevedel_tui.values.messages import AssistantMessage, ToolCall

from ..peerbench import workloads
from .driving import Bench

NEEDLE = "xylophone_needle"  # once in a log, a session or a tree, where a search comes to it last
END = "ENDOFREPLY"


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(workloads.WORDS, k=count))


def code(rng: random.Random, lines: int) -> str:
    rows = (rng.sample(workloads.WORDS, 3) for _ in range(lines))
    return "".join(f'{a}_{n} = {b}.get("{c}", {n})\n' for n, (a, b, c) in enumerate(rows))


def fence(rng: random.Random, lines: int) -> str:
    return f"```python\n{code(rng, lines)}```"


def table(rng: random.Random, rows: int) -> str:
    body = (f"| {n} | `{words(rng, 1)}` | {words(rng, rng.randint(2, 12))} |" for n in range(rows))
    return "\n".join(["| Row | Name | Note |", "|---|---|---|", *body])


def paragraph(rng: random.Random, size: int) -> str:
    sentences = (f"{words(rng, 20)} **{words(rng, 1)}**." for _ in range(size // 100))
    return " ".join(sentences)[:size].rpartition(".")[0]


def markdown(rng: random.Random, size: int) -> str:
    return workloads.markdown(size, rng.randrange(1000))


def modules(folder: Path, rng: random.Random, count: int) -> list[str]:
    names = [f"module_{number}.py" for number in range(count)]
    for name in names:
        (folder / name).write_text(code(rng, 100))
    return names


def patch(folder: Path, names: list[str]) -> str:
    """Three hunks for each file."""
    rows = ["*** Begin Patch"]
    for name in names:
        rows.append(f"*** Update File: {name}")
        for line in (folder / name).read_text().splitlines()[10::30]:
            rows += ["@@", f"-{line}", f"+{line} or None"]
    return "\n".join([*rows, "*** End Patch"])


def session(bench: Bench, rng: random.Random, entries: int, first: str = NEEDLE) -> str:
    """Saves one that was never compacted, and returns its id."""
    home, root = bench.home.resolve(), bench.project.resolve()
    places = Places(root, root, home, home / ".config/mevedel", home / ".local/state/mevedel")
    log = Sessions(places).create()
    log.add(ROOT, Segment("You are a coding assistant."))
    for turn in range(entries // 4):
        for entry in _turn(rng, turn, words(rng, 12) if turn else first):
            log.add(ROOT, entry)
        log.save()
    log.close()
    return log.id


def _turn(rng: random.Random, number: int, prompt: str) -> Iterator[Entry]:
    call = ToolCall(f"call_{number}", "Read", '{"file_path": "main.py"}')
    yield Prompt(Draft(prompt), prompt)
    yield Reply(AssistantMessage(words(rng, 10), calls=(call,)))
    yield ToolResult(call.id, "Read", "main.py", code(rng, 20), "20 lines")
    yield Reply(AssistantMessage(f"{paragraph(rng, 400)}\n\n{fence(rng, 4)}\n\nTurn {number}."))


def source_tree(bench: Bench, files: int) -> Path:
    """The paths of peerbench's repository, whose own files are empty, with 2 KB of code in each."""
    listing = workloads.big_repository(bench.scratch, bench.seed, files).with_suffix(".txt")

    def fill(root: Path) -> None:
        rng = random.Random(bench.seed)
        texts = [code(rng, 55) for _ in range(500)]
        for name in listing.read_text().splitlines():
            (path := root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(rng.choice(texts))
        path.write_text(f"{NEEDLE} = 1\n")

    return _kept(bench.scratch / f"source-{files}-{bench.seed}", fill)


def log_folder(bench: Bench, megabytes: int) -> Path:
    """It holds `big.log` alone."""

    def fill(root: Path) -> None:
        rng = random.Random(bench.seed)
        block = "".join(f"INFO {words(rng, 20):94.94}\n" for _ in range(10_000))
        with (root / "big.log").open("w") as log:
            log.writelines([block] * megabytes)
            log.write(f"{NEEDLE} {END}\n")

    return _kept(bench.scratch / f"log-{megabytes}-{bench.seed}", fill)


def crowded_folder(bench: Bench, files: int) -> Path:
    """It holds `d/`, with that many empty files."""

    def fill(root: Path) -> None:
        (root / "d").mkdir()
        for number in range(files):
            (root / "d" / str(number)).touch()

    return _kept(bench.scratch / f"crowd-{files}", fill)


def _kept(root: Path, fill: Callable[[Path], None]) -> Path:
    if not root.exists():
        shutil.rmtree(unfinished := root.with_suffix(".part"), ignore_errors=True)
        unfinished.mkdir()
        fill(unfinished)
        unfinished.rename(root)
    return root
