"""Commands about the client itself."""

import asyncio
from typing import cast

from msgspec.structs import replace

from ..session.session import Session
from ..settings.preferences import preferences
from ..settings.schema import Theme
from ..values.entries import Reply
from ..values.errors import MevedelError
from ..values.submission import Submission
from .base import Command, Front, fixed, interface_action, one_of

_THEMES = {"dark": "", "light": "", "terminal": "your terminal's own colours"}


async def _theme(session: Session, front: Front, argument: Submission) -> None:
    if name := await one_of(front, argument, "Theme", _THEMES):
        theme, store = cast(Theme, name), preferences(session.places)
        try:  # saved before it shows, since quitting on seeing it would cancel the save
            await asyncio.to_thread(store.update, lambda kept: replace(kept, theme=theme))
        finally:
            front.use_theme(theme)


async def _copy(session: Session, front: Front, argument: Submission) -> None:
    replies = (e for e in reversed(session.transcript.entries) if isinstance(e, Reply))
    if not (text := next((reply.message.text for reply in replies if reply.message.text), "")):
        raise MevedelError("There is no reply to copy yet.")
    await front.copy(text)


COMMANDS = (
    interface_action("browse", "Browse everything that the model can reach"),
    interface_action("preview", "Preview the exact request"),
    interface_action("paste", "Attach the clipboard's image, or paste its text"),
    Command("copy", "", "Copy the last reply", _copy, needs_terminal=True),
    Command("theme", "[THEME]", "Change the colours", _theme, fixed(_THEMES), needs_terminal=True),
    interface_action("help", "Show keys and commands"),
    interface_action("quit", "Quit"),
)
