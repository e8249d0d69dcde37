"""A composer on the real completer, and a small app around its widgets.

`python -m tests.support.composers` runs that app in the working folder.
"""

from pathlib import Path

from textual.widgets import Static

from mevedel_tui.completion.commands import CommandHint
from mevedel_tui.completion.completer import Completer
from mevedel_tui.host.places import Places
from mevedel_tui.ui.composer.composer import Composer
from mevedel_tui.ui.composer.keyboard import ComposerKeys
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.actions import Keymap
from mevedel_tui.widgets.composer import ComposerView
from mevedel_tui.widgets.menu import MenuView
from mevedel_tui.widgets.textual_fixes.app import FixedApp
from mevedel_tui.widgets.theme import textual_theme
from tests.support.workspace import make_target

COMMANDS = [CommandHint("help", "Show keys", None), CommandHint("model", "Change model", None)]


def composer_in(places, say, commands=COMMANDS):
    call = make_target(places).call
    return Composer(call, places, Completer(call, places, lambda: commands), say)


class Host(FixedApp):
    """Notes all that the composer tells it, above the composer."""

    CSS = "Static { height: 1fr; }"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, places, keymap=None, theme="dark"):
        super().__init__()
        self.composer = composer_in(places, lambda text, level: self.note(text))
        keys = ComposerKeys(
            self.composer,
            keymap or Keymap(),
            self.presses,
            self.send,
            self.exit,
            self.terminal_lent,
        )
        self.view = ComposerView(keys, palette_for(theme, False))
        self.menu = MenuView(self.view)
        self.notes = []
        self.register_theme(colours := textual_theme(palette_for(theme, False)))
        self.theme = colours.name

    def compose(self):
        yield from (Static("ready", markup=False), self.menu, self.view)

    async def on_mount(self):
        self.app_suspend_signal.subscribe(self, self.go_on_writing)
        await self.composer.start()

    def go_on_writing(self, _):
        """As a turn does while the user's editor has the terminal."""
        for _ in range(100):
            self.bell()

    async def on_unmount(self):
        await self.composer.close()

    def note(self, text):
        self.notes.append(text)
        self.query_one(Static).update("\n".join(self.notes[-8:]))

    async def take(self, press):
        self.note(f"key {press.name}")
        if press.name == "ctrl+c":
            self.composer.set_aside()

    def send(self, queued):
        draft, grants = self.composer.take()
        verb = "queued" if queued else "sent"
        self.note(f"{verb} {draft.unfolded().text[-150:]!a}, {len(grants)} granted")


if __name__ == "__main__":
    Host(Places.find(Path.cwd())).run()
