"""The conversation's screen: transcript, tray, menu, composer and status line."""

import asyncio
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.screen import Screen

from ..ui.composer.keyboard import ComposerKeys
from ..ui.composer.painting import PLACEHOLDER
from ..ui.interface import Interface
from ..ui.text.lines import Line
from ..ui.text.palette import Palette
from ..ui.transcript.timeline import Timeline
from ..ui.transcript.welcome import welcome_lines
from ..values import events
from .composer import ComposerView
from .menu import MenuView
from .status_line import StatusLine
from .textual_fixes.app import FixedApp
from .transcript import TranscriptView
from .tray import TrayView

if TYPE_CHECKING:
    from .context_panel import ContextPanel

_CONTEXT_BESIDE_FROM = 120  # columns
_CONTEXT_UNASKED_FROM = 160
_STATUS_ROWS = 1
_BARE_ROWS = 4 + _STATUS_ROWS  # with an empty composer, and the blank row above it


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    MainScreen {
        overflow: hidden;
        TranscriptView { margin-bottom: 1; }
        ComposerView.-covered:focus { border: round $border-blurred; }
    }
    """

    def __init__(self, app: FixedApp, interface: Interface, palette: Palette) -> None:
        super().__init__()
        self.palette = palette
        self.listening = asyncio.Event()  # keys would now reach the composer
        self.transcript = TranscriptView(interface.keymap, palette, self.write, self._welcome)
        self.tray = TrayView(interface, palette)
        keys = ComposerKeys(
            interface.composer,
            interface.keymap,
            app.presses,
            self._send,
            lambda: interface.front.quit(),
            lambda: interface.front.terminal_lent(),
        )
        self.composer = ComposerView(keys, palette)
        self.status = StatusLine(interface, palette)
        self._interface = interface
        self._beside: ContextPanel | None = None
        self._beside_chosen: bool | None = None
        self._welcomed = interface.loaded
        self._failed = False  # the last turn

    def compose(self) -> ComposeResult:
        menu = MenuView(self.composer)
        yield from (self.transcript, self.tray, menu, self.composer, self.status)

    def on_mount(self) -> None:
        self.transcript.load(Timeline.of(self._interface.session.transcript))
        self._interface.watch(self._hear)
        self.watch(self, "focused", self._show_focus, init=False)
        self.set_focus(self.composer, scroll_visible=False)
        self.listening.set()

    def floor(self, typing: bool) -> int:
        """The rows that a dialog leaves in view: the status line, and the composer if in use."""
        in_use = typing or bool(self._interface.composer.draft.text)
        return _STATUS_ROWS + self.composer.outer_size.height * in_use

    def make_room(self, rows: int) -> None:
        """End the transcript so many rows above the bottom, as long as it keeps one."""
        rows = min(rows, self.size.height - 1)
        self.tray.make_room(max(0, rows - self.floor(typing=True)))

    def set_palette(self, palette: Palette) -> None:
        self.palette = self.tray.palette = self.status.palette = self.composer.palette = palette
        for panel in (self.tray, self.status, self.composer):
            panel.redraw.soon()
        self.transcript.set_palette(palette)
        if self._beside:
            self._beside.redraw.soon()

    def toggle_context(self) -> str:
        """Open or close the working set beside the transcript. The answer says why it cannot."""
        if self.app.size.width < _CONTEXT_BESIDE_FROM:
            return f"That needs a terminal of {_CONTEXT_BESIDE_FROM} columns or more."
        self._beside_chosen = not self._beside
        self._place_context()
        return ""

    def on_resize(self) -> None:
        self._place_context()

    def _place_context(self) -> None:
        """Unless the user has chosen, it stands beside a conversation that leaves room for it."""
        width, session = self.app.size.width, self._interface.session
        if self._beside_chosen is None:
            has_room = width >= _CONTEXT_UNASKED_FROM and self.transcript.begun
            wanted = has_room and session.settings.context.beside
        else:
            wanted = width >= _CONTEXT_BESIDE_FROM and self._beside_chosen
        if self._beside and not wanted:
            self._beside.remove()
            self._beside = None
        elif wanted and not self._beside:
            from .context_panel import ContextPanel

            self._beside = ContextPanel(self._interface, lambda: self.palette)
            self.mount(self._beside)

    def write(self) -> None:
        """Give the keys back to the composer."""
        self.set_focus(self.composer, scroll_visible=False)

    def on_screen_suspend(self) -> None:
        self._show_focus()

    def on_screen_resume(self) -> None:
        self._show_focus()
        if self.is_active:
            self.make_room(0)

    def _send(self, queued: bool) -> None:
        self._interface.submit(queued)
        self.transcript.follow()

    def _show_focus(self) -> None:
        self.composer.set_class(not self.is_active, "-covered")
        scope = "transcript" if self.focused is self.transcript else "app"
        self.status.show_keys_of(scope if self.is_active else None)

    def _hear(self, event: events.Event) -> None:
        if isinstance(event, events.TurnEnded | events.Replaced):
            self._failed = isinstance(event, events.TurnEnded) and event.outcome == "failed"
        if isinstance(event, events.StatusChanged):
            self.status.renew()
            self.tray.renew()
            self.composer.suggest(self._next_step())
            if self._welcomed != self._interface.loaded:
                self._welcomed = self._interface.loaded
                self.transcript.redraw.soon()
        elif isinstance(event, events.Replaced):
            self.transcript.load(Timeline.of(event.transcript))
        else:
            self.transcript.apply(event)
        if isinstance(event, events.Logged | events.Replaced):
            self._place_context()

    def _next_step(self) -> str:
        """For the empty composer, since a narrow status line has no room for these keys."""
        label = self._interface.keymap.label
        if self._interface.status.running:
            send, queue = label("composer.send"), label("composer.queue")
            return f"Ask anything. {send} steers this turn, {queue} queues it for afterwards"
        return "Ask anything, or /retry to send the request again" if self._failed else PLACEHOLDER

    def _welcome(self, width: int) -> list[Line]:
        places, keymap = self._interface.session.places, self._interface.keymap
        height = self.size.height - _BARE_ROWS
        return welcome_lines(places, keymap, width, height, self.palette, self._interface.loaded)
