"""The browser as a screen. It takes keys in order, and draws each one's effect at once.

It has no style sheet: a new one would make Textual parse them all again when it first opens.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import cast

from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset
from textual.screen import Screen

from ..session.working_set import ListSeenLines
from ..ui.browser.browser import Browser
from ..ui.browser.frame import Frame
from ..ui.browser.keyboard import BrowserKeys
from ..ui.browser.mouse import Mouse
from ..ui.interface import Interface
from ..ui.presses import Press
from ..ui.redraw import Redraw
from ..ui.text.links import link_of
from ..ui.text.palette import Palette
from .panel import Panel
from .textual_fixes.app import FixedApp, KeyTaker

FRAME_SECONDS = 1 / 120  # between draws that no key asked for


class BrowserScreen(Screen[None], KeyTaker, inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(
        self, interface: Interface, palette: Palette, target: str = "", line: int | None = None
    ) -> None:
        super().__init__()
        app = cast(FixedApp, self.app)
        self._redraw = Redraw(self._draw, FRAME_SECONDS)
        self.browser = Browser(
            interface.call,
            interface.session.places,
            interface.completer.index,
            interface.report,
            self._redraw.soon,
        )
        self.frame = Frame(self.browser, interface.keymap, palette)
        self.keyboard = BrowserKeys(interface, self.browser, self.frame, app.terminal_lent)
        self.panel = Panel()
        self._mouse = Mouse(self.browser, self.frame)
        self._presses = app.presses
        self._interface = interface
        self._keymap = interface.keymap
        self._palette = palette
        self._link = target, line
        self._working = True  # on the last key, or on opening

    @property
    def caret(self) -> Offset | None:
        return self.panel.caret

    @property
    def busy(self) -> bool:
        """Whether keys must wait.

        A key may open a dialog or close the browser, and the next must then go there. Quitting
        waits for no read.
        """
        is_held = self._working or self.keyboard.closed
        return is_held and not any(map(self._quits, self._presses.waiting))

    def compose(self) -> ComposeResult:
        yield self.panel

    def on_mount(self) -> None:
        self.styles.overflow_y = "hidden"
        self.browser.changed()
        self._interface.spawn(self._mark_seen_lines())
        self._redraw.now()
        self._work_on(partial(self.browser.begin, *self._link))

    async def _mark_seen_lines(self) -> None:
        self.browser.seen = await self._interface.session.request(ListSeenLines())
        self._redraw.soon()

    def on_unmount(self) -> None:
        self.keyboard.closed = True
        self.browser.tasks.stop()

    def on_resize(self) -> None:
        self._redraw.now()

    def on_screen_resume(self) -> None:
        self._close_if_done()

    def on_screen_suspend(self) -> None:
        self._presses.wake()

    async def take(self, press: Press) -> bool:
        if not (self._working or self._quits(press)):
            self._work_on(partial(self._press, press))
        return not self._quits(press)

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

    def _quits(self, press: Press) -> bool:
        return self._keymap.action("app", press.name) == "quit"

    def _work_on(self, work: Callable[[], Awaitable[None]]) -> None:
        """Handle it in a task, since it may wait for a dialog, and a fault must
        leave the keys working.
        """
        self._working = True
        self.browser.tasks.spawn(work).add_done_callback(self._worked)

    def _worked(self, _: object) -> None:
        self._working = False
        if not self._presses.waiting:
            self._redraw.now()
        self._close_if_done()

    async def _press(self, press: Press) -> None:
        asks = self.keyboard.asks(press.name)
        await self.keyboard.take(press)
        if asks and self.browser.failed:
            self._presses.waiting.clear()  # the answer to a question never asked is no command

    def _close_if_done(self) -> None:
        """Close the browser once it is done and on top.

        An approval may lie on top, and is not ours to close.
        """
        if self.keyboard.closed and self.app.is_running and self.is_active:
            self.dismiss()
        self._presses.wake()

    def _draw(self) -> None:
        if self.panel.drawable and not self.keyboard.closed:
            self.panel.show(self.frame.lines(*self.app.size), self._palette.base)
