"""Carrying out a submitted draft: as a command, a shell line, or a message."""

import re

from msgspec.structs import replace

from ..session.requests import RunShell, Send
from ..session.session import Session
from ..target.drafts import PathExists
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.submission import Submission
from ..values.text import nearest
from .base import Command, Front
from .models import pick_model
from .servers import prompt_command
from .table import COMMANDS

_COMMAND = re.compile(r"/([a-z][a-z-]*)(?:\s+|$)")
_OF_A_SERVER = re.compile(r"/([^\s:]+:\S+)\s*")


async def dispatch(session: Session, front: Front, message: Submission) -> bool:
    """Act on a bound draft that the user typed. False if it needs a model, and got none."""
    if is_shell_line(message.draft):
        await session.request(RunShell(message.draft.unfolded().text[1:].strip()))
    elif not await run_command(session, front, message):
        if not (session.status.model.available or await pick_model(session, front)):
            return False
        await session.request(Send(message))
    return True


async def run_command(session: Session, front: Front, message: Submission) -> bool:
    """Run the command in a draft. False if the draft is no command."""
    if found := await command_in(session, message.draft):
        command, argument = found
        await command.run(session, front, replace(message, draft=argument))
    return bool(found)


async def command_in(session: Session, draft: Draft) -> tuple[Command, Draft] | None:
    """The command and its argument. A leading path is not a command, nor is a pasted slash."""
    named = None if _starts_with_paste(draft) else _OF_A_SERVER.match(draft.text)
    if named and (prompt := await prompt_command(session, named[1])):
        return prompt, draft.slice(named.end(), len(draft.text))
    match = _COMMAND.match(draft.text)
    if not match or _starts_with_paste(draft):
        return None
    if command := COMMANDS.get(match[1]):
        return command, draft.slice(match.end(), len(draft.text))
    if await session.target.call(PathExists(f"/{match[1][:200]}")):
        return None
    raise MevedelError(
        f"There is no command /{match[1]}; the nearest is /{nearest(match[1], COMMANDS)}. "
        "To send it as a message, put a space before it."
    )


def is_bare_command(draft: Draft) -> bool:
    """Whether it is a known command with no argument."""
    match = _COMMAND.fullmatch(draft.text)
    return match is not None and match[1] in COMMANDS and not _starts_with_paste(draft)


def is_shell_line(draft: Draft) -> bool:
    return draft.text.startswith("!") and not _starts_with_paste(draft)


def _starts_with_paste(draft: Draft) -> bool:
    return bool(draft.pastes) and draft.pastes[0].start == 0
