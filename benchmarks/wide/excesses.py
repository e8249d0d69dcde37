"""Inputs past the limits of docs/limits.md, in the order of that page."""

import gzip
import io
import json
import os
import random
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pypdfium2
from PIL import Image

from testkit.scripted_server import Reply, ToolCall
from tests.support import documents
from tests.support.site import Site

from . import inputs
from .driving import ENTER, ESCAPE, WINDOW, Bench, control

Content = str | bytes | Callable[[], str | bytes]

_MIB = 2**20
_HEADLESS = ("-p", "--mode", "full-auto", "go")
_SCREEN = ("--mode", "full-auto")
_CONFIG = "~/.config/mevedel/config.toml"
_LINES = "a line of text\n" * 700_000
_MANY = {f"d/{number}.txt": "x" for number in range(2_000)}
_UNRULY = (sys.executable, str(Path(__file__).with_name("unruly.py")))
_INSTALL = "mevedel -p --via env --remote ../project go </dev/null &>/dev/null"
_GIT = "git init -q; git config user.name A; git config user.email a@example.com; "
_COMMIT = "git add -A; git commit -qm a --allow-empty; "


@dataclass(frozen=True)
class Excess:
    what: str
    user: str = ""  # a pattern that the output or the screen must have
    model: str = ""  # and one for the last request
    arguments: Sequence[str] = _HEADLESS
    files: Mapping[str, Content] = field(default_factory=dict)  # in the project, or under `~`
    setup: str = ""  # a script that is run in the project, after the files are written
    folder: Callable[[], Path] | None = None  # makes a large project, which lasts from run to run
    replies: Sequence[Reply] = ()
    window: int = WINDOW
    stdin: str = ""  # a command whose output is piped in
    keys: Sequence[str] = ()  # with these it runs in a terminal, and the last is timed
    cpu: int = 10  # the cap in seconds. To reach a limit on time, it must be a little above that


def excesses(bench: Bench, site: Site) -> Iterator[Excess]:
    yield from _messages(bench)
    yield from _attachments()
    yield from _documents()
    yield from _instructions()
    yield from _reading()
    yield from _changes(bench)
    yield from _commands(site)
    yield from _secrets()
    yield from _turns()
    yield from _connections(site)
    yield from _servers()
    yield from _screens(bench)


def _messages(bench: Bench) -> Iterator[Excess]:
    yield Excess("endless piped input", "over 4 MiB", stdin="yes")
    yield _saying("2,000 mentions", " @".join(["", *_MANY]), "1,000 mentions", files=_MANY)
    yield _saying("20,000 words with `@`", "@a " * 20_000, "10,000 words")
    long = r"see \[file:a{4096} -- \w+\]a"
    yield _saying("a 100 KB mention", "see @file:" + "a" * 100_000, model=long)
    mistyped = " ".join(f"@d/{number}.tx" for number in range(900))
    yield _saying("900 mistyped paths", mistyped, r"(?s)d/19\.tx\b(?!.*d/20\.tx\b)", files=_MANY)
    prompt = '{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":{"text":"'
    hello = '"}}\n{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":1}}'
    editor = f"printf '{prompt}'; head -c 2G /dev/zero; echo '{hello}'; sleep 2"
    refused = '(?s)"id":1,"error".*MiB.*"id":2,"result"'
    yield Excess("2 GiB from an editor", refused, arguments=["acp"], stdin=editor)
    drop = " ".join(str(bench.folder / "excess/project" / name) for name in _MANY)
    yield _typing("a drop of 2,000 files", "1,000", f"\x1b[200~{drop}\x1b[201~", files=_MANY)
    longer = f"\x1b[200~{drop * 3}\x1b[201~"
    yield _typing("a drop of 400 KB", "(?i)pasted", longer, files=_MANY)
    home = _crowded_home(bench)
    yield _typing("30,000 files in the home folder", "Only 20,000 files", "@12", **home)


