"""The real full-screen app with no terminal, and what it shows."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from mevedel_tui.app import Mevedel
from mevedel_tui.launch import Options, interface_for, launch
from testkit.scripting import until


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.interface, self.front = self.app.interface, self.app.front

    @property
    def screen(self):
        """The text of the top screen. What shows through it is left out."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def draft(self):
        return self.interface.composer.draft.text

    @property
    def dialog(self):
        return getattr(self.app.screen, "dialog", None)

    def press(self, *keys):
        """All at once, as a fast typist or a slow link delivers them."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))

    def say(self, text):
        self.press(*text, "enter")

    def paste(self, text):
        self.app.post_message(events.Paste(text))

    async def sees(self, *texts):
        try:
            await until(lambda: all(text in self.screen for text in texts))
        except TimeoutError:
            raise AssertionError(f"{texts} not in\n{self.screen}") from None

    async def is_asked(self, *texts):
        """Until a dialog shows these, and listens."""
        await until(lambda: not self.app.main.is_active)
        await self.sees(*texts)
        await until(lambda: not ((dialog := self.dialog) and dialog.guard.up))

    async def is_back(self):
        await until(lambda: self.app.main.is_active)

    def ask(self, question):
        return asyncio.create_task(question)


@asynccontextmanager
async def at_the_screen(cwd, size=(80, 24), **options):
    interface = interface_for(launch(Options(**options), cwd))
    try:
        async with Mevedel(interface).run_test(size=size) as pilot:
            yield User(pilot)
    finally:
        await interface.close()
