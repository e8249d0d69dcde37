"""Every work-around for Textual 8.2, each with its reason. No other module uses its private names.

An app gets them by deriving from `FixedApp`.
"""

import asyncio
import codecs
import os
import re
import select
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from rich.console import RenderableType
from textual import events
from textual._compositor import LayoutUpdate
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Region
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from .terminal_input import Pasted, Splitter

T = TypeVar("T")

_HIDE_CURSOR, _SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
_FOCUS_IN = "\x1b[I"
_LONGEST_SEQUENCE = 32  # Textual types out a longer one as if it were text
_STOP_CHECK_SECONDS = 0.1
_READ_BYTES = 2048  # each read is handled in one turn of the loop
_KITTY_TEXT = re.compile(r"\x1b\[(\d*;[\d:]*;)(\d+(?::\d+)+)u")
_MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(\d+);(\d+)~")
_BARE_MODIFIER = re.compile(r"\x1b\[574[45]\d(;\d+)?u")  # Shift alone would count as a key
_ALT = re.compile(r"\x1b([\r\x7f -~])")


def _respelt(sequence: str) -> list[str]:
    """A key that Textual misreads, in the form of the kitty protocol that it reads well."""
    if match := _KITTY_TEXT.fullmatch(sequence):  # a long IME commit comes out as garbage
        return [f"\x1b[{match[1]}{code}u" for code in match[2].split(":")]
    if match := _MODIFY_OTHER_KEYS.fullmatch(sequence):  # xterm's Shift+Enter is unknown
        return [f"\x1b[{match[2]};{match[1]}u"]
    if match := _ALT.fullmatch(sequence):  # Alt keys lag, and Alt+Enter loses its Alt
        return [f"\x1b[{ord(match[1].lower())};{4 if match[1].isupper() else 3}u"]
    return [] if _BARE_MODIFIER.fullmatch(sequence) else [sequence]


class InputParser:
    """Hands Textual's parser whole sequences only, and no paste: escapes in one leak as keys."""

    def __init__(self) -> None:
        self._textual = XTermParser()

    def messages(self, pieces: Iterable[str | Pasted]) -> Iterator[Message]:
        for piece in pieces:
            if isinstance(piece, Pasted):
                yield events.Paste(piece.text)
            elif piece == "\x1b":
                yield events.Key("escape", piece)
            elif piece.startswith("\x1b"):
                for sequence in _respelt(piece):
                    yield from self._sequence(sequence)
            else:
                yield from self._textual.feed(piece)

    def _sequence(self, sequence: str) -> Iterator[Message]:
        if len(sequence) <= _LONGEST_SEQUENCE:
            yield from self._textual.feed(sequence)
            # It would hold an unknown sequence, then type it out. A known one clears it away.
            list(self._textual.feed(_FOCUS_IN))


class FixedDriver(LinuxDriver):
    """Reads through `InputParser`, and delivers each read at once, so a burst is drawn once."""

    _has_terminal = False

    def run_input_thread(self) -> None:
        # Textual decodes strictly, so a dropped name that is not UTF-8 ends the app.
        decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
        splitter, parser, last_read = Splitter(), InputParser(), 0.0
        while not self.exit_event.is_set():
            patience = splitter.patience
            wait = min(patience or _STOP_CHECK_SECONDS, _STOP_CHECK_SECONDS)
            if select.select([self.fileno], [], [], wait)[0]:
                if not (data := self._read()):  # Textual would spin on a closed terminal
                    self._app.call_later(self._app.exit)
                    return
                last_read = time.monotonic()
                self._deliver(parser.messages(splitter.feed(decode(data))))
            elif patience and time.monotonic() - last_read >= patience:
                self._deliver(parser.messages(splitter.flush()))

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def write(self, data: str) -> None:
        if self._has_terminal:  # while suspended, nothing drains the queue, and a full one blocks
            super().write(data)

    def start_application_mode(self) -> None:
        self._has_terminal = True
        cast("Driver", super()).start_application_mode()  # untyped in LinuxDriver

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        self._has_terminal = False

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, _READ_BYTES)
        except OSError:
            return b""

    def _deliver(self, messages: Iterable[Message]) -> None:
        if batch := list(messages):
            self._loop.call_soon_threadsafe(self._process, batch)

    def _process(self, batch: list[Message]) -> None:
        for message in batch:
            self.process_message(message)


