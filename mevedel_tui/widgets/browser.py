"""The browser as a screen, with the mouse.

It has no style sheet: a new one would make Textual parse them all again when it first opens.
"""

from typing import cast

from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset
from textual.screen import Screen

from ..ui.browser.mouse import Mouse
from ..ui.browser.open_browser import OpenBrowser
from ..ui.interface import Interface
from ..ui.presses import Press
from ..ui.text.links import link_of
from ..ui.text.palette import Palette
from .panel import Panel
from .textual_fixes.app import FixedApp, KeyTaker


class BrowserScreen(Screen[None], KeyTaker, inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(
        self, interface: Interface, palette: Palette, target: str = "", line: int | None = None
    ) -> None:
        super().__init__()
        self._presses = cast(FixedApp, self.app).presses
        lent = interface.front.terminal_lent
        self._open = OpenBrowser(
            interface, palette, self._presses, lent, self._draw, self._close_if_done
        )
        self.browser = self._open.browser
        self.panel = Panel()
        self._mouse = Mouse(self.browser, self._open.frame)
        self._palette = palette
        self._link = target, line

    @property
    def caret(self) -> Offset | None:
        return self.panel.caret

    @property
    def busy(self) -> bool:
        return self._open.busy

    def compose(self) -> ComposeResult:
        yield self.panel

    def on_mount(self) -> None:
        self.styles.overflow_y = "hidden"
        self._open.begin(*self._link)

    def on_unmount(self) -> None:
        self._open.end()

    def on_resize(self) -> None:
        self._open.redraw.now()

    def on_screen_resume(self) -> None:
        self._close_if_done()

    def on_screen_suspend(self) -> None:
        self._presses.wake()

    async def take(self, press: Press) -> bool:
        return self._open.take(press)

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
            self.browser.tasks.spawn(lambda: self.browser.follow(link.target, link.line))
        elif event.chain == 2:
            self._mouse.double_click(event.screen_x, event.screen_y)
            self.browser.changed()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._mouse.wheel(event.screen_x, 1)
        self.browser.changed()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._mouse.wheel(event.screen_x, -1)
        self.browser.changed()

    def _close_if_done(self) -> None:
        """Close the browser only while it is on top, or an approval over it would close instead."""
        if self._open.closed and self.app.is_running and self.is_active:
            self.dismiss()
        self._presses.wake()

    def _draw(self) -> None:
        if self.panel.drawable and not self._open.closed:
            self.panel.show(self._open.frame.lines(*self.app.size), self._palette.base)
