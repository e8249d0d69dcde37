"""`mevedel doctor`: one line on each thing that the client depends on. It sends no prompt."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from ..launch import Options, launch
from ..providers.selection import NO_MODEL_HELP, refine, spelling_of
from ..session.controller import Controller
from ..target.definitions import ListRoles, ListSkills
from ..target.diagnosis import DescribeRipgrep, ExplainUnconfined
from ..ui.composer.clipboard import clipboard_program
from ..values.errors import MevedelError, described
from ..values.text import compact_number, printable

Finding = tuple[Literal["ok", "warn", "FAIL"], str]


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mevedel doctor", description="Check this installation.")
    parser.add_argument("-m", "--model", default="", help="check this model")
    parser.add_argument("--trust", action="store_true", help="trust the workspace's settings")
    given = parser.parse_args(arguments)
    try:
        controller = launch(Options(model=given.model, trust=given.trust), Path.cwd())
    except MevedelError as error:
        _report("settings", ("FAIL", str(error)))
        return 1
    return asyncio.run(_examine(controller))


async def _examine(controller: Controller) -> int:
    failed = False
    for name, check in _CHECKS.items():
        try:
            finding = await check(controller)
        except (MevedelError, OSError) as error:
            finding = "FAIL", described(error)
        _report(name, finding)
        failed |= finding[0] == "FAIL"
    await controller.services.close()
    return int(failed)


async def _settings(controller: Controller) -> Finding:
    call = controller.services.target.call
    (_, of_skills), (_, of_roles) = await call(ListSkills()), await call(ListRoles())
    problems = [*controller.problems, *of_skills, *of_roles]
    if controller.untrusted:
        problems.append("This workspace's settings are not trusted yet; /trust shows them.")
    path = controller.services.places.config / "config.toml"
    sound = str(path) if path.exists() else f"the defaults, as there is no {path}"
    return ("warn", "\n".join(problems)) if problems else ("ok", sound)


async def _model(controller: Controller) -> Finding:
    services = controller.services
    if not (model := services.model):
        return "FAIL", NO_MODEL_HELP
    listed = [each.name for each in await services.client.models(model.endpoint)]
    model = await refine(model, services.client, services.settings, controller.models.environ)
    if model.name not in listed:
        return "warn", f"the server answers, but does not list {model.name}"
    return "ok", f"{spelling_of(model)}, {compact_number(model.window)} tokens"


async def _ripgrep(controller: Controller) -> Finding:
    return "ok", await controller.services.target.call(DescribeRipgrep())


async def _sandbox(controller: Controller) -> Finding:
    reason = await controller.services.target.call(ExplainUnconfined())
    return (
        ("warn", f"commands are not confined: {reason}")
        if reason
        else ("ok", "commands are confined")
    )


async def _clipboard(controller: Controller) -> Finding:
    if program := clipboard_program():
        return "ok", program
    return "warn", "none found; copying relies on the terminal. Images need wl-clipboard or xclip."


def _report(name: str, finding: Finding) -> None:
    level, text = finding
    print(f"{level:<5}{name:<11}" + printable(text).replace("\n", "\n" + " " * 16))


_CHECKS: dict[str, Callable[[Controller], Awaitable[Finding]]] = {
    "settings": _settings,
    "model": _model,
    "ripgrep": _ripgrep,
    "sandbox": _sandbox,
    "clipboard": _clipboard,
}
