"""`mevedel login`: the first run's questions, on a plain terminal or from a pipe.

A key is never an argument, which the shell's history and other users' `ps` would show.
"""

import argparse
import asyncio
import sys
from contextlib import suppress
from getpass import getpass
from pathlib import Path
from signal import SIGINT, default_int_handler, signal
from typing import get_args

from ..commands.login import PROVIDERS, WHERE, forget, set_up
from ..launch import Options, launch
from ..session.models import ListLogins
from ..session.session import Session
from ..values.errors import MevedelError
from ..values.events import Event, Said
from ..values.model import Dialect
from ..values.questions import Question
from ..values.text import one_line


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "mevedel login", description="Keep a provider and its key. The key can be piped in."
    )
    add = parser.add_argument
    add("provider", nargs="?", default="", metavar="PROVIDER", help="its name, or an address")
    add("-m", "--model", default="", metavar="NAME", help="the model to use there")
    add("--api", choices=get_args(Dialect), help="what the server at that address speaks")
    add("--list", action="store_true", help="list the logins that are kept")
    add("--forget", action="store_true", help="forget this provider and its key")
    given = parser.parse_args(arguments)
    if given.forget and not given.provider:
        parser.error("--forget needs a PROVIDER; --list names them")
    # `local` leaves the settings' model unchosen, as its key may be the one that is missing.
    return asyncio.run(_carry_out(launch(Options(local="", peek=True), Path.cwd()), given))


async def _carry_out(session: Session, given: argparse.Namespace) -> int:
    signal(SIGINT, default_int_handler)  # asyncio's own would leave a prompt waiting
    session.watch(_hear)
    try:
        if given.list:
            for name, note in await session.request(ListLogins()):
                print(one_line(f"{name}: {note}"))
        elif given.forget:
            await forget(session, given.provider)
        else:
            await _log_in(session, given)
    finally:
        await session.close()
    return 0


async def _log_in(session: Session, given: argparse.Namespace) -> None:
    prompts = _LinePrompts()
    name = given.provider or await prompts.choose(Question(WHERE, PROVIDERS))
    options = {"api": given.api, "model": given.model}
    if not (name and await set_up(session, prompts, name, new_key=True, **options)):
        raise MevedelError("An answer is missing, so nothing is kept.")


class _LinePrompts:
    async def choose(self, question: Question) -> str | None:
        keys: dict[str, str] = {}
        for number, option in enumerate(question.options, 1):
            keys |= dict.fromkeys((str(number), option.key, option.label), option.key)
            row = f"{number:>3}  {one_line(option.label):<18} {one_line(option.note)}"
            print(row, file=sys.stderr)
        while answer := await self.enter(f"{question.title} (1-{len(question.options)})"):
            if answer in keys:
                return keys[answer]
            if not sys.stdin.isatty():
                raise MevedelError("That answer is not in the list.")
        return question.default or None

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        if not sys.stdin.isatty():
            return sys.stdin.readline().strip()
        with suppress(EOFError):
            if secret:
                return getpass(f"{one_line(title)}: ")
            print(f"{one_line(title)}: ", end="", file=sys.stderr, flush=True)
            return input().strip()
        return None


def _hear(event: Event) -> None:
    if isinstance(event, Said):
        print(one_line(event.text), file=sys.stdout if event.level == "info" else sys.stderr)