def _attachments() -> Iterator[Excess]:
    yield _mention("a 10 MB attachment", "a.txt", _LINES, "Only part of a.txt", "[Cc]ut")
    yield _saying("a folder of 2,000", "@d/", "1,000", "first 1,000", files=_MANY)
    yield _saying("a glob of 2,000", "@d/*.txt", "over 1,000 files", files=_MANY)
    large = {f"{number}.txt": _LINES[:500_000] for number in range(200)}
    yield _saying("a glob of 100 MB", "@file:*.txt", "over 8 MiB", files=large)
    lacks = "lacks 1,000 new files"
    yield _saying("2,000 new files", "@git:diff", lacks, lacks, files=_MANY, setup=_GIT)
    commit = "commit refs/heads/long\ncommitter A <a@example.com> 0 +0000\ndata 1\na\n"
    history = {"~/log": "".join(f"{commit}M 644 inline a\ndata 6\n{n:5}\n" for n in range(20_000))}
    imported, ranged = _GIT + "git fast-import --quiet < ~/log", "@git:long~19999..long"
    yield _saying("20,000 commits", ranged, "", "newest 200", files=history, setup=imported)
    tagged = f"{imported}; seq -f 'create refs/tags/v%g long' 5000 | git update-ref --stdin"
    yield _typing("5,000 tags in the menu", r"v1\d", "@git:v1", files=history, setup=tagged)
    filled = "yes a line of text | head -c 30M > 0; for n in {1..40}; do ln 0 $n; done; "
    huge, cut = _GIT + _COMMIT + filled + _COMMIT, "too long|[Cc]ut"
    yield _saying("a range with 1.2 GB of changes", "@git:HEAD~..HEAD", cut, cut, setup=huge)
    names = " ".join(f"@symbol:a{number}" for number in range(500))
    yield _saying("500 typed symbols", names, "50 typed")
    same = {f"{number}.py": "def sell(): pass\n" for number in range(2_000)}
    yield _saying(
        "a symbol in 2,000 files", "@symbol:sell", "not attached.*Mention one of them", files=same
    )
    source = {"a.py": "def sell(): pass\n" * 600_000}
    yield _saying("a symbol in a 10 MB file", "@a.py#sell", "too large.*its lines", files=source)
    tangled = {"a.ts": "function sell() {}\n" + "a<(" * 1_000_000}
    yield _saying("3 MB that does not parse", "@a.ts#sell", "memory.*its lines", files=tangled)
    slow = {"files": {"a.c": "void sell() {}\n" + "/* a\n" * 500_000}, "cpu": 12}
    yield _saying("source that takes minutes to parse", "@a.c#sell", "time.*its lines", **slow)
    reference = ("ref", "add", "a#L1-700000")
    yield Excess("a 700,000-line reference", "10,000", arguments=reference, files={"a": _LINES})
    vast = "yes | head -c 100M > a"
    yield Excess("a reference in 100 MB", "16 MiB", arguments=("ref", "add", "a#L1-2"), setup=vast)
    yield Excess("a 100 KB query", "4,000", arguments=("ref", "list", "a" * 100_000))
    deep = ("ref", "list", "(" * 1_000 + "a" + ")" * 1_000)
    yield Excess("a query 1,000 deep", "32", arguments=deep)


def _documents() -> Iterator[Excess]:
    def pdf(what: str, pages: int, told: str, takes: str) -> Excess:
        files = {"a.pdf": partial(_pdf, pages), _CONFIG: f"[models.scripted]\n{takes}"}
        return _calling(what, told, "Read", {"file_path": "a.pdf"}, files=files)

    def cell(what: str, told: str, *outputs: object) -> Excess:
        files = {"a.ipynb": lambda: documents.notebook(documents.code("run()", *outputs))}
        return _calling(what, told, "Read", {"file_path": "a.ipynb"}, files=files)

    def pictures(what: str, count: int, make: Callable[[int], bytes]) -> Excess:
        files = {f"{number}.png": partial(make, number) for number in range(count)}
        return Excess(what, "the oldest are dropped", files=files, replies=[_reading_all(files)])

    yield _mention("a 70 MiB image", "a.png", lambda: _png(1) + bytes(70 * _MIB), "64 MiB")
    yield _mention("81 million pixels", "a.png", partial(_png, 9_000), "pixels")
    yield _mention(
        "an image 7,000 pixels wide", "a.png", partial(_png, 7_000), "", "2000.{1,6}2000"
    )
    yield pdf("a PDF of 150 pages, for a model that takes PDFs", 150, r'pages=\\"21', "pdf = true")
    heavy = {"a.pdf": lambda: _pdf(2) + b"\n" * 20 * _MIB, _CONFIG: "[models.scripted]\npdf = true"}
    yield _saying("a PDF of 20 MB, for the same", "@a.pdf", "", "data:image/", files=heavy)
    yield _mention("an image of 12 MB", "a.png", partial(_noise, 1, 2_000), "", "data:image/jpeg")
    yield pdf("5,000 pages as images", 5_000, r'pages=\\"21', "pdf = false")
    yield pdf("5,000 pages as text", 5_000, r'pages=\\"501', "pdf = false\nimages = false")
    yield pictures("120 images", 120, lambda number: _png(number + 1))
    yield pictures("36 MB of images", 12, _noise)
    yield cell("700,000 lines from a cell", "left out", documents.printed(_LINES))
    yield cell("10 MB of HTML from a cell", "text/html", documents.shown({"text/html": _LINES}))
    yield cell("1,000 pictures from a cell", "left out", *[documents.picture()] * 1_000)
    for what, count in (("20 MB", 2), ("500 MB", 50)):
        packed = partial(documents.word, *[_LINES] * count)
        yield _mention(f"a document that unpacks to {what}", "a.docx", packed, "too much")


