"""`mevedel doctor`: one line on each thing that the client depends on. It sends no prompt."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from ..launch import Options, launch
from ..session.models import CheckModel
from ..session.session import Session
from ..target.definitions import ListRoles, ListSkills
from ..target.diagnosis import DescribeRipgrep, ExplainUnconfined
from ..ui.composer.clipboard import clipboard_program
from ..values.errors import MevedelError, described
from ..values.text import printable

Finding = tuple[Literal["ok", "warn", "FAIL"], str]


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mevedel doctor", description="Check this installation.")
    parser.add_argument("-m", "--model", default="", help="check this model")
    parser.add_argument("--trust", action="store_true", help="trust the workspace's settings")
    given = parser.parse_args(arguments)
    try:
        session = launch(Options(model=given.model, trust=given.trust), Path.cwd())
    except MevedelError as error:
        _report("settings", ("FAIL", str(error)))
        return 1
    return asyncio.run(_examine(session))


async def _examine(session: Session) -> int:
    failed = False
    for name, check in _CHECKS.items():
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


async def _model(session: Session) -> Finding:
    listed, found = await session.request(CheckModel())
    return "ok" if listed else "warn", found


async def _ripgrep(session: Session) -> Finding:
    return "ok", await session.target.call(DescribeRipgrep())


async def _sandbox(session: Session) -> Finding:
    reason = await session.target.call(ExplainUnconfined())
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
    print(f"{level:<5}{name:<11}" + printable(text).replace("\n", "\n" + " " * 16))


_CHECKS: dict[str, Callable[[Session], Awaitable[Finding]]] = {
    "settings": _settings,
    "model": _model,
    "ripgrep": _ripgrep,
    "sandbox": _sandbox,
    "clipboard": _clipboard,
}
