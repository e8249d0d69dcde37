"""The full-screen front. It only wires the controller to the widgets."""

import asyncio
import os
from typing import ClassVar

from textual import events
from textual.screen import Screen

from .session.controller import Controller
from .ui.interactive import begin
from .ui.presses import Press
from .ui.signals import settle_in
from .ui.text.markdown import warm
from .ui.text.palette import palette_for
from .values.events import Changed, Event
from .values.submission import Submission
from .widgets.front import ScreenFront
from .widgets.main_screen import MainScreen
from .widgets.textual_fixes.app import FixedApp
from .widgets.textual_fixes.parsing import press_of
from .widgets.theme import textual_theme
from .widgets.transcript import Transcript

_WARM_UP_DELAY = 0.1  # slow imports would hold up the keys that were typed ahead


def run(controller: Controller, first: Submission | None) -> int:
    return asyncio.run(_run(controller, first))


async def _run(controller: Controller, first: Submission | None) -> int:
    app = Mevedel(controller, first)
    settle_in(app.leave)
    try:
        await app.run_async()
    finally:
        await controller.close()
    return app.return_code or 0


class Mevedel(FixedApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE: ClassVar[bool] = False

    def __init__(self, controller: Controller, first: Submission | None = None) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.controller = controller
        self._first = first
        palette = palette_for(controller.theme, self.no_color)
        self.start_with_theme(textual_theme(palette))
        self.main = MainScreen(self, controller, palette)
        self.front = ScreenFront(self, controller, self.main)

    def get_default_screen(self) -> Screen[None]:
        return self.main

    async def on_mount(self) -> None:
        await self.main.listening.wait()  # keys that were typed ahead wait behind this handler
        self.front.start()
        self.controller.watch(self._follow_theme)
        begin(self.controller, self.front, self._first)

    def on_ready(self) -> None:
        self.set_timer(_WARM_UP_DELAY, lambda: self.run_worker(warm, thread=True))

    async def take(self, press: Press) -> None:
        await self.front.keys.take(press)

    async def on_key(self, event: events.Key) -> None:
        """From the browser, which takes its keys by Textual's own route."""
        await self.take(press_of(event))

    async def on_transcript_open(self, message: Transcript.Open) -> None:
        await self.front.browse(message.target, message.line)

    def on_transcript_copy(self, message: Transcript.Copy) -> None:
        self.controller.spawn(self.front.copy(message.text))

    def _follow_theme(self, event: Event) -> None:
        if isinstance(event, Changed):
            palette = palette_for(self.controller.theme, self.no_color)
            if palette is not self.main.palette:
                self.register_theme(theme := textual_theme(palette))
                self.theme = theme.name
                self.main.set_palette(palette)