def _instructions() -> Iterator[Excess]:
    def skill(more: str = "", about: str = "A skill.", body: str = "Do it.") -> str:
        return f"---\ndescription: {about}\n{more}---\n{body}"

    def skills(count: int, text: str) -> dict[str, str]:
        return {f".agents/skills/s{number}/SKILL.md": text for number in range(count)}

    def vast(path: str) -> str:
        return f"mkdir -p $(dirname {path}); yes | head -c 1M > {path}; truncate -s 2G {path}"

    yield Excess("a 10 MB `AGENTS.md`", "AGENTS.md: Cut", files={"AGENTS.md": _LINES})
    yield Excess("a personal one of 2 GiB", "AGENTS.md", setup=vast("~/.config/mevedel/AGENTS.md"))
    wide = {**_MANY, "CLAUDE.md": "\n@".join(["", *_MANY])}
    yield Excess("2,000 imports", "too many", files=wide)
    chain = {f"{number or 'CLAUDE'}.md": f"@{number + 1}.md" for number in range(50)}
    yield Excess("imports 50 deep", "too deep", files=chain)
    memory = {".mevedel/memory/MEMORY.md": _LINES}
    yield Excess("a 10 MB `MEMORY.md`", "MEMORY.md", "Read it for the rest", files=memory)
    line = {".mevedel/memory/MEMORY.md": "word " * 2_000_000}
    yield Excess("the same in one line", "MEMORY.md", "Read it for the rest", files=line)
    yield Excess("a 100 KB description", "16,000", files=skills(1, skill(about="a" * 100_000)))
    yield Excess("a 10 MB skill", "512 KiB", files=skills(1, skill(body=_LINES)))
    yield Excess("5,000 folders of skills", "too many", setup="mkdir -p .agents/skills/{1..5000}")
    nested = {f".agents/skills/{'a/' * n}s{n}/SKILL.md": skill() for n in range(200)}
    yield Excess("skills 200 deep", "", r"^(?!.*- s9:).*- s1:", files=nested)
    web = skills(100, skill()) | skills(1, skill(body=" !$s".join(["", *map(str, range(1, 100))])))
    yield _saying("a skill that requires 99", "$s0", "over 32 skills", files=web)
    many = skills(2_000, skill(about="word " * 200))
    yield Excess("2,000 skills", "(?s)first 100 skills.*first 100 characters", files=many)
    filled = skills(1, skill(body="$ARGUMENTS " * 40_000))
    yield _saying("a skill that fills to 4 GB", "/s0 " + "a " * 50_000, "in a file", files=filled)
    yield Excess("10 MB of settings", "1 MiB", files={_CONFIG: _LINES})
    theirs = "~/.claude/settings.json"
    yield Excess("2 GiB of another client's settings", "1 MiB.*asks", setup=vast(theirs))
    yield Excess("2 GiB of its state", r"\.claude\.json", setup=vast("~/.claude.json"))
    yield Excess("its settings 500,000 deep", "cannot be read", files={theirs: "[" * 500_000})
    rules = [f"{tool}(a{n}/**/b*)" for tool in ("Read", "Bash") for n in range(5_000)]
    denying = {theirs: json.dumps({"permissions": {"deny": rules}}), "a1/b": "x"}
    steps = [_calls("Bash", {"command": "ls"}), _calls("Read", {"file_path": "a1/b"})]
    yield Excess("10,000 of its rules", "", "[Dd]enie", files=denying, replies=steps)
    commands = json.dumps({"permissions": {"deny": [f"Bash(a{n} b *)" for n in range(30_000)]}})
    piped = {"command": "ls | wc -l && a29999 b c"}
    yield _calling("30,000 command rules", "denie", "Bash", piped, files={theirs: commands})
    files = {".editorconfig": "[*]\ncharset = latin1\n" * 500_000, "a.txt": "café au lait"}
    yield _saying("a 10 MB `.editorconfig`", "@a.txt", "", "au lait", files=files)


