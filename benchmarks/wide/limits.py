"""Input past the limits of docs/limits.md, under a cap on memory and on time.

A figure counts only if the user or the model was told what that page promises.
"""

import io
import random
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from PIL import Image

from testkit.scripted_server import Reply, ToolCall

from . import inputs
from .driving import Bench
from .figures import Figure

_CAPS = ("prlimit", f"--data={2**30}", "--cpu=10", "mevedel")
_MIB = 2**20
_HEADLESS = ("-p", "--mode", "full-auto", "go")


@dataclass(frozen=True)
class Excess:
    what: str
    told: str  # a pattern, for the output or the last message to the model
    arguments: Sequence[str] = _HEADLESS
    files: Mapping[str, str | bytes] = field(default_factory=dict)  # in the project, or under `~`
    reply: Reply | None = None
    stdin: str = ""


def limits(bench: Bench, rng: random.Random) -> Iterator[Figure]:
    log = inputs.log_folder(bench, 1_000) / "big.log"
    for excess in (*_from_the_user(str(log)), *_from_the_model()):
        for folder in (bench.project, bench.home):
            shutil.rmtree(folder)
            folder.mkdir()
        yield _try(bench, excess)


def _try(bench: Bench, excess: Excess) -> Figure:
    for name, content in excess.files.items():
        path = bench.home / name[2:] if name.startswith("~/") else bench.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    bench.server.requests.clear()
    bench.server.enqueue(*filter(None, [excess.reply]))
    finished = bench.run(*_CAPS, *excess.arguments, stdin=excess.stdin)
    last = [request.json["messages"][-1] for request in bench.server.requests[-1:]]
    told = f"{finished.output} {last}"
    if finished.status < 0 or "Traceback" in told or not re.search(excess.told, told):
        raise ChildProcessError(f"{excess.what}: {excess.told!r} is not in {told[:900]!r}")
    front = excess.arguments[0].replace("-p", "headless")
    return Figure(f"Past the limit: {excess.what}", front, "", finished.cost)


def _from_the_user(log: str) -> Iterator[Excess]:
    def mention(what: str, told: str, name: str, content: str | bytes) -> Excess:
        return Excess(what, told, ("-p", f"see @{name}"), {name: content})

    many = {f"d/{number}.txt": "x" for number in range(2_000)}
    lines = "a line of text\n" * 700_000
    yield Excess("1 GB piped in", "over 4 MiB", stdin=log)
    yield Excess("2,000 mentions", "1,000 mentions", ("-p", *(f"@{name}" for name in many)), many)
    yield Excess(
        "a 100 KB mention", r"see \[file:a{4096} -- \w+\]a", ("-p", "see @file:" + "a" * 100_000)
    )
    yield mention("a 10 MB attachment", "Only part of a.txt", "a.txt", lines)
    yield Excess("a folder of 2,000", "1,000", ("-p", "see @d/"), many)
    yield Excess("a 10 MB `AGENTS.md`", "AGENTS.md: Cut", files={"AGENTS.md": lines})
    yield Excess("10 MB of settings", "1 MiB", files={"~/.config/mevedel/config.toml": lines})
    skill = {".agents/skills/a/SKILL.md": f"---\ndescription: A skill.\n---\n{lines}"}
    yield Excess("a 10 MB skill", "512 KiB", files=skill)
    yield mention("a 70 MiB image", "64 MiB", "a.png", _png(1) + bytes(70 * _MIB))
    yield mention("81 million pixels", "pixels", "a.png", _png(9_000))
    yield Excess("a 100 KB pattern", "10,?000", ("resource", "grep", "a" * 100_000))
    yield Excess("a 5 KB glob", r"1,?000\b", ("resource", "glob", "a" * 5_000))
    yield Excess("a 100 KB address", "16,?384", ("resource", "read", "work://" + "a" * 100_000))
    first_page = ("resource", "read", "a", "--offset=1")
    yield Excess("a 10 MB line", "char_offset", first_page, {"a": "x" * 10 * _MIB})
    yield Excess("2,000 matches", "offset=250", ("resource", "grep", "x"), many)
    yield Excess("a 700,000-line reference", "10,000", ("ref", "add", "a#L1-700000"), {"a": lines})
    yield Excess("a query 1,000 deep", "32", ("ref", "list", "(" * 1_000 + "a" + ")" * 1_000))


def _from_the_model() -> Iterator[Excess]:
    def calls(tool: str, count: int = 1, **arguments: object) -> Reply:
        return Reply(tool_calls=[ToolCall(tool, arguments)] * count, chunk_size=4_096)

    def patch(what: str, told: str, body: str, content: str = "a\n") -> Excess:
        reply = calls("ApplyPatch", patch=f"*** Begin Patch\n{body}*** End Patch")
        return Excess(what, told, files={"a": content}, reply=reply)

    update, hunk = "*** Update File: a\n", "@@\n-a\n+b\n"
    additions = "".join(f"*** Add File: {number}\n+a\n" for number in range(2_000))
    yield patch("a 10 MB patch", "over 4 MiB", "*** Add File: b\n" + "+a line\n" * 1_250_000)
    yield patch("a patch of 2,000 files", "1,000", additions)
    yield patch("4,000 hunks", "2,000", update + hunk * 4_000)
    yield patch("patching 32 MiB", "16 MiB", update + hunk, "a\n" * 16 * _MIB)
    yield Excess("a 1 MB command", "120", reply=calls("Bash", command="echo " + "a" * _MIB))
    nested = calls("Bash", command="echo " + "$(echo " * 1_000 + ")" * 1_000)
    yield Excess("a command 1,000 deep", "denied", ("-p", "go"), reply=nested)
    flood = calls("Bash", command="yes a line of text | head -c 500000000")
    yield Excess("500 MB of output", "64 MiB", reply=flood)
    wait = Reply("Busy", status=429, headers={"Retry-After": "600"})
    yield Excess("`Retry-After: 600`", "600|10 min", reply=wait)


def _png(side: int) -> bytes:
    Image.new("1", (side, side)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()
