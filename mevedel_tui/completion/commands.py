"""Completes `/` commands and their arguments."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct

from ..target.base import Call
from ..target.definitions import ListSkills
from ..values.draft import Draft
from .matching import MenuOption, offer
from .named import skill_note
from .source import MAX_CANDIDATES, Completion, TypedToken


class CommandHint(Struct, frozen=True):
    name: str  # without the slash
    summary: str
    # From all that is typed after the name to what could stand there, each with a note.
    arguments: Callable[[str], Awaitable[Sequence[tuple[str, str]]]] | None = None
    is_alias: bool = False  # offered only once what is typed can be nothing else


async def complete_command(
    call: Call, hints: Callable[[], Sequence[CommandHint]], typed: TypedToken
) -> Completion | None:
    commands = hints()
    name, space, argument = typed.query.partition(" ")
    if not space:
        options = [_option(hint) for hint in commands if not hint.is_alias]
        taken = {hint.name for hint in commands if not hint.is_alias}
        for skill in (await call(ListSkills()))[0]:
            if skill.user_invocable:
                label = f"/{skill.qualified_name if skill.name in taken else skill.name}"
                options.append(MenuOption(label, skill_note(skill), Draft(label)))
        begun = {each.label[1:] for each in options if each.label.startswith(f"/{name}")}
        aliases = (each for each in commands if each.is_alias and each.name not in begun)
        options += (
            _option(each)
            for each in aliases
            if (each.name == name if begun else each.name.startswith(name))
        )
        if name:  # of equal matches the shortest is nearest, as `/undo` is to `/un`
            options.sort(key=lambda option: len(option.label))
        return offer(typed, options, f"/{name}", most=len(commands) + MAX_CANDIDATES)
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


def _option(hint: CommandHint) -> MenuOption:
    return MenuOption(f"/{hint.name}", hint.summary, Draft(f"/{hint.name}"))