def _reading() -> Iterator[Excess]:
    def resource(what: str, told: str, *arguments: str, **more: object) -> Excess:
        return Excess(what, told, arguments=("resource", *arguments), **more)

    line = {"a": "x" * 10 * _MIB}
    yield resource("a 10 MB line", "char_offset", "read", "a", "--offset=1", files=line)
    yield resource("700,000 lines", "offset=2001", "read", "a", "--offset=1", files={"a": _LINES})
    wide = {"a": ("x" * 999 + "\n") * 10_000}
    yield resource("10,000 long lines", r"offset=5\d\b", "read", "a", "--offset=1", files=wide)
    yield resource("2,000 names", "offset=100", "glob", "**/*.txt", files=_MANY)
    yield resource("2,000 matches", "offset=250", "grep", "x", files=_MANY)
    links = "mkdir d; touch {1..12000}; ln -s $PWD/[0-9]* d"
    yield resource("12,000 links", "10,000 links", "grep", "x", setup=links)
    endless = "yes a line of text | head -c 30M > 0; for n in {1..10000}; do ln 0 $n; done"
    slow = {"setup": endless, "cpu": 22 * (os.cpu_count() or 1)}
    yield resource("a search of 300 GB", "limit of 20 seconds", "grep", r"\w{5}\s\d", **slow)
    yield resource("a glob with 2^100 spellings", "alternatives", "glob", "{a,b}" * 100)
    yield resource("a 100 KB pattern", "10,?000", "grep", "a" * 100_000)
    yield resource("a 5 KB glob", r"1,?000\b", "glob", "a" * 5_000)
    yield resource("a 100 KB address", "16,?384", "read", "work://" + "a" * 100_000)


def _changes(bench: Bench) -> Iterator[Excess]:
    def patch(what: str, told: str, body: str, content: Content = "a\n") -> Excess:
        arguments = {"patch": f"*** Begin Patch\n{body}*** End Patch"}
        return _calling(what, told, "ApplyPatch", arguments, files={"a": content})

    def changed(what: str, told: str, count: int, size: int) -> Excess:
        files = {f"{number}.txt": _LINES[:size] for number in range(count)}
        hook = _hook("stop", "mkdir done && sed -i s/line/row/ *.txt && exit 2")
        reads = [_calls("Read", {"file_path": name, "limit": 50}) for name in files]
        return Excess(what, "", told, files=files | hook, replies=reads)

    update, hunk = "*** Update File: a\n", "@@\n-a\n+b\n"
    additions = "".join(f"*** Add File: {number}\n+a\n" for number in range(2_000))
    yield patch("a 10 MB patch", "over 4 MiB", "*** Add File: b\n" + "+a line\n" * 1_250_000)
    yield patch("a patch of 2,000 files", "1,000", additions)
    yield patch("4,000 hunks", "2,000", update + hunk * 4_000)
    common, context = "a\n" * 10**6, "@@\n" + " a\n" * 20
    missing = "".join(f"{context}-{number}\n" for number in range(2_000))
    yield patch("2,000 hunks that match nowhere", "does not match", update + missing, common)
    yield patch("2,000 that match anywhere", "too long", update + f"{context}-a\n" * 2_000, common)
    yield patch("patching 32 MiB", "16 MiB", update + hunk, lambda: "a\n" * 16 * _MIB)
    unchecked = {"file_path": "a.py", "content": "a = (\n" * 500_000}
    yield _calling("writing 3 MB of broken Python", "(Added|Created|Wrote)", "Write", unchecked)
    touch = [_calls("Bash", {"command": "echo a >> a"})]
    yield Excess("a command changes 2 GiB", "undo", setup="truncate -s 2G a", replies=touch)
    sparse = "for n in {1..100}; do echo $n > $n; truncate -s 30M $n; done"
    yield Excess("a checkpoint of 3 GB", "too large for checkpoints", setup=sparse, replies=touch)
    crowd = partial(inputs.crowded_folder, bench, 300_000)
    yield Excess(
        "a checkpoint of 300,000 files", "too large for checkpoints", folder=crowd, replies=touch
    )
    home = _crowded_home(bench)
    yield Excess("one of 30,000 at home", "too large for checkpoints", replies=touch, **home)
    yield changed("a held file of 10 MB changes", r"0\.txt[^\"]*changed", 1, 10**7)
    yield changed("30 held files of 1 MB change", r"29\.txt[^\"]*changed", 30, 10**6)


