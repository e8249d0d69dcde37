"""Remakes screenshots/ from one session in the real app: `.venv/bin/python -m scripts.screenshots`.

The model is the scripted one, and its commands really run. Needs git, `rsvg-convert` and the Fira
Code font.
"""

import asyncio
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from testkit.pictures import write_png
from testkit.scenes import ANSWER, FILES, make_repository
from testkit.screens import at_the_screen
from testkit.scripted_server import Reply, ScriptedServer, ToolCall
from testkit.scripting import call, model_environment, patch, until

FOLDER = Path(__file__).parent.parent / "screenshots"
WIDE, NARROW = (160, 45), (112, 34)
SETTINGS = """\
models.scripted.price = { input = 3, output = 15, cached = 0.3 }
permissions.allow = ["Bash(pytest:*)"]
"""

RECONCILER, TEST = "billing/quartz_reconciler.py", "tests/test_quartz_reconciler.py"
SIZES = {  # of the files whose text no picture shows, in functions
    "billing/importers/camt053.py": 92,
    "billing/importers/csv_export.py": 41,
    "billing/importers/mt940.py": 118,
    "billing/invoices.py": 134,
    "billing/payments.py": 77,
    "billing/quarterly_report.py": 48,
    "billing/refunds.py": 36,
    "billing/rounding.py": 14,
    "billing/statements.py": 63,
    "billing/tax.py": 55,
    "billing/webhooks.py": 29,
    "migrations/0042_unique_reference.py": 11,
    "tests/test_invoices.py": 57,
    "tests/test_quarterly_report.py": 22,
    "web/query_builder.py": 31,
}
FUNCTION = "def test_{0}():\n    n = sum(amount for amount in range({0}))\n    assert n >= 0\n\n\n"
PROJECT = {
    **FILES,
    **{path: "".join(map(FUNCTION.format, range(size))) for path, size in SIZES.items()},
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = --tb=short -p no:cacheprovider\n",
    "AGENTS.md": "# Quartz\n\n" + "Money is a Decimal, and never a float.\n" * 34,
    "statements/2026-02.csv": "day,amount\n" + "3,49.00\n" * 310,
    "statements/2026-03.csv": "day,amount\n" + "3,49.00\n" * 470,
    **{f"docs/decisions/000{n}.md": "Round half to even.\n" * 90 for n in (1, 2, 3)},
    "billing/ledger.py": """\
from collections import namedtuple

Entry = namedtuple("Entry", "day amount")
Ledger = namedtuple("Ledger", "entries")
""",
    TEST: """\
from decimal import Decimal

from billing.ledger import Entry, Ledger
from billing.quartz_reconciler import reconcile

CHARGE = Entry(3, Decimal("49.00"))


def test_a_cent_of_rounding_is_forgiven():
    unmatched = reconcile(Ledger([CHARGE]), [Entry(3, Decimal("49.01"))])
    assert len(unmatched) == 0
""",
}
TASKS = (
    "Use each ledger entry up once it has matched",
    "Forgive a cent of rounding, as the docs promise",
    "Check the quarterly report against last year's statements",
)
FIX = patch(
    f"*** Update File: {RECONCILER}",
    "@@",
    '-TOLERANCE = Decimal("0.01")',
    '+TOLERANCE = Decimal("0.05")',
    "@@",
    '-    """Return the bank lines that no ledger entry explains."""',
    '+    """Return the bank lines that no unused ledger entry explains."""',
    "@@",
    "-        match = closest(by_day[line.day], line.amount)",
    "+        match = closest(unused := by_day[line.day], line.amount)",
    "         if match is None:",
    "             unmatched.append(line)",
    "+        else:",
    "+            unused.remove(match)  # an entry explains one line",
)


def tasks(done):
    states = ["done"] * done + ["active"] + ["pending"] * len(TASKS)
    return call(
        "Tasks", tasks=[{"text": t, "status": s} for t, s in zip(TASKS, states, strict=False)]
    )


def read(*paths):
    return Reply(tool_calls=[ToolCall("Read", {"file_path": path}) for path in paths])


