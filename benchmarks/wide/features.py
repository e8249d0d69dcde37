"""Features on large inputs, through each front. `SCENARIOS` lists them."""

import random
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call
from tests.support import documents
from tests.support.site import Site

from ..peerbench import workloads
from . import inputs
from .driving import BACKSPACE, ENTER, ESCAPE, Bench, control
from .figures import Figure
from .fronts import Front, front
from .inputs import END, NEEDLE

_AUTO = "--mode", "full-auto"
_CLEAR = f"\x1ba{BACKSPACE}"
_F2, _F3 = "\x1bOQ", "\x1bOR"


def hello(user: Front, rng: random.Random, size: int) -> None:
    user.start("Start, until the status line or a session")
    user.say("A short turn", "hi")


def replies(user: Front, rng: random.Random, size: int) -> None:
    user.start()
    user.say("A reply of Markdown", "go", text=inputs.markdown(rng, size * 1000))
    user.say("A reply of Python", "go", text=inputs.fence(rng, size * 25))
    user.say("A reply that is one table", "go", text=inputs.table(rng, size * 15))
    user.say("A reply that is one paragraph", "go", text=inputs.paragraph(rng, size * 1000))


def mentions(user: Front, rng: random.Random, files: int) -> None:
    names = inputs.modules(user.bench.project, rng, files)
    user.start()
    user.say("File mentions", " ".join(f"@{name}" for name in names), sends="_99 = ")


def context(user: Front, rng: random.Random, entries: int) -> None:
    user.start("Resume", session=inputs.session(user.bench, rng, entries))
    user.view("`/context`", "/context", "results")
    user.press("", "G")
    user.repeat("Pin or drop in it", "pkdkpkdk")
    user.press("", "q")
    user.say("A turn that folds", "hi", sends="[folded")
    user.say("The next turn", "again")
    user.command("`/drop` 2,500 items", "/drop main.py", " more")
    user.command("`/restore` them", "/restore main.py", "Sent as usual")
    user.command("`/cost`", "/cost", "Last turn")
    user.command("`/undo` of a message", "/undo", "Took back")


def panel(user: Front, rng: random.Random, entries: int) -> None:
    user.start(session=inputs.session(user.bench, rng, entries))
    user.say("", "hi")
    user.press("", _F2, "results")
    user.press("", "b")
    reads = [call("Read", file_path=name) for name in inputs.modules(user.bench.project, rng, 10)]
    user.say("Ten steps beside the context's panel", "go", *reads)


def stale(user: Front, rng: random.Random, files: int) -> None:
    inputs.modules(user.bench.project, rng, files)
    user.start()
    user.say("A glob mention", "@module_*.py", sends=f"module_{files - 1}.py")
    inputs.modules(user.bench.project, rng, files)
    user.say("A turn after you change them all", "go", sends="has changed since")


def undo(user: Front, rng: random.Random, files: int) -> None:
    inputs.modules(user.bench.project, rng, files)
    workloads.commit(user.bench.project)
    user.start("", *_AUTO)
    user.say(
        "A command that changes each file", "go", call("Bash", command="sed -i 5s/get/pop/ mod*")
    )
    user.view("`/diff`", "/diff", f"{files:,} files +", text=".pop(")
    user.press("", "q")
    user.say("A `@git:diff` mention", "@git:diff", sends=".pop(")
    user.command("`/rewind` of those changes", "/rewind 2 both", "Restored")


def large_file(user: Front, rng: random.Random, lines: int) -> None:
    user.start("", *_AUTO)
    write = ToolCall("Write", {"file_path": "big.py", "content": inputs.code(rng, lines) + NEEDLE})
    user.say("Write", "go", Reply(tool_calls=[write], chunk_size=400))
    edit = call("Edit", file_path="big.py", old_string=NEEDLE, new_string=END)
    user.say("Edit", "go", edit, sends=END)
    user.view("`/diff` of it", "/diff", "1 file +", text=END)