def _commands(site: Site) -> Iterator[Excess]:
    def bash(what: str, told: str, command: str, **more: object) -> Excess:
        return _calling(what, told, "Bash", {"command": command}, **more)

    asking = ("-p", "go")
    yield bash("a 1 MB command", "120,000", "echo " + "a" * _MIB)
    endless = {"command": "sleep 600", "timeout": 1}
    yield _calling("a command that does not end", "(?i)timed out|stopped after", "Bash", endless)
    yield bash("a command of 50,000 words", "denied", "echo " + "a " * 50_000, arguments=asking)
    nested = "echo " + "$(echo " * 1_000 + ")" * 1_000
    yield bash("a command 1,000 deep", "denied", nested, arguments=asking)
    yield bash("500 MB of output", "64 MiB", "yes a line of text | head -c 500000000")
    jobs = [_calls("Bash", {"command": f"sleep 6{n}", "background": True}) for n in range(20)]
    yield Excess("20 background jobs", "", "16 jobs are running", replies=jobs)
    pages = "{0}/[1-300]/{2}".format(*site.serve(b"a").rpartition("/"))
    curl = f"curl -sZ --noproxy '' --parallel-immediate --parallel-max 300 '{pages}'"
    fetches = f"({curl} & {curl}) | wc -c | sed s/^/answers=/"
    yield bash("600 connections", "answers=600", fetches, arguments=_allowing(site))
    keys = "mkdir {1..2000}; for n in *; do echo A=a > $n/.env; done"
    yield bash("2,000 paths to hide", "1,500 paths", "echo a > a", setup=keys)
    tags = _GIT + _COMMIT + "seq -f 'create refs/tags/%g HEAD' 5000 | git update-ref --stdin"
    yield bash(
        "5,000 loose refs", "(?i)read-only file", "sh a", setup=f"{tags}; echo touch .git/a > a"
    )


