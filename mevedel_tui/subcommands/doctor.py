"""`mevedel doctor`: one line on each thing that the client depends on. It sends no prompt."""

import argparse
import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from textwrap import TextWrapper
from typing import Literal

from ..launch import Options, launch
from ..session.models import CheckModel
from ..session.session import Session
from ..settings.files import SettingsError
from ..target.definitions import DescribeSetup, ListRoles, ListSkills
from ..target.diagnosis import (
    CheckSessionStore,
    DescribeRipgrep,
    DescribeWorker,
    FindBash,
)
from ..target.remote.destination import RemoteDestination
from ..target.shell import UnconfinedReason
from ..ui.composer.clipboard import clipboard_program
from ..values.errors import MevedelError, described
from ..values.text import printable

Finding = tuple[Literal["ok", "warn", "FAIL"], str]
_Check = Callable[[Session], Awaitable[Finding]]
_INDENT = 16


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mevedel doctor", description="Check this installation.")
    parser.add_argument("-m", "--model", default="", help="check this model")
    parser.add_argument("--trust", action="store_true", help="trust the workspace's settings")
    parser.add_argument("--remote", metavar="HOST:PATH", help="set up there, and check that too")
    parser.add_argument("--via", default="", metavar="COMMAND", help="the prefix for --remote PATH")
    given = parser.parse_args(arguments)
    if given.via and given.remote is None:
        parser.error("--via needs --remote PATH")
    remote = None if given.remote is None else RemoteDestination.parse(given.remote, given.via)
    try:
        session = launch(Options(model=given.model, trust=given.trust, remote=remote), Path.cwd())
    except MevedelError as error:
        is_remote = remote and not isinstance(error, SettingsError)
        _report("remote" if is_remote else "settings", ("FAIL", str(error)))
        return 1
    return asyncio.run(_examine(session, _REMOTE_CHECKS | _CHECKS if remote else _CHECKS))


async def _examine(session: Session, checks: dict[str, _Check]) -> int:
    failed = False
    for name, check in checks.items():
        try:
            finding = await check(session)
        except (MevedelError, OSError) as error:
            finding = "FAIL", described(error)
        _report(name, finding)
        failed |= finding[0] == "FAIL"
    await session.close()
    return int(failed)


async def _settings(session: Session) -> Finding:
    call = session.target.call
    (_, of_skills), (_, of_roles) = await call(ListSkills()), await call(ListRoles())
    problems = [*session.problems, *of_skills, *of_roles]
    if session.untrusted:
        problems.append("This workspace's settings are not trusted yet; /trust shows them.")
    path = session.places.config / "config.toml"
    sound = str(path) if path.exists() else f"the defaults, as there is no {path}"
    return ("warn", "\n".join(problems)) if problems else ("ok", sound)


async def _setup(session: Session) -> Finding:
    loaded, notes = await session.target.call(DescribeSetup())
    return "warn" if notes else "ok", "\n".join([loaded, *notes])


async def _model(session: Session) -> Finding:
    listed, found = await session.request(CheckModel())
    return "ok" if listed else "warn", found


async def _remote(session: Session) -> Finding:
    await session.target.call(DescribeWorker())  # the first call also waits for the workspace
    began = time.monotonic()
    worker = await session.target.call(DescribeWorker())
    trip = f"A round trip takes {1000 * (time.monotonic() - began):.0f} ms."
    return "ok", f"{session.places.root} on {session.places.host}\n{worker}\n{trip}"


async def _sessions(session: Session) -> Finding:
    return "ok", await session.target.call(CheckSessionStore())


async def _bash(session: Session) -> Finding:
    return "ok", await session.target.call(FindBash())


async def _ripgrep(session: Session) -> Finding:
    return "ok", await session.target.call(DescribeRipgrep())


async def _sandbox(session: Session) -> Finding:
    reason = await session.target.call(UnconfinedReason())
    return (
        ("warn", f"commands are not confined: {reason}")
        if reason
        else ("ok", "commands are confined")
    )


async def _clipboard(session: Session) -> Finding:
    if program := clipboard_program():
        return "ok", program
    return "warn", "none found; copying relies on the terminal. Images need wl-clipboard or xclip."


def _report(name: str, finding: Finding) -> None:
    level, text = finding
    lines = printable(text).split("\n")
    if sys.stdout.isatty():
        room = max((os.get_terminal_size().columns or 80) - _INDENT, 20)
        wrapper = TextWrapper(room, break_long_words=False, break_on_hyphens=False)
        lines = [part for line in lines for part in wrapper.wrap(line)]
    print(f"{level:<5}{name}".ljust(_INDENT) + f"\n{' ' * _INDENT}".join(lines))


_REMOTE_CHECKS: dict[str, _Check] = {"remote": _remote, "sessions": _sessions, "bash": _bash}
_CHECKS: dict[str, _Check] = {
    "settings": _settings,
    "set-up": _setup,
    "model": _model,
    "ripgrep": _ripgrep,
    "sandbox": _sandbox,
    "clipboard": _clipboard,
}