class CaughtUp(Message):
    """Bubbles behind what a widget has posted, and tells it when the app has handled all that."""

    def __init__(self) -> None:
        super().__init__()
        self.reached = asyncio.Event()


class TextField(Widget, can_focus=True):
    """A widget that owns the terminal's cursor, and gets keys and pastes in one queue.

    Textual copies every binding for each key, and lets later keys overtake one that is bubbling.
    """

    def __init__(self) -> None:
        super().__init__()
        self.inbox: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()

    async def pass_on(self, key: events.Key) -> None:
        """Send a key along Textual's usual route, and wait until it has had its effect."""
        await App.on_event(self.app, key)
        await self.catch_up()

    async def catch_up(self) -> None:
        self.post_message(message := CaughtUp())
        await message.reached.wait()


class FixedApp(App[T]):
    def get_driver_class(self) -> type[Driver]:
        return FixedDriver

    async def on_event(self, event: events.Event) -> None:
        match event:
            case events.Key() | events.Paste() if not event.is_forwarded and (field := self._field):
                field.inbox.put_nowait(event)
            case _:
                await super().on_event(event)

    @property
    def _field(self) -> TextField | None:
        focused = self.focused if self._screen_stack else None
        return focused if isinstance(focused, TextField) else None

    def on_caught_up(self, message: CaughtUp) -> None:
        message.reached.set()

    def _watch_app_focus(self, focus: bool) -> None:
        """Textual would restyle every widget and clear the focus, which loses a dropped file."""

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        """Textual never shows the real cursor, which IMEs and screen magnifiers follow."""
        if renderable is None or not self._driver:
            return
        self._driver.write(_HIDE_CURSOR)
        super()._display(screen, renderable)
        if self._field:
            self._driver.write(_SHOW_CURSOR)


@contextmanager
def handed_over(app: App[T]) -> Iterator[None]:
    """Lend the terminal to another program while the event loop, and so a turn, goes on."""
    if app.is_headless:
        yield
        return
    # Ctrl+C is meant for that program. Textual does not resume if the block raises.
    interrupt = signal.signal(signal.SIGINT, lambda *_: None)
    suspension = app.suspend()
    suspension.__enter__()
    try:
        yield
    finally:
        suspension.__exit__(None, None, None)
        signal.signal(signal.SIGINT, interrupt)


def paint_now(widget: Widget, rows: range | None = None) -> None:
    """Draw rows of a widget's content without waiting up to 16 ms for Textual's next frame."""
    content, region = widget.content_region, widget.region
    rows = range(content.height) if rows is None else rows
    changed = Region(0, rows.start, content.width, len(rows))
    target = Region(region.x, content.y + rows.start, region.width, len(rows))
    if not _in_full_view(widget, target):
        widget.refresh(changed)
        return
    widget._set_dirty(changed)
    strips = widget.render_lines(target.translate(-region.offset))
    widget.app._display(widget.screen, LayoutUpdate([[strip] for strip in strips], target))


def lay_out_now(widget: Widget) -> None:
    """Apply a widget's new size or place, and draw it, without waiting for the next frame."""
    if not widget.screen.is_current or widget.app._batch_count:
        widget.refresh(layout=True)
        return
    widget._set_dirty()
    widget._layout_required = False
    for ancestor in widget.ancestors:
        if isinstance(ancestor, Widget):
            ancestor._layout_updates += 1
            ancestor._clear_arrangement_cache()
    widget.screen._dirty_widgets.add(widget)
    widget.screen._refresh_layout()


def _in_full_view(widget: Widget, target: Region) -> bool:
    screen = widget.screen
    if not screen.is_active or widget.app._batch_count or not target:
        return False
    for other, (region, clip) in screen._compositor.visible_widgets.items():  # front to back
        if (seen := region.intersection(clip)).overlaps(target):
            return other is widget and seen.contains_region(target)
    return False