def _secrets() -> Iterator[Excess]:
    def masked(what: str, command: str, **more: object) -> Excess:
        told = r"seen: [-A-Z ]*\[masked"
        return _calling(what, told, "Bash", {"command": f"echo seen: $({command})"}, **more)

    def assignments(count: int, seed: int = 1) -> str:
        rng = random.Random(seed)
        return "".join(f"TOKEN_{n}={rng.randbytes(12).hex()}\n" for n in range(count))

    def key(lines: int, seed: int = 1) -> str:
        body = random.Random(seed).randbytes(32 * lines).hex("\n", 32)
        return "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE KEY", body)

    rules = json.dumps([f"Read(**/*a{number}*b*)" for number in range(3_000)])
    slow = {
        "files": {_CONFIG: f"[permissions]\ndeny = {rules}"},
        "setup": f"mkdir {{1..1000}}; echo {{1..1000}}/{'x' * 60}{{1..100}} | xargs touch",
        "cpu": 28,
    }
    told = "checked for secrets in 20 s"
    yield _calling("a look for secrets that takes minutes", told, "Bash", {"command": "ls"}, **slow)
    opened = {_CONFIG: '[permissions]\nallow = ["Read(~/data/**)"]'}
    crowded = {"files": opened, "setup": "mkdir -p ~/data/{1..200}/{1..100}"}
    listing = {"command": "echo seen=$(ls ~/data | wc -l)"}
    yield _calling("20,000 folders opened outside", "seen=200", "Bash", listing, **crowded)
    copy = {"copy": assignments(1).partition("=")[2]}
    yield masked(
        "a 10 MB `.env`", "cat copy", files={".env": partial(assignments, 300_000), **copy}
    )
    rule = {_CONFIG: '[permissions]\ndeny = ["Read(d/**)"]', **copy}
    start = assignments(1)
    denied = {
        f"d/{n}.txt": lambda seed=n: start + assignments(3_000, seed) for n in range(2, 1_002)
    }
    yield masked("1,000 denied files of 100 KB", "cat copy", files=denied | rule)
    keys = {f"{number}.txt": key(25, number) for number in range(1_000)}
    yield masked("1,000 private keys", "cat 999.txt", files=keys)
    yield masked("a private key of 10 MB", "head -3 a", files={"a": partial(key, 160_000)})
    commit = "commit refs/heads/long\ncommitter A <a@example.com> 0 +0000\ndata 1\na\n"
    versions = (
        f"{commit}M 644 inline .env\ndata <<.\n{a}\n.\n" for a in assignments(9_000).split()
    )
    history = {
        "files": {"~/log": "".join(versions)},
        "setup": _GIT + "git fast-import --quiet <~/log",
    }
    shown = {"command": "git show long~5000:.env"}
    yield _calling("9,000 old copies of `.env`", "may hold secrets", "Bash", shown, **history)


def _turns() -> Iterator[Excess]:
    def tasks(count: int, text: str) -> dict[str, object]:
        return {"tasks": [{"text": text, "status": "pending"}] * count}

    def agent(name: str) -> Reply:
        return _calls("Agent", {"task_name": name, "message": "Go."})

    def delegated(reply: Reply) -> Reply:
        return replace(reply, when=lambda request: b'"Agent"' not in request.body)

    files = {f"{number}.txt": _LINES[:50_000] for number in range(300)}
    reads = _reading_all(files)
    yield Excess(
        "300 reads in one reply",
        "",
        r"artifact://\w+-",
        files=files,
        window=100_000,
        replies=[reads],
    )
    talker = _hook("prompt_submit", "yes a line of text | head -c 500M")
    yield Excess("500 MB from a hook", "", "artifact://hook", files=talker)
    stubborn = _hook("stop", "echo again >&2; exit 2")
    yield Excess("a `stop` hook that always blocks", r"\A(?:[^O]*OK){4}[^O]*\Z", files=stubborn)
    yield Excess("one call 50 times", "6 times", replies=[_calls("Glob", {"pattern": "*"})] * 50)
    wordy = [_calls("Bash", {"command": f"echo {n} # {_LINES[:40_000]!r}"}) for n in range(20)]
    steps = [replace(each, when=lambda request: "tools" in request.json) for each in wordy]
    yield Excess("steps that each fill the window", "fills again", window=8_000, replies=steps)
    yield _calling("100,000 tasks", "<= 50", "Tasks", tasks(100_000, "a"))
    yield _calling("a 10 MB task", "500 characters", "Tasks", tasks(1, _LINES))
    for what, told, arguments in (
        ("100,000 questions", "<= 9", {"questions": [{"question": "a"}] * 100_000}),
        ("100,000 options", "<= 9", {"question": "a", "options": ["a"] * 100_000}),
        ("a 10 MB question", "4,?000", {"question": _LINES}),
    ):
        replies, keys = [_calls("Ask", arguments), Reply(inputs.END)], ["go", ENTER]
        yield Excess(what, inputs.END, told, _SCREEN, replies=replies, keys=keys)
    slow = [delegated(Reply("a" * 40, rate=2))] * 3
    yield Excess("5 agents", "", "3 agents are active", replies=[*slow, *map(agent, "abcde")])
    report = [
        delegated(Reply(_LINES[:_MIB], chunk_size=4_096)),
        agent("a"),
        _calls("WaitAgent", {}),
    ]
    yield Excess("a 1 MB report", "", "agent://root/a", replies=report)


