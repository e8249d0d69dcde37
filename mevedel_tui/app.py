"""The full-screen front. It only wires the interface to the widgets."""

import os
from typing import ClassVar

from textual.screen import Screen

from .ui.composer.early import EarlyComposer
from .ui.interface import Interface
from .ui.presses import Press
from .ui.signals import set_up_process
from .ui.text.markdown import warm
from .ui.text.palette import palette_for
from .values.submission import Submission
from .widgets.front import FullScreenFront
from .widgets.main_screen import MainScreen
from .widgets.textual_fixes.app import FixedApp
from .widgets.theme import textual_theme
from .widgets.transcript import TranscriptView

_WARM_UP_DELAY = 0.1  # slow imports would hold up the keys that were typed ahead


async def run(interface: Interface, first: Submission | None, early: EarlyComposer | None) -> int:
    app = Mevedel(interface, first, early)
    set_up_process(app.leave, interface.report)
    try:
        await app.run_async()
    finally:
        await interface.close()
    return app.return_code or 0


class Mevedel(FixedApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE: ClassVar[bool] = False

    def __init__(
        self,
        interface: Interface,
        first: Submission | None = None,
        early: EarlyComposer | None = None,
    ) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None, early=early)
        self.interface = interface
        self._first = first
        palette = palette_for(interface.theme, self.no_color)
        self.start_with_theme(textual_theme(palette))
        self.main = MainScreen(self, interface, palette)
        self.front = FullScreenFront(self, interface, self.main)

    def get_default_screen(self) -> Screen[None]:
        return self.main

    async def on_mount(self) -> None:
        await self.main.listening.wait()  # keys that were typed ahead wait behind this handler
        self.front.start()
        self.interface.start(self.front, self._first)

    def on_ready(self) -> None:
        self.set_timer(_WARM_UP_DELAY, lambda: self.run_worker(warm, thread=True))

    async def take(self, press: Press) -> None:
        await self.front.take(press)

    async def on_transcript_view_open(self, message: TranscriptView.Open) -> None:
        await self.front.browse(message.target, message.line)

    def on_transcript_view_copy(self, message: TranscriptView.Copy) -> None:
        self.interface.spawn(self.front.copy(message.text))
