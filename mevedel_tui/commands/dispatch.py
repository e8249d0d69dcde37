"""Carrying out a submitted draft: as a command, a shell line, or a message."""

import asyncio
import os
import re

from msgspec.structs import replace

from ..conversation.delivery import deliver
from ..mentions.binding import bind
from ..session.controller import Controller
from ..values.draft import Draft
from ..values.entries import Reminder
from ..values.errors import MevedelError
from ..values.events import ToolOutput, ToolStarted
from ..values.submission import Submission
from ..values.text import nearest, well_formed
from .base import Command
from .models import pick_model
from .submitting import is_shell_line, starts_with_paste
from .table import COMMANDS

_COMMAND = re.compile(r"/([a-z][a-z-]*)(?:\s+|$)")


def command_in(draft: Draft) -> tuple[Command, Draft] | None:
    """A leading path is not a command, nor is a pasted slash."""
    match = _COMMAND.match(draft.text)
    if not match or starts_with_paste(draft):
        return None
    if command := COMMANDS.get(match[1]):
        return command, draft.slice(match.end(), len(draft.text))
    if os.path.lexists(f"/{match[1][:200]}"):
        return None
    raise MevedelError(
        f"There is no command /{match[1]}; the nearest is /{nearest(match[1], COMMANDS)}. "
        "To send it as a message, put a space before it."
    )


async def dispatch(controller: Controller, submission: Submission) -> None:
    try:
        draft = await bound(controller, submission.draft)
        controller.spawn(controller.composer.remember(draft))
        if is_shell_line(draft):
            command = draft.unfolded().text[1:].strip()
            controller.runner.occupy(lambda: _shell_line(controller, command))
        elif command_in(draft) or controller.models.available or await pick_model(controller):
            await carry_out(controller, replace(submission, draft=draft))
        else:
            controller.hand_back(submission)
    except MevedelError:
        if not _is_bare_command(submission.draft):
            controller.hand_back(submission)
        raise


def _is_bare_command(draft: Draft) -> bool:
    """It has nothing to correct, and left in the composer it would join what is typed next."""
    match = _COMMAND.fullmatch(draft.text)
    return match is not None and match[1] in COMMANDS and not starts_with_paste(draft)


async def bound(controller: Controller, draft: Draft) -> Draft:
    async with controller.binding:
        return await asyncio.to_thread(bind, draft, controller.services.world)


async def carry_out(controller: Controller, submission: Submission) -> None:
    """Run a bound draft as a command, or send it."""
    if found := command_in(submission.draft):
        command, argument = found
        await command.run(controller, replace(submission, draft=argument))
    else:
        controller.send(submission)


async def _shell_line(controller: Controller, command: str) -> None:
    """The user's own command runs unconfined, and the model gets it with the next message."""
    conversation, emit = controller.conversation, controller.services.emit
    emit(ToolStarted("!", "Shell", command, conversation=conversation.name))
    gate = controller.services.gate
    outcome = await controller.services.shell.run_for_user(
        command,
        lambda text: emit(ToolOutput("!", text, conversation=conversation.name)),
        await gate.refresh(search=True),
    )
    await gate.learn_keys(outcome.text, gate.masker)
    text = well_formed(f"The user ran a command:\n$ {command}\n{outcome.text}")
    conversation.inbox.notes.append(Reminder("shell", command, text, artifacts=outcome.artifacts))
    await deliver(conversation, None)