def _connections(site: Site) -> Iterator[Excess]:
    def fetch(what: str, told: str, url: str, **more: object) -> Excess:
        return _calling(what, told, "WebFetch", {"url": url}, arguments=_allowing(site), **more)

    def html(body: bytes) -> str:
        return site.serve(body, content_type="text/html")

    flood = Reply("word " * 28_000_000, chunk_size=_MIB)
    yield Excess("a 140 MB reply", "more than 128 MiB", replies=[flood])
    wait = Reply("Busy", status=429, headers={"Retry-After": "600"})
    yield Excess("`Retry-After: 600`", "600|10 min", replies=[wait])
    refusals = [Reply(f"max_tokens is over {9_000 - n}", status=400) for n in range(50)]
    capped = {_CONFIG: "[models.scripted]\nmax_output = 10000"}
    yield Excess("50 refusals of an option", "over 8994", files=capped, replies=refusals)
    yield fetch("a 1 MB address", "8,000", site.serve() + "a" * _MIB)
    circle = site.serve(status=302, location=f"/{len(site.pages)}")
    yield fetch("endless redirects", "more than 10 times", circle)
    yield fetch("a 100 MB download", "over 32 MiB", site.serve(bytes(100 * _MIB)))
    bomb = site.serve(gzip.compress(bytes(64 * _MIB), 1) * 64, content_encoding="gzip")
    yield fetch("a download that unpacks to 4 GiB", "over 32 MiB", bomb)
    yield _saying("a mention of it", f"@{bomb}", "over 32 MiB")
    yield fetch("a download that stalls", "over 60 seconds", site.serve(None))
    yield fetch("20 MB of HTML", "over 10 MiB", html(b"<p>a" * 5_000_000))
    yield fetch("a page of 2 million elements", "200,000 elements", html(b"<p>a" * 2_000_000))
    yield fetch("a list just within that", "artifact", html(b"<ol>" + b"<li>a" * 199_000))
    yield fetch("a code block just within that", "artifact", html(b"<pre>" + b"a<br>" * 199_000))
    heads = html(b"<table><thead>" + b"<tr><td>a" * 20_000)
    yield fetch("a page that takes minutes to convert", "too long to convert", heads, cpu=25)
    for what, way, told in (
        ("a 2 GiB message from a worker", "frame", "over 256 MiB"),
        ("the largest one, which is no answer", "whole-frame", "mevedel: "),
    ):
        link = ("-p", "--via", shlex.join([*_UNRULY, way]), "--remote", "../project", "go")
        yield Excess(what, told, arguments=link, setup=_INSTALL)


def _servers() -> Iterator[Excess]:
    def server(what: str, way: str, user: str, model: str = "", **more: object) -> Excess:
        command, script = map(json.dumps, _UNRULY)
        config = f'[mcp.a]\ncommand = {command}\nargs = [{script}, "{way}"]'
        return Excess(f"MCP: {what}", user, model, files={_CONFIG: config}, **more)

    used = {"replies": [_calls("mcp__a__n0", {})], "arguments": (*_HEADLESS, "--allow=mcp__a__*")}
    yield server("5,000 tools", "tools", "500", r"n499\b")
    yield server("50,000 resources", "resources", "10,?000")
    yield server("5,000 prompts", "prompts", "500")
    yield server("1 MB of instructions and of a description", "wordy", "", r"\[cut\].*\[cut\]")
    yield server("an endless message", "endless", "over 16 MiB", **used)
    yield server("endless messages", "flood", "flooded", **used)
    yield server("a server that never starts", "slow", "(?s)start.*OK")


