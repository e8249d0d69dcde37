"""The browser as a dialog on the alternate screen. It draws its own edges, and has no mouse."""

import asyncio

from ..ui.browser.actions import HandOver
from ..ui.browser.open_browser import OpenBrowser
from ..ui.dialogs.base import Dialog
from ..ui.interface import Interface
from ..ui.presses import Press, Presses
from ..ui.text.lines import Line
from ..ui.text.palette import Palette


class InlineBrowser(Dialog[None]):
    whole = True

    def __init__(
        self,
        interface: Interface,
        palette: Palette,
        presses: Presses,
        hand_over: HandOver,
        link: tuple[str, int | None],
    ) -> None:
        super().__init__(interface.keymap, palette)
        self._link = link
        self.open = OpenBrowser(
            interface, palette, presses, hand_over, lambda: self.redraw(), self.close
        )

    @property
    def busy(self) -> bool:
        return self.open.busy

    def page(self, width: int, height: int) -> list[Line]:
        return self.open.frame.lines(width, height)[:height]

    async def keep_up(self) -> None:
        self.open.begin(*self._link)
        try:
            await asyncio.wait([self.answer])
        finally:
            self.open.end()

    async def take(self, press: Press) -> bool:
        return self.open.take(press)
