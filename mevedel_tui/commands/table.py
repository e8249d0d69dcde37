"""Every command, by name. Completion, the palette, help and the manual all read this."""

from collections.abc import Sequence

from ..completion.commands import CommandHint
from ..session.controller import Controller
from . import app as interface
from . import context, directives, masks, models, modes, references, sessions
from . import inspect as owners
from . import queue as turns
from . import rewind as rewinding
from .base import Command

_GROUPS = (
    models,
    modes,
    context,
    masks,
    turns,
    rewinding,
    sessions,
    references,
    directives,
    owners,
    interface,
)
COMMANDS: dict[str, Command] = {each.name: each for group in _GROUPS for each in group.COMMANDS}


def command_hints(controller: Controller) -> Sequence[CommandHint]:
    return [_hint(controller, command) for command in COMMANDS.values()]


def _hint(controller: Controller, command: Command) -> CommandHint:
    if (arguments := command.arguments) is None:
        return CommandHint(command.name, command.summary)
    return CommandHint(command.name, command.summary, lambda typed: arguments(controller))
