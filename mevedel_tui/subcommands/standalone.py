"""A workspace without a conversation, for the subcommands. What would ask the user is denied."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from ..launch import Options, open_workspace
from ..target.base import Call
from ..target.events import TargetEvent, Warned
from ..values.errors import MevedelError
from ..values.text import printable

Work = Callable[[Call], Awaitable[Iterable[str]]]


def answer(work: Work, options: Options) -> int:
    """Print the lines that `work` gives, or its error, and give the exit status."""
    try:
        lines = asyncio.run(_carried_out(work, options))
    except MevedelError as error:
        _hear(Warned(f"Error: {error}"))
        return 1
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)
    return 0


async def _carried_out(work: Work, options: Options) -> Iterable[str]:
    target = open_workspace(options, Path.cwd())
    target.watch(_hear)
    try:
        return await work(target.call)
    finally:
        await target.close()


def _hear(event: TargetEvent) -> None:
    if isinstance(event, Warned):
        print(printable(event.text), file=sys.stderr)
