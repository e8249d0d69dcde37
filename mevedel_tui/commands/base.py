"""The shape of a command, and the small steps that many of them share."""

import time
from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct

from ..conversation.inbox import Submission
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.errors import MevedelError
from ..values.events import Said

Choices = Sequence[tuple[str, str]]  # a value and a note on it


class Command(Struct, frozen=True):
    name: str
    usage: str  # of its argument, which it gets as a bound draft
    summary: str
    run: Callable[[Controller, Submission], Awaitable[object]]
    arguments: Callable[[Controller], Awaitable[Choices]] | None = None


def text_of(argument: Submission) -> str:
    return argument.draft.unfolded().text.strip()


def fixed(choices: dict[str, str]) -> Callable[[Controller], Awaitable[Choices]]:
    async def arguments(controller: Controller) -> Choices:
        return list(choices.items())

    return arguments


async def one_of(
    controller: Controller, argument: Submission, title: str, choices: dict[str, str]
) -> str | None:
    """The value that was typed, or else the one that the user picks."""
    if not (typed := text_of(argument)):
        options = tuple(Option(value, value, note) for value, note in choices.items())
        return await controller.front.choose(Question(title, options))
    if typed not in choices:
        raise MevedelError(f"{title}: {typed!r} is not one of {', '.join(choices) or 'any'}.")
    return typed


def show(controller: Controller, markdown: str) -> None:
    controller.services.emit(Said(markdown, markdown=True))


def ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"
