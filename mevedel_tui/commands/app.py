"""Commands about the client itself."""

import asyncio
from typing import cast

from msgspec.structs import replace

from ..session.controller import Controller
from ..settings.preferences import preferences
from ..settings.schema import Theme
from ..values.entries import Reply
from ..values.errors import MevedelError
from ..values.submission import Submission
from .base import Command, fixed, one_of

_THEMES = {"dark": "", "light": "", "terminal": "your terminal's own colours"}


def _action(name: str, summary: str) -> Command:
    return Command(name, "", summary, lambda controller, argument: controller.front.perform(name))


async def _theme(controller: Controller, argument: Submission) -> None:
    if name := await one_of(controller, argument, "Theme", _THEMES):
        theme = controller.theme = cast(Theme, name)
        controller.services.changed()
        store = preferences(controller.services.places)
        await asyncio.to_thread(store.update, lambda kept: replace(kept, theme=theme))


async def _copy(controller: Controller, argument: Submission) -> None:
    replies = (e for e in reversed(controller.conversation.branch) if isinstance(e, Reply))
    if not (text := next((reply.message.text for reply in replies if reply.message.text), "")):
        raise MevedelError("There is no reply to copy yet.")
    await controller.front.copy(text)


async def _paste(controller: Controller, argument: Submission) -> None:
    await controller.composer.perform("paste")


COMMANDS = (
    _action("browse", "Browse everything that the model can reach"),
    _action("preview", "Preview the exact request"),
    Command("paste", "", "Attach the clipboard's image, or paste its text", _paste),
    Command("copy", "", "Copy the last reply", _copy),
    Command("theme", "[THEME]", "Change the colours", _theme, fixed(_THEMES)),
    _action("help", "Show keys and commands"),
    _action("quit", "Quit"),
)
