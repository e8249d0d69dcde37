"""What the mouse does. A click chooses, a second one opens, and a drag selects lines."""

from ..text.scroll import WHEEL_LINES
from .browser import Browser
from .frame import Frame
from .items import cover_of


class Mouse:
    def __init__(self, browser: Browser, frame: Frame) -> None:
        self._browser = browser
        self._frame = frame
        self._pressed: int | None = None  # the line on which a drag began

    def press(self, x: int, y: int) -> None:
        browser, frame, row = self._browser, self._frame, y - self._frame.top
        frame.end_prompt()
        self._pressed = None
        if frame.help:
            frame.help = None
        elif row < -1 and (tab := frame.tab_at(x)):
            browser.enter(tab)
        elif 0 <= row < frame.height:
            (self._press_list if x < frame.divide else self._press_preview)(row)

    def drag(self, y: int) -> None:
        """Select up to the pointer. Past the pane's edge, it scrolls."""
        reader, row = self._browser.reader, y - self._frame.top
        if reader and self._pressed is not None and (line := self._line_at(row)):
            beyond = (row >= self._frame.height) - (row < 0)
            reader.move(line + beyond - reader.cursor)
            reader.anchor = None if reader.cursor == self._pressed else self._pressed

    def double_click(self, x: int, y: int) -> None:
        if x < self._frame.divide and 0 <= y - self._frame.top < self._frame.height:
            self._browser.open()

    def wheel(self, x: int, direction: int) -> None:
        frame, rows = self._frame, direction * WHEEL_LINES
        if frame.help:
            frame.help.move(rows)
        elif x < frame.divide:
            frame.scroll_list(rows)
        else:
            frame.preview.scroll(rows)

    def _press_list(self, row: int) -> None:
        listing = self._browser.listing
        if listing.inside:
            self._browser.leave()
        if self._frame.list_top + row < len(listing.items):
            listing.move(self._frame.list_top + row - listing.cursor)

    def _press_preview(self, row: int) -> None:
        browser, reader = self._browser, self._browser.reader
        if not reader or reader.item.kind == "workspace":
            return
        if not cover_of(reader.item):
            browser.open()
            return browser.listing.move(row)
        browser.listing.inside, reader.anchor = True, None
        if not reader.rendered and (line := self._line_at(row)):
            reader.move(line - reader.cursor)
            self._pressed = line

    def _line_at(self, row: int) -> int | None:
        lines = self._frame.preview.sheet.lines
        return lines[max(0, min(row, len(lines) - 1))] if lines else None