def masking(user: Front, rng: random.Random, lines: int) -> None:
    rows = inputs.code(rng, lines).splitlines()
    rows[::50] = (f"token = ghp_{rng.randbytes(18).hex()}" for _ in rows[::50])
    (user.bench.project / "out.txt").write_text("\n".join(rows))
    user.start("", *_AUTO)
    user.say("Masking a command's output", "go", call("Bash", command="cat out.txt"), sends="token")


def symbol(user: Front, rng: random.Random, files: int) -> None:
    for number, name in enumerate(inputs.modules(user.bench.project, rng, files)):
        with (user.bench.project / name).open("a") as module:
            module.write(f"def handle_{number}():\n    return '{NEEDLE}{number}'\n")
    user.start()
    user.press("The `@symbol:` menu", "@symbol:handle_7", "module_7.py")
    user.press("", _CLEAR)
    user.say("A `@symbol:` mention", "@symbol:handle_9", sends=f"{NEEDLE}9")


def papers(user: Front, rng: random.Random, parts: int) -> None:
    texts, root = [NEEDLE, *(inputs.words(rng, 30) for _ in range(parts))], user.bench.project
    cells = (documents.code(text, documents.printed(inputs.code(rng, 5))) for text in texts)
    (root / "a.ipynb").write_bytes(documents.notebook(*cells))
    (root / "a.docx").write_bytes(documents.word(*texts))
    page = "".join(f"<h2>Part</h2><p><a href='/a'>See</a> {text}</p>" for text in texts)
    user.enter_context(site := Site())
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    user.callback(site.shutdown)
    user.start("", "--allow", "Web(127.0.0.1)", *_AUTO)
    user.say("A notebook mention", "@a.ipynb", sends="cell 1")
    edit = call("Edit", file_path="a.ipynb", old_string=NEEDLE, new_string=END)
    user.say("A notebook edit", "go", edit)
    user.say("A Word mention", "@a.docx", sends="a.docx")
    user.say(
        "A page mention", f"@{site.serve(page.encode(), Content_Type='text/html')}", sends="[See]"
    )


def picker(user: Front, rng: random.Random, sessions: int) -> None:
    inputs.session(user.bench, rng, 40, first=f"The oldest {inputs.words(rng, 60)} {NEEDLE}")
    for _ in range(sessions):
        inputs.session(user.bench, rng, 40, first=f"Task {inputs.words(rng, 5)}")
    user.start()
    user.view("`/resume`", "/resume", "Esc c")
    user.press("Search what was said", NEEDLE[:9], "The oldest")


def agents(user: Front, rng: random.Random, count: int) -> None:
    user.start()
    steps = []
    for number in range(count):
        steps += call("Agent", task_name=f"scout{number}", message=NEEDLE), call("WaitAgent")
    report = Reply(inputs.markdown(rng, 5_000), when=lambda asked: b"WaitAgent" not in asked.body)
    user.bench.server.enqueue(*[report] * count)
    user.say("A turn of agents, one after another", "go", *steps)
    user.view("`/agents`", "/agents", f"0 of {count} at work", text="scout0")


def parallel(user: Front, rng: random.Random, sessions: int) -> None:
    user.start()
    for number in range(sessions):
        user.bench.server.enqueue(Reply(f"Reply {number}. {inputs.markdown(rng, 50_000)}", rate=5))
        user.press("", f"go{ENTER}", f"Reply {number}.")
        user.command("`/new` while the others stream", "/new", f"{number + 1} working")
    user.press("", _F3, "Open sessions")
    user.press("Switch to one", ENTER, lambda screen: "Open sessions" not in screen)


def worktree(user: Front, rng: random.Random, files: int) -> None:
    inputs.modules(user.bench.project, rng, files)
    workloads.commit(user.bench.project)
    user.start("", *_AUTO)
    user.say("", "go", call("Bash", command="sed -i 5s/get/pop/ module_1*"))
    user.command("`/fork --worktree`", "/fork --worktree side", "worktrees")
    user.view("`/worktree diff`", "/worktree diff", "files +")


