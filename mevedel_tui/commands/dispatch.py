"""Carrying out a submitted draft: as a command, a shell line, or a message."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from ..definitions.skills import Skill
from ..mentions.grammar import skill_mention
from ..session.requests import RunShell, Send
from ..session.session import Session
from ..target.definitions import ListSkills
from ..target.drafts import PathExists
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.submission import Submission
from ..values.text import nearest
from .aliases import ALIASES
from .base import Command, Front
from .models import pick_model
from .servers import prompt_command

_SLIP = 0.75  # two letters of four swapped are this alike
_COMMAND = re.compile(r"/([a-z][a-z-]*)(?:\s+|$)")
_SKILL = re.compile(r"/(\w[\w.:-]*)(?=\s|$)")
_OF_A_SERVER = re.compile(r"/([^\s:]+:\S+)\s*")


async def dispatch(session: Session, front: Front, message: Submission) -> bool:
    """Act on a bound draft that the user typed. False if it needs a model, and got none."""
    message = await as_message(session, message)
    if is_shell_line(message.draft):
        await session.request(RunShell(message.draft.unfolded().text[1:].strip()))
    elif not await run_command(session, front, message):
        if not (session.status.model.available or await pick_model(session, front)):
            return False
        await session.request(Send(message))
    return True


async def as_message(session: Session, message: Submission) -> Submission:
    """`/name` as `$name`, where that is a skill and not one of our commands."""
    match = _SKILL.match(draft.text) if not _starts_with_paste(draft := message.draft) else None
    if not match or match[1] in _commands():
        return message
    skills, name = await _skills(session), match[1]
    found = [each for each in skills if name in (each.plain_name, each.qualified_name)]
    found = found or [each for each in skills if each.plain_name.endswith(f":{name}")]
    if not found:
        return message
    return replace(message, draft=draft.replace(0, match.end(), skill_mention(found[0])))


async def _skills(session: Session) -> list[Skill]:
    every, _ = await session.target.call(ListSkills())
    return [skill for skill in every if skill.user_invocable]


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
    if command := _commands().get(match[1]):
        return command, draft.slice(match.end(), len(draft.text))
    if alias := ALIASES.get(match[1]):
        if alias.instead:
            raise MevedelError(f"There is no /{match[1]} here. {alias.instead}")
        return await command_in(session, draft.replace(1, match.end(1), Draft(alias.means)))
    if await session.target.call(PathExists(f"/{match[1][:200]}")):
        return None
    raise MevedelError(
        f"There is no command /{match[1]}. {await _suggestion(session, match[1])} "
        "To send it as a message, put a space before it."
    )


async def _suggestion(session: Session, typed: str) -> str:
    """Name the command that a slip of the fingers may have meant. A far guess would mislead."""
    aliases = (name for name, alias in ALIASES.items() if alias.means)
    names = [*_commands(), *aliases, *(skill.plain_name for skill in await _skills(session))]
    alike = [name for name in names if name[0] == typed[0] and abs(len(name) - len(typed)) <= 1]
    meant = nearest(typed, alike, _SLIP)
    return f"Did you mean /{meant}?" if meant else "Type / to see them all."


def is_bare_command(draft: Draft) -> bool:
    """Whether it is a known command with no argument."""
    match = _COMMAND.fullmatch(draft.text)
    known = match is not None and (match[1] in _commands() or match[1] in ALIASES)
    return known and not _starts_with_paste(draft)


def is_shell_line(draft: Draft) -> bool:
    return draft.text.startswith("!") and not _starts_with_paste(draft)


def _starts_with_paste(draft: Draft) -> bool:
    return bool(draft.pastes) and draft.pastes[0].start == 0


def _commands() -> Mapping[str, Command]:
    """The table of commands. It is loaded late, since a plain message needs none of them."""
    from .table import COMMANDS

    return COMMANDS
