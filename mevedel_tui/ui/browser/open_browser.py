"""The browser as either screen holds it. It takes keys in order, and draws the effect of each."""

from collections.abc import Awaitable, Callable
from functools import partial

from ...session.working_set import ListSeenLines
from ..interface import Interface
from ..presses import Press, Presses
from ..redraw import Redraw
from ..text.palette import Palette
from .actions import HandOver
from .browser import Browser
from .frame import Frame
from .keyboard import BrowserKeys

FRAME_SECONDS = 1 / 120  # between draws that no key asked for


class OpenBrowser:
    def __init__(
        self,
        interface: Interface,
        palette: Palette,
        presses: Presses,
        hand_over: HandOver,
        draw: Callable[[], None],
        close: Callable[[], None],
    ) -> None:
        """`close` is called once the user is done with it."""
        self.redraw = Redraw(draw, FRAME_SECONDS)
        self.browser = Browser(
            interface.call,
            interface.session.places,
            interface.completer.index,
            interface.report,
            self.redraw.soon,
        )
        self.frame = Frame(self.browser, interface.keymap, palette)
        self._keyboard = BrowserKeys(interface, self.browser, self.frame, hand_over)
        self._interface = interface
        self._presses = presses
        self._close = close
        self._working = True  # on the last key, or on opening

    @property
    def closed(self) -> bool:
        return self._keyboard.closed

    @property
    def busy(self) -> bool:
        """Whether keys must wait.

        A key may open a dialog or close the browser, and the next must then go there. Quitting
        waits for no read.
        """
        is_held = self._working or self.closed
        return is_held and not any(map(self._quits, self._presses.waiting))

    def begin(self, target: str, line: int | None) -> None:
        self.browser.changed()
        self._interface.spawn(self._mark_seen_lines())
        self.redraw.now()
        self._work_on(partial(self.browser.begin, target, line))

    def end(self) -> None:
        self._keyboard.closed = True
        self.browser.tasks.stop()

    def take(self, press: Press) -> bool:
        """Start to handle a key. False for the key that quits the program."""
        if not (self._working or self._quits(press)):
            self._work_on(partial(self._press, press))
        return not self._quits(press)

    async def _mark_seen_lines(self) -> None:
        self.browser.seen = await self._interface.session.request(ListSeenLines())
        self.redraw.soon()

    def _quits(self, press: Press) -> bool:
        return self._interface.keymap.action("app", press.name) == "quit"

    def _work_on(self, work: Callable[[], Awaitable[None]]) -> None:
        """Do it in a task, since it may wait for a dialog, and a fault must not stop the keys."""
        self._working = True
        self.browser.tasks.spawn(work).add_done_callback(self._worked)

    def _worked(self, _: object) -> None:
        self._working = False
        if not self._presses.waiting:
            self.redraw.now()
        if self.closed:
            self._close()
        self._presses.wake()

    async def _press(self, press: Press) -> None:
        asks = self._keyboard.asks(press.name)
        await self._keyboard.take(press)
        if asks and self.browser.failed:
            self._presses.waiting.clear()  # the answer to a question never asked is no command
