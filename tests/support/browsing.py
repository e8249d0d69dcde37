"""The real browser with no terminal. Each key is followed through before the next."""

from contextlib import asynccontextmanager, nullcontext

from mevedel_tui.ui.browser.browser import Browser
from mevedel_tui.ui.browser.frame import Frame
from mevedel_tui.ui.browser.keyboard import BrowserKeys
from mevedel_tui.ui.keys import keys_in
from mevedel_tui.ui.presses import Key
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.palette import palette_for
from testkit.scripting import until
from tests.support.client import running


class Visitor:
    def __init__(self, client, size=(120, 30), palette=None):
        self.client, self.front, self.size = client, client.front, size
        self.workspace = client.workspace
        interface = client.interface
        self.browser = Browser(
            interface.call,
            interface.session.places,
            interface.completer.index,
            interface.report,
            lambda: None,
        )
        palette = palette or palette_for("dark")
        self.frame = Frame(self.browser, interface.keymap, palette)
        self.keyboard = BrowserKeys(interface, self.browser, self.frame, nullcontext)

    @property
    def lines(self):
        return self.frame.lines(*self.size)

    @property
    def screen(self):
        return "\n".join(map(plain, self.lines))

    @property
    def names(self):
        return [item.name for item in self.browser.listing.items]

    @property
    def current(self):
        return self.browser.listing.current

    @property
    def reader(self):
        return self.browser.reader

    @property
    def message(self):
        return self.browser.message[0]

    @property
    def draft(self):
        return self.client.composer.draft

    async def open(self, target="", line=None):
        await self.browser.begin(target, line)
        await self.settle()
        return self

    async def press(self, *keys):
        for key in keys:
            await self.keyboard.take(next(keys_in(key)) if len(key) == 1 else Key(key))
            await self.settle()

    async def type(self, text):
        """In one burst."""
        for key in keys_in(text):
            await self.keyboard.take(key)
        await self.settle()

    async def go(self, spelling):
        await self.type(f":{spelling}")
        await self.press("enter")

    async def settle(self):
        await until(self._is_still)

    def _is_still(self):
        self.browser.changed()
        self.frame.lines(*self.size)
        return not self.browser.tasks._tasks


@asynccontextmanager
async def visiting(root, server, **more):
    """For a test that needs settings of its own."""
    async with running(root, server) as client:
        visitor = Visitor(client, **more)
        try:
            yield visitor
        finally:
            visitor.browser.tasks.stop()
        assert "bug" not in client.told
