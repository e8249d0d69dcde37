"""Every command, by name. Completion, the palette, help and the manual all read this."""

from collections.abc import Sequence

from ..completion.commands import CommandHint
from ..session.session import Session
from . import (
    app,
    background,
    context,
    cost,
    directives,
    masks,
    models,
    modes,
    queue,
    references,
    rewind,
    servers,
    sessions,
    skills,
    status,
    summary,
    worktrees,
)
from .aliases import ALIASES
from .base import Command

_GROUPS = (
    models,
    modes,
    context,
    summary,
    status,
    cost,
    masks,
    queue,
    rewind,
    sessions,
    worktrees,
    references,
    directives,
    skills,
    background,
    servers,
    app,
)
COMMANDS: dict[str, Command] = {each.name: each for group in _GROUPS for each in group.COMMANDS}


def command_hints(session: Session) -> Sequence[CommandHint]:
    every = (*COMMANDS.values(), *servers.prompt_commands(session.servers))
    aliases = (
        CommandHint(name, each.instead or f"The same as /{each.means}", is_alias=True)
        for name, each in ALIASES.items()
    )
    return [*(_hint(session, command) for command in every), *aliases]


def _hint(session: Session, command: Command) -> CommandHint:
    if (arguments := command.arguments) is None:
        return CommandHint(command.name, command.summary)
    return CommandHint(command.name, command.summary, lambda typed: arguments(session))
