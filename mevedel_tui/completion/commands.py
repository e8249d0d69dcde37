"""Completes `/` commands and their arguments."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct

from ..target.base import Call
from ..target.definitions import ListSkills
from ..values.draft import Draft
from .matching import MenuOption, offer
from .source import Completion, TypedToken


class CommandHint(Struct, frozen=True):
    name: str  # without the slash
    summary: str
    # From all that is typed after the name to what could stand there, each with a note.
    arguments: Callable[[str], Awaitable[Sequence[tuple[str, str]]]] | None = None


async def complete_command(
    call: Call, hints: Callable[[], Sequence[CommandHint]], typed: TypedToken
) -> Completion | None:
    commands = hints()
    name, space, argument = typed.query.partition(" ")
    if not space:
        options = [
            MenuOption(f"/{hint.name}", hint.summary, Draft(f"/{hint.name}")) for hint in commands
        ]
        taken = {hint.name for hint in commands}
        for skill in (await call(ListSkills()))[0]:
            if skill.user_invocable:
                label = f"/{skill.qualified_name if skill.name in taken else skill.name}"
                about = " · ".join(filter(None, (skill.argument_hint, skill.description)))
                options.append(MenuOption(label, about, Draft(label)))
        return offer(typed, options, f"/{name}")
    hint = next((hint for hint in commands if hint.name == name), None)
    if hint is None or hint.arguments is None:
        return None
    argument = argument.lstrip()
    start = typed.start + len(typed.prefix) + len(typed.query) - len(argument)
    options = [
        MenuOption(value, note, Draft(value)) for value, note in await hint.arguments(argument)
    ]
    # With no argument yet the command is whole as it stands.
    return offer(TypedToken(start, typed.end, "", argument), options, argument, exact=not argument)