class Shoot:
    def __init__(self, user, server):
        self.user, self.server = user, server

    def say(self, message, *replies):
        self.server.enqueue(*(replace(reply, cached=0.93) for reply in replies))
        self.user.say(message)

    async def idle(self, *texts):
        await self.user.sees(*texts)
        await until(lambda: not self.user.interface.session.status.busy)

    async def picture(self, name, *texts, size=NARROW):
        await self.user.pilot.resize_terminal(*size)
        await self.user.sees(*texts)
        await self.user.pilot.pause(1)  # for the next frame, and a lexer that loads in a thread
        print(write_png(self.user.app.export_screenshot(title="mevedel"), FOLDER / f"{name}.png"))

    async def leave(self, *keys):
        self.user.press(*keys)
        await self.user.is_back()

    async def investigate(self):
        steps = [*map(read, SIZES), call("Grep", pattern=r"reconcile\(")]
        question = f"Why does @{RECONCILER} miss double charges? See @docs/reconciliation.md"
        question += ", @statements/*.csv and @git:diff"
        self.say(question, *steps, Reply(ANSWER))
        await self.idle("an entry explains one line")
        self.user.press(*"Add a case to @qr")
        await self.picture("completion", TEST)
        self.user.press("escape", "ctrl+u")
        self.user.press(*"Fix @symbol:closest as @docs/reconciliation.md:1-3 and ")
        self.user.press(*"@https://example.org/rounding say. Keep @git:diff, and check ")
        self.user.press(*"@docs/decisions/*.md too. ")
        await self.picture("mentions", "at send", "3 files")
        self.user.press("ctrl+u", *f"Is the tolerance in @{RECONCILER}#closest right? ", "ctrl+t")
        await self.picture("preview", "New message", "def closest", size=(132, 40))
        await self.leave("ctrl+t")
        self.user.press("ctrl+u")
        self.say("/theme light")
        await self.picture("light", "■ results", size=WIDE)
        self.say("/theme dark")

    async def steer(self, root):
        self.say("/pin docs/")
        await self.user.sees("Kept word for word")
        self.say("/drop test_invoices")
        await self.user.sees("No longer sent")
        (root / "billing/tax.py").write_text("RATE = 19\n")
        self.user.press("f2")
        await self.user.is_asked("s sort")
        self.user.press("s", "slash", *"reconciler attachments", "enter", "escape")
        await self.picture("context", "stale", "Matches bank lines", size=(160, 36))
        await self.leave("escape")

    async def mend(self):
        test = call("Bash", command="pytest -q")
        edit = call("Edit", file_path=RECONCILER, old_string="< TOL", new_string="<= TOL")
        cause = "A difference of exactly one cent is refused, since `closest` compares with `<`."
        last = "The tests pass. The report calls `reconcile` too, so I am checking its totals next."
        steps = tasks(0), FIX, test, replace(edit, text=cause), test, tasks(2)
        self.say("Fix it, and run the tests", *steps, Reply(last + " " * 900, rate=5))
        await self.user.is_asked("Review patch")
        self.user.press("n", "y")
        await self.picture("review", "rejected")
        await self.user.pilot.resize_terminal(*WIDE)
        self.user.press("a")
        await self.picture("task", "totals next", size=WIDE)
        await self.idle()
        await self.user.front.browse(RECONCILER, 17)
        await self.user.sees("def reconcile")
        self.user.press("v", *"j" * 6)
        await self.picture("browser", "17-23")


async def shoot(home, server):
    (settings := home / ".config/mevedel/config.toml").parent.mkdir(parents=True)
    settings.write_text(SETTINGS)
    (home / ".gitconfig").write_text("[init]\ndefaultBranch = double-charges\n")
    make_repository(root := home / "quartz", PROJECT)
    async with at_the_screen(root, NARROW) as user:
        session = Shoot(user, server)
        await session.investigate()
        await session.steer(root)
        await session.mend()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, ScriptedServer() as server:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(model_environment(server, HOME=home, PATH=path, COLORTERM="truecolor"))
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        asyncio.run(shoot(Path(home), server))