def imported(user: Front, rng: random.Random, count: int) -> None:
    rules = [f"Read(./private_{number}/**)" for number in range(count)]
    files = {"settings.json": str({"permissions": {"deny": rules}}).replace("'", '"')}
    for n in range(count):
        body = f"description: {inputs.words(rng, 15)}\n---\n{inputs.paragraph(rng, 2_000)}\n"
        files[f"skills/skill{n}/SKILL.md"] = f"---\nname: skill{n}\n{body}"
        files[f"commands/task{n}.md"] = f"---\n{body}"
        files[f"rules/rule{n}.md"] = f"---\npaths: ['part{n}/**/*.py']\n{body}"
    for name, text in files.items():
        (path := user.bench.project / ".claude" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    user.start("Start with another client's set-up", *_AUTO)
    user.say("The first turn with it", "hi", sends="skill1")
    steps = call("Read", file_path="main.py"), call("Grep", pattern="a"), call("Bash", command="ls")
    user.say("A Read, a Grep and a command with it", "go", *steps)


def marks(user: Front, rng: random.Random, lines: int) -> None:
    rows = inputs.code(rng, lines).splitlines()
    (path := user.bench.project / "big.py").write_text("\n".join(rows))
    workloads.commit(user.bench.project)
    rows[50::100] = (END for _ in rows[50::100])
    path.write_text("\n".join(rows))
    user.start()
    user.press("", control("o"), "big.py")
    user.press("", ":big.py:1")
    user.press("The browser opens a changed file", ENTER, "_20 = ")
    user.repeat("The next mark", "n" * 10)


def vi(user: Front, rng: random.Random, lines: int) -> None:
    (settings := user.bench.home / ".config/mevedel/config.toml").parent.mkdir(
        parents=True, exist_ok=True
    )
    settings.write_text("vi = true\n")
    user.callback(settings.unlink)
    user.start()
    text = inputs.code(rng, lines)
    for what, draft in {
        "Vi keys": text,
        "Vi keys, all on one line": text.replace("\n", " "),
    }.items():
        user.press("", f"\x1b[200~{draft}\x1b[201~", "[pasted")
        user.press("", "\x1bo")
        user.press("", ESCAPE)
        user.repeat(what, ["gg0VGrx", "u", "gggUG", "u", "gg>G", "u", "daw", "u", 'di"', "u"])
        user.press("", "ggcG")


class Scenario(NamedTuple):
    play: Callable[[Front, random.Random, int], None]
    size: int
    unit: str
    fronts: str  # besides the full screen: those in which it does other work


SCENARIOS = (
    Scenario(hello, 0, "", "inline headless ACP remote"),
    Scenario(replies, 200, "KB", "inline headless ACP"),
    Scenario(mentions, 100, "files", "headless"),
    Scenario(context, 10_000, "entries", "inline headless ACP remote"),
    Scenario(panel, 10_000, "entries", ""),
    Scenario(stale, 500, "files", "headless"),
    Scenario(undo, 3_000, "files", "headless ACP remote"),
    Scenario(large_file, 20_000, "lines", "headless ACP remote"),
    Scenario(masking, 200_000, "lines", "headless"),
    Scenario(symbol, 3_000, "files", "headless"),
    Scenario(papers, 2_000, "parts", "headless"),
    Scenario(picker, 1_000, "sessions", ""),
    Scenario(agents, 10, "agents", "headless remote"),
    Scenario(parallel, 3, "sessions", "inline remote"),
    Scenario(worktree, 3_000, "files", ""),
    Scenario(imported, 300, "of each kind", "headless"),
    Scenario(marks, 50_000, "lines", "inline"),
    Scenario(vi, 5_000, "lines", "inline"),
)


def measure(scenario: Scenario, bench: Bench, rng: random.Random) -> Iterator[Figure]:
    for name in ("full screen", *scenario.fronts.split()):
        bench.project = workloads.small_project(bench.folder / name.split()[0], bench.seed)
        with front(name, bench) as user:
            scenario.play(user, rng, scenario.size)
        size = f"{scenario.size:,} {scenario.unit}" if scenario.size else ""
        yield from (Figure(what, name, size, cost) for what, cost in user.costs.items() if what)
