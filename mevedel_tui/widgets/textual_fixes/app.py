"""An app gets the work-arounds by deriving from `FixedApp`."""

import asyncio
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from rich.console import RenderableType
from rich.segment import Segment, Segments
from textual import events
from textual.app import App
from textual.driver import Driver
from textual.geometry import Offset
from textual.screen import Screen
from textual.theme import Theme

from ...host.debug_log import log_fault
from ...ui.composer.early import HIDE_CURSOR, SHOW_CURSOR, EarlyComposer
from ...ui.presses import Press, Presses
from .driver import FixedDriver
from .parsing import press_of

_CATCH_UP_SECONDS = 0.25  # the longest that the first frame waits for the keys that came before it


class KeyTaker:
    """A focused widget, or a screen with none, that gets a key once the last has taken effect.

    Textual routes a whole burst by where the focus was at its start, copies every binding for each
    key, and lets later keys overtake one that is bubbling.
    """

    @property
    def caret(self) -> Offset | None:
        """Where on the screen the terminal's own cursor belongs."""
        return None

    @property
    def busy(self) -> bool:
        """Whether keys must wait. Call `Presses.wake` when that ends."""
        return False

    async def take(self, press: Press) -> bool:
        """Handle a key or a paste. False leaves it to the app."""
        raise NotImplementedError


class FixedApp(App[None]):
    def __init__(self, ansi_color: bool | None = None, early: EarlyComposer | None = None) -> None:
        super().__init__(ansi_color=ansi_color)
        self.presses = Presses()
        self.early = early  # what is on the screen until the first frame
        self._taking_over: asyncio.Task[None] | None = None
        self._borrower: asyncio.Task[Any] | None = None  # of the terminal

    async def take(self, press: Press) -> None:
        """What a `KeyTaker` had no use for."""

    def get_driver_class(self) -> type[Driver]:
        return FixedDriver

    def on_load(self) -> None:
        """Keep tasks lazy.

        From Python 3.12 Textual makes all tasks eager, which would reorder the core's events.
        """
        asyncio.get_running_loop().set_task_factory(None)

    async def on_mount(self) -> None:
        self.run_worker(self._serve(), "keys")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.presses.put(press_of(event))
        else:
            await super().on_event(event)

    def start_with_theme(self, theme: Theme) -> None:
        """Set the first theme.

        Assigning `theme` before the first paint would parse and apply all the CSS twice.
        """
        self.register_theme(theme)
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._refresh_truecolor_filter(self.ansi_theme)

    def signal_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    @contextmanager
    def terminal_lent(self) -> Iterator[None]:
        """Lend the terminal to another program, while the event loop, and so a turn, goes on."""
        if self.is_headless:
            yield
            return
        # Ctrl+C is meant for that program. Textual does not resume if the block raises.
        interrupt = signal.signal(signal.SIGINT, lambda *_: None)
        suspension, self._borrower = self.suspend(), asyncio.current_task()
        suspension.__enter__()
        try:
            yield
        finally:
            self._borrower = None
            suspension.__exit__(None, None, None)
            signal.signal(signal.SIGINT, interrupt)

    def leave(self) -> None:
        """Quit. Textual would restore a lent terminal first, and then take it again for good."""
        if borrower := self._borrower:
            borrower.cancel()
            borrower.add_done_callback(lambda _: self.exit())
        else:
            self.exit()

    @property
    def _taker(self) -> KeyTaker | None:
        target = (self.focused or self.screen) if self._screen_stack else None
        return target if isinstance(target, KeyTaker) else None

    async def _serve(self) -> None:
        while True:
            press = await self.presses.next(lambda: bool((taker := self._taker) and taker.busy))
            if not ((taker := self._taker) and await taker.take(press)):
                await self.take(press)
            await asyncio.sleep(0)  # what it has set going, such as a list, comes before the next

    async def _take_over(self, early: EarlyComposer) -> None:
        """Take the keys so far, and only then draw, so that the draft never leaves the screen."""
        cast(FixedDriver, self._driver).deliver(early.hand_over())
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while self.presses.waiting and time.monotonic() < deadline:
            await asyncio.sleep(0.001)
        await asyncio.sleep(0)  # the last key's drawing is due
        self.early = None
        if self._screen_stack:
            whole = self.screen._compositor.render_update(True, self._background_screens)
            self._display(self.screen, whole)

    def _watch_app_focus(self, focus: bool) -> None:
        """Keep the focus as it is.

        Textual would restyle every widget and clear the focus, which loses a dropped file.
        """

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        """Draw, and place the terminal's cursor.

        Textual never shows the real cursor, which IMEs and screen magnifiers follow.
        """
        if renderable is None or not self._driver:
            return
        if self.early:
            if not (self._taking_over or self._batch_count):
                self._taking_over = asyncio.create_task(self._take_over(self.early))
            return
        caret = taker.caret if (taker := self._taker) else None
        self.cursor_position = self.cursor_position if caret is None else caret
        self._driver.write(HIDE_CURSOR)
        super()._display(screen, renderable)
        if caret is not None:
            self._driver.write(SHOW_CURSOR)

    def _fatal_error(self) -> None:
        """Report a crash, without variables.

        Textual would print each frame's variables, among which an API key may be.
        """
        message = log_fault(sys.exception() or self._exception or RuntimeError())
        self.panic(Segments([Segment(f"{message}\n")]))