def _screens(bench: Bench) -> Iterator[Excess]:
    def reply(what: str, told: str, text: str) -> Excess:
        return _typing(what, told, "go", ENTER, replies=[Reply(text, chunk_size=500)])

    yield _typing("a 10 MB paste", "2,000,000", f"\x1b[200~{_LINES}\x1b[201~")
    yield reply("quotes 2,000 deep", r">>> \*\*end", ">" * 2_000 + " **end**")
    nested = "".join(f"{'  ' * depth}- **{depth}**\n" for depth in range(500))
    yield reply("lists 500 deep", r"499", nested)
    wide = f"{'|a' * 200}\n{'|-' * 200}\n" + f"{'|**b**' * 200}\n" * 100
    yield reply("a table of 200 columns", r"\|\*\*b\*\*\|", wide)
    crowd, browse = partial(inputs.crowded_folder, bench, 300_000), control("o")
    keys = (browse, f":d/{ENTER}", "G")
    yield Excess(
        "browsing 300,000 entries", "first 250,000", "", ["--plan"], keys=keys, folder=crowd
    )
    far = {"arguments": ("--via", "env", "--remote", "../project"), "setup": "yes | head -c 30M >a"}
    yield _typing("editing a remote file of 30 MB", "16 MiB", browse, f":a{ENTER}", "e", **far)
    yield _typing(
        "copying 10 MB", "over 1 MiB", browse, f":a{ENTER}", "vG", "y", files={"a": _LINES}
    )
    marked = {"setup": f"{_GIT}yes a line | head -c 30M > a; {_COMMIT}sed -i 1s/line/row/ a"}
    yield _typing("browsing a changed file of 30 MB", "a row", browse, f":a{ENTER}", **marked)
    vi = {"files": {_CONFIG: "vi = true"}}
    macro = ("a", ESCAPE, "qqx", f"ib{ESCAPE}q", "999999@qAend")
    yield _typing("a vi macro played a million times", "bend", *macro, **vi)
    count = ("a", ESCAPE, "yl", "9" * 12 + "pAend")
    yield _typing("a vi count of 12 digits", "aend|^end", *count, **vi)
    words = " ".join(map(str, range(50_000)))
    swap = {"file_path": "a", "old_string": words, "new_string": words.replace("1", "2")}
    edit = [_calls("Read", {"file_path": "a"}), _calls("Edit", swap), Reply(inputs.END)]
    yield _typing(
        "a changed line of 300 KB", inputs.END, "go", ENTER, files={"a": words}, replies=edit
    )
    search = (browse, "s", "line" + ENTER)
    yield _typing("700,000 lines found in the browser", "first 1,000", *search, files={"a": _LINES})


def _crowded_home(bench: Bench) -> dict[str, object]:
    return {"folder": lambda: bench.folder / "excess/home", "setup": "touch ~/{1..30000}.txt"}


def _saying(what: str, prompt: str, user: str = "", model: str = "", **more: object) -> Excess:
    return Excess(what, user, model, ("-p", prompt), **more)


def _typing(what: str, shown: str, *keys: str, **more: object) -> Excess:
    return Excess(what, shown, **{"arguments": _SCREEN, "keys": keys} | more)


def _mention(what: str, name: str, content: Content, user: str, model: str = "") -> Excess:
    return _saying(what, f"see @{name}", user, model, files={name: content})


def _calling(
    what: str, told: str, tool: str, given: Mapping[str, object], **more: object
) -> Excess:
    """`told` must be in the result, and not only in the call or in a tool's description."""
    result = rf'(?:"role":"tool"|Result of )(?:(?!"tools":).)*?(?i:{told.removeprefix("(?i)")})'
    return Excess(what, "", result, replies=[_calls(tool, given)], **more)


def _calls(tool: str, arguments: Mapping[str, object]) -> Reply:
    return Reply(tool_calls=[ToolCall(tool, dict(arguments))], chunk_size=4_096)


def _reading_all(names: Iterable[str]) -> Reply:
    return Reply(tool_calls=[ToolCall("Read", {"file_path": name}) for name in names])


def _hook(event: str, command: str) -> dict[str, str]:
    return {_CONFIG: f'[[hooks]]\nevent = "{event}"\ncommand = "{command}"'}


def _allowing(site: Site) -> tuple[str, ...]:
    return (*_HEADLESS, f"--allow=Web(127.0.0.1:{site.server_port})")


def _png(side: int) -> bytes:
    Image.new("1", (side, side)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def _noise(seed: int, side: int = 1_000) -> bytes:
    pixels = random.Random(seed).randbytes(3 * side**2)
    Image.frombytes("RGB", (side, side), pixels).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def _pdf(pages: int) -> bytes:
    document = pypdfium2.PdfDocument.new()
    for _ in range(pages):
        document.new_page(612, 792)
    document.save(data := io.BytesIO())
    return data.getvalue()
