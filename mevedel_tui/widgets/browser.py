"""The browser as a screen. It takes keys in order, and draws each one's effect at once.

It has no style sheet: a new one would make Textual parse them all again when it first opens.
"""

import asyncio
from functools import partial
from typing import cast

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from ..session.controller import Controller
from ..ui.browser.browser import Browser
from ..ui.browser.frame import Frame
from ..ui.browser.keyboard import PATIENCE_SECONDS, Keyboard
from ..ui.browser.mouse import Mouse
from ..ui.presses import Press
from ..ui.text.links import link_of
from ..ui.text.palette import Palette
from .panel import Panel
from .textual_fixes.app import FixedApp
from .textual_fixes.parsing import event_of, press_of

FRAME_SECONDS = 1 / 120  # between draws that no key asked for


class BrowserScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(
        self, controller: Controller, palette: Palette, target: str = "", line: int | None = None
    ) -> None:
        super().__init__()
        self.browser = Browser(controller, self._draw_soon)
        self.keyboard = Keyboard(controller, self.browser, cast(FixedApp, self.app).terminal_lent)
        self.frame = Frame(self.browser, self.keyboard, controller.keymap, palette)
        self.panel = Panel()
        self._mouse = Mouse(self.browser, self.keyboard, self.frame)
        self._keymap = controller.keymap
        self._palette = palette
        self._asking = False
        self._link = target, line
        self._keys: asyncio.Queue[Press] = asyncio.Queue()
        self._next_frame: asyncio.TimerHandle | None = None
        self._drawn_at = 0.0

    def compose(self) -> ComposeResult:
        yield self.panel

    def on_mount(self) -> None:
        self.styles.overflow_y = "hidden"
        self.browser.changed()
        self._draw()
        self.run_worker(self._serve(), "browser keys")

    def on_unmount(self) -> None:
        self.keyboard.closed = True
        self.browser.jobs.stop()

    def on_resize(self) -> None:
        self._draw()

    def on_screen_resume(self) -> None:
        self._close_if_done()

    def on_screen_suspend(self) -> None:
        if self._asking:
            self._pass_keys_on()

    def on_key(self, event: events.Key) -> None:
        if self._keymap.action("app", event.key) != "quit":
            self._take(event)

    def on_paste(self, event: events.Paste) -> None:
        self._take(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self._mouse.press(event.screen_x, event.screen_y)
            self.browser.changed()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button == 1:
            self._mouse.drag(event.screen_y)
            self.browser.changed()

    def on_click(self, event: events.Click) -> None:
        if link := link_of(event.style):
            self.browser.jobs.spawn(lambda: self.browser.follow(link.target, link.line))
        elif event.chain == 2:
            self._mouse.double_click(event.screen_x, event.screen_y)
            self.browser.changed()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._mouse.wheel(event.screen_x, 1)
        self.browser.changed()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._mouse.wheel(event.screen_x, -1)
        self.browser.changed()

    def _take(self, event: events.Key | events.Paste) -> None:
        event.stop().prevent_default()
        self._keys.put_nowait(press_of(event))
        if not self.is_active and (self._asking or self.keyboard.closed):
            self._pass_keys_on()

    def _pass_keys_on(self) -> None:
        """Keys typed ahead are for the dialog that opened, or for the composer after a close."""
        while not self._keys.empty():
            self.app.post_message(event_of(self._keys.get_nowait()))

    async def _serve(self) -> None:
        """Each key is a job of its own, so that a fault in one leaves the next working."""
        spawn = self.browser.jobs.spawn
        await asyncio.wait([spawn(partial(self.browser.begin, *self._link))])
        while not self.keyboard.closed:
            await asyncio.wait([spawn(partial(self._press, await self._keys.get()))])
            if self._keys.empty():
                self._draw()
        self._close_if_done()

    async def _press(self, press: Press) -> None:
        if (reader := self.browser.reader) and reader.rendered and self.browser.shelf.inside:
            self._draw()  # only drawing tells which source line the rendered text is at
            await self.frame.preview.job.settled(PATIENCE_SECONDS)
        self._asking = self.keyboard.asks(press.name)
        await self.keyboard.press(press.name, press.text)
        while self._asking and self.browser.failed and not self._keys.empty():
            self._keys.get_nowait()  # the answer to a question that was never asked is no command
        self._asking = False

    def _close_if_done(self) -> None:
        """An approval may lie on top, and is not ours to close."""
        if self.keyboard.closed and self.is_active:
            self.dismiss()
            self._pass_keys_on()

    def _draw_soon(self) -> None:
        if not (self._next_frame or self.keyboard.closed):
            loop = asyncio.get_running_loop()
            self._next_frame = loop.call_at(self._drawn_at + FRAME_SECONDS, self._draw_frame)

    def _draw_frame(self) -> None:
        self._drawn_at = asyncio.get_running_loop().time()
        self._draw()

    def _draw(self) -> None:
        if self._next_frame:
            self._next_frame.cancel()
        self._next_frame = None
        if self.panel.drawable and not self.keyboard.closed:
            self.panel.show(self.frame.lines(*self.app.size), self._palette.base)
