"""The main views, reached by keys in the real app. They serve the snapshot tests."""

import subprocess
from contextlib import asynccontextmanager

from testkit.screens import at_the_screen
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import patch, until

RECONCILER = '''\
"""Matches bank lines to ledger entries."""

from collections import defaultdict
from decimal import Decimal

from .ledger import Entry, Ledger

TOLERANCE = Decimal("0.01")


def reconcile(ledger: Ledger, lines: list[Entry]) -> list[Entry]:
    """Return the bank lines that no ledger entry explains."""
    by_day = defaultdict(list)
    for entry in ledger.entries:
        by_day[entry.day].append(entry)

    unmatched = []
    for line in lines:
        match = closest(by_day[line.day], line.amount)
        if match is None:
            unmatched.append(line)
    return unmatched


def closest(entries: list[Entry], amount: Decimal) -> Entry | None:
    """The entry nearest to an amount, within the tolerance."""
    near = [e for e in entries if abs(e.amount - amount) < TOLERANCE]
    return min(near, key=lambda e: abs(e.amount - amount), default=None)
'''

FILES = {
    "README.md": "# Quartz\n\nBilling for small shops.\n",
    "billing/quartz_reconciler.py": RECONCILER,
    "billing/ledger.py": "class Entry: ...\n\n\nclass Ledger: ...\n" * 12,
    "billing/quarterly_report.py": "from .quartz_reconciler import reconcile\n\nreconcile(a, b)\n",
    "billing/exchange_rates.py": "RATES = {}\n",
    "docs/reconciliation.md": "# Reconciliation\n\nEach bank line matches one entry.\n" * 30,
    "tests/test_quartz_reconciler.py": "def test_twice():\n    assert reconcile(ledger, [a, a])\n",
    "web/query_results.ts": "export {};\n",
}

ANSWER = """\
**One ledger entry can explain several bank lines.** `reconcile` finds a match at \
billing/quartz_reconciler.py:19 but never uses it up, so a double charge goes unnoticed.

| Bank lines | Ledger entries | Reported | Should be |
|---|---|---|---|
| 49.00, 49.00 | 49.00 | none | one line |
| 49.01 | 49.00 | one line | none |

Take each entry out once it has matched:

```python
if match is None:
    unmatched.append(line)
else:
    by_day[line.day].remove(match)  # an entry explains one line
```
"""

FIX = patch(
    "*** Update File: billing/quartz_reconciler.py",
    "@@",
    "             unmatched.append(line)",
    "+        else:",
    "+            by_day[line.day].remove(match)  # an entry explains one line",
    "     return unmatched",
    "@@",
    "-    near = [e for e in entries if abs(e.amount - amount) < TOLERANCE]",
    "+    near = [e for e in entries if abs(e.amount - amount) <= TOLERANCE]",
    "*** Update File: docs/reconciliation.md",
    "@@",
    "+Each entry explains one bank line at most.",
    "*** End of File",
)


async def conversation(user, server):
    calls = [
        ToolCall("Grep", {"pattern": r"reconcile\(", "path": "billing"}),
        ToolCall("Read", {"file_path": "billing/ledger.py"}),
    ]
    server.enqueue(Reply(tool_calls=calls[:1]), Reply(tool_calls=calls[1:]), Reply(ANSWER))
    user.say("Why does @billing/quartz_reconciler.py miss double charges?")
    await user.sees("an entry explains one line")
    await until(lambda: not user.interface.session.status.busy)


async def completion(user, server):
    await conversation(user, server)
    user.press(*"Add a case to @qr")
    await user.sees("tests/test_quartz_reconciler.py")


async def tray(user, server):
    await conversation(user, server)
    (user.interface.session.places.home / "bank.csv").write_text("day,amount\n")
    user.press(*"Check @billing/quartz_reconciler.py against @docs/reconciliation.md#L1-40, ")
    user.press(*"@file:~/bank.csv and @file:billing/refunds.py ")
    await user.sees("unchanged", "needs permission", "missing")


async def preview(user, server):
    await conversation(user, server)
    user.press(*"Is the tolerance in @billing/quartz_reconciler.py#L25-28 right? ", "ctrl+t")
    await user.is_asked("New message", "def closest")


async def browser(user, server):
    await user.front.browse("billing/quartz_reconciler.py", 17)
    await user.sees("def reconcile")
    user.press("v", "j", "j", "j", "j", "j")
    await user.sees("17-22")


async def review(user, server):
    await conversation(user, server)
    server.enqueue(FIX)
    user.say("Fix it")
    await user.is_asked("Review patch")
    user.press("y", "n")
    await user.sees("rejected")


async def welcome(user, server):
    await user.sees("Ctrl+O", "Loaded")


SCENES = {
    each.__name__: each
    for each in (
        welcome,
        conversation,
        completion,
        tray,
        preview,
        browser,
        review,
    )
}


def make_repository(root, files):
    """Commit the files, and leave one change uncommitted."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.invalid commit -m a"):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)
    (root / "web/query_results.ts").write_text("export const edited = true;\n")


@asynccontextmanager
async def staged(name, root, server, size):
    make_repository(root, FILES)
    async with at_the_screen(root, size) as user:
        await SCENES[name](user, server)
        await user.pilot.pause(0.3)  # for the next frame, and a lexer that loads in a thread
        yield user
