"""The shape of a command, what it needs of a front, and the steps that many commands share."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from typing import Protocol

from msgspec import Struct

from ..session.requests import Hold, Release, Send, TakeHeld
from ..session.session import Session
from ..settings.schema import Theme
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission

Suggestions = Sequence[tuple[str, str]]  # a value and a note on it
OptionPreview = Callable[[str], Awaitable[str]]  # Markdown about an option, by its key


class SearchablePreview(Struct, frozen=True):
    """A preview of options that can also be found by what is in them."""

    preview: OptionPreview
    search: Callable[[str], Awaitable[Mapping[str, str]]]  # an excerpt for each key that matches

    def __call__(self, key: str) -> Awaitable[str]:
        return self.preview(key)


class Front(Protocol):
    """What a command can ask of a front.

    Commands reach the user only through this, so each works alike on any front.
    """

    @property
    def session(self) -> Session:
        """The one that it shows now."""

    async def switch(self, session: Session) -> None:
        """Show another session, and start it if it is new.

        The one before is closed if it was `left`, or if the front can hold only one.
        """

    async def choose(self, question: Question, preview: OptionPreview | None = None) -> str | None:
        """The key of the chosen option, or None if the user backs out."""

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        """One line of text, or None if the user backs out."""

    async def perform(self, action: str) -> None:
        """An action of the interface, such as `browse`, `paste` or `quit`."""

    async def copy(self, text: str) -> None: ...

    def give_back(self, message: Submission) -> None:
        """Let the user edit a message again."""

    def insert(self, fragment: Draft) -> None:
        """Add a mention to what the user is writing."""

    def use_theme(self, theme: Theme) -> None: ...


class Command(Struct, frozen=True):
    name: str
    usage: str  # of its argument, which it gets as a bound draft
    summary: str
    run: Callable[[Session, Front, Submission], Awaitable[object]]
    arguments: Callable[[Session], Awaitable[Suggestions]] | None = None
    needs_terminal: bool = False  # it changes session, or takes a screen of ours or a key


def interface_action(name: str, summary: str) -> Command:
    """A command that is an action of our own screens, as its key would be."""
    return Command(name, "", summary, lambda _, front, __: front.perform(name), needs_terminal=True)


def view(name: str, summary: str) -> Command:
    """A command that opens a view. A front with no screen gives its text, from `text_views`."""
    return Command(name, "", summary, lambda _, front, __: front.perform(name))


def text_of(argument: Submission) -> str:
    return argument.draft.unfolded().text.strip()


def fixed(choices: dict[str, str]) -> Callable[[Session], Awaitable[Suggestions]]:
    """The completions of a command whose arguments never change."""

    async def arguments(session: Session) -> Suggestions:
        return list(choices.items())

    return arguments


async def one_of(
    front: Front,
    argument: Submission,
    title: str,
    choices: dict[str, str],
    current: str | None = None,
) -> str | None:
    """The value that was typed, or else the one that the user picks."""
    if not (typed := text_of(argument)):
        options = tuple(Option(value, value, note) for value, note in choices.items())
        return await front.choose(Question(title, options, current=current))
    if typed not in choices:
        raise MevedelError(f"{title}: {typed!r} is not one of {', '.join(choices) or 'any'}.")
    return typed


@asynccontextmanager
async def standstill(front: Front, leaving: bool = False) -> AsyncIterator[None]:
    """Hold messages around slow work that changes the session. They follow after it.

    Work that is `leaving` for another session may be done during a turn, and they follow there.
    """
    session = front.session
    await session.request(Hold(during_work=leaving))
    try:
        async with session.leaving if leaving else nullcontext():
            yield
    except BaseException:
        await (front.session if session.left else session).request(Release(send=False))
        raise
    session = front.session if session.left else session
    if leaving and session is not front.session:
        for message in await session.request(TakeHeld()):
            await front.session.request(Send(message))
    else:
        await session.request(Release(send=True))


def ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"
