"""The `app` actions, as far as they make sense without the full screen."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from ..controller.cancelling import Cancelling
from ..controller.commands.modes import cycle_mode
from ..controller.controller import Controller
from ..controller.finder import find_and_run
from ..controller.preview import preview_draft
from ..controller.submitting import take_back_last
from ..rendering.help import SCOPES, help_chapters
from ..rendering.request import raw_chapters, request_chapters, request_size
from .pager import Book, Pager, conversation_chapters
from .view import View

_HELP_SCOPES = [scope for scope in SCOPES if scope not in ("transcript", "browser")]
_SCROLLING = "Use your terminal's own scrolling here"
_NO_BROWSER = "The browser needs the full screen: run without --inline. Here, @ finds files."
_NO_SEARCH = "Use your terminal's own search here. Ours needs the full screen."

Reading = tuple[str, str, list[Book]]  # a title, a note on it, and the text in its forms


class Actions:
    def __init__(self, controller: Controller, view: View, leave: Callable[[], None]) -> None:
        self._controller = controller
        self._view = view
        self._cancelling = Cancelling(controller)
        self._reading = asyncio.Lock()
        say = controller.services.say
        self._instant: dict[str, Callable[[], None]] = {
            "cycle_mode": partial(cycle_mode, controller),
            "grant": lambda: view.flash(view.prompt.tray.grant()),
            "edit_queued": partial(take_back_last, controller),
            "interrupt": controller.interrupt,
            "quit": leave,
            "browse": partial(say, _NO_BROWSER),
            "search": partial(say, _NO_SEARCH),
            "page_up": partial(view.flash, _SCROLLING),
            "page_down": partial(view.flash, _SCROLLING),
        }

    async def perform(self, action: str) -> None:
        texts = {"help": self._help, "preview": self._preview, "transcript": self._conversation}
        if action in texts:
            await self._read(texts[action])
        elif action == "palette":
            await find_and_run(self._controller)
        elif action == "cancel":
            self._view.flash(await self._cancelling.press())
        else:
            self._instant[action]()

    async def _read(self, gather: Callable[[], Awaitable[Reading]]) -> None:
        if self._reading.locked():  # the key was pressed again while the text was gathered
            return
        controller, view = self._controller, self._view
        async with self._reading:
            title, note, books = await gather()
            pager = Pager(
                (title, note), books, controller.front.copy, controller.keymap, view.palette
            )
            await view.screen.printable.wait()
            with view.screen.whole():
                await view.dialogs.ask(pager)

    async def _help(self) -> Reading:
        palette = self._view.palette
        chapters = help_chapters(self._controller.keymap, palette, _HELP_SCOPES)
        return "Help", "", [Book(chapters, palette)]

    async def _preview(self) -> Reading:
        preview, palette = await preview_draft(self._controller), self._view.palette
        forms = (request_chapters, raw_chapters)
        books = await asyncio.to_thread(lambda: [Book(f(preview, palette), palette) for f in forms])
        return "Request preview", request_size(preview), books

    async def _conversation(self) -> Reading:
        conversation, palette = self._controller.conversation, self._view.palette
        chapters = partial(conversation_chapters, tuple(conversation.branch), conversation.name)
        return (
            "Conversation",
            "",
            [await asyncio.to_thread(lambda: Book(chapters(palette), palette))],
        )
