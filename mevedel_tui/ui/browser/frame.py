"""The whole screen as lines: the places on top, the list beside its preview, and the footer."""

from rich.segment import Segment

from ...values.actions import Keymap
from ..text.lines import Line, cells
from ..text.palette import Palette
from .boxes import pane
from .browser import Browser
from .footer import footer
from .items import HOME, TABS, Item, tab_of
from .keyboard import Keyboard
from .lists import list_sheet
from .notices import help_sheet
from .preview import Preview

SIDE_BY_SIDE_FROM = 100  # columns; below this, an open text takes them all
SMALLEST = (40, 8)


class Frame:
    def __init__(self, browser: Browser, keyboard: Keyboard, keymap: Keymap, palette: Palette):
        self.preview = Preview(browser, keymap, palette)
        self.top = 1  # the screen row of the panes' first lines
        self.height = 0  # of their insides
        self.divide = 0  # the first column of the preview
        self._browser = browser
        self._keyboard = keyboard
        self._keymap = keymap
        self._palette = palette

    def lines(self, width: int, height: int) -> list[Line]:
        width, height = max(width, SMALLEST[0]), max(height, SMALLEST[1])
        tabs = self._tabs()
        header = [tabs] if cells(tabs) <= width and height >= 20 else []
        last = footer(self._browser, self._keyboard, self._keymap, width, self._palette)
        self.top, self.height = len(header) + 1, max(1, height - len(header) - len(last) - 2)
        self._keyboard.page = max(1, self.height - 2)
        helping = self._keyboard.help_top is not None
        return [*header, *(self._help(width) if helping else self._panes(width)), *last]

    def tab_at(self, x: int) -> Item | None:
        for tab in TABS:
            if (x := x - len(_label(tab))) < 0:
                return tab
        return None

    def _tabs(self) -> Line:
        palette, here = self._palette, tab_of(self._browser.shelf.place)
        current = palette.heading + palette.selection
        return [Segment(_label(tab), current if tab is here else palette.muted) for tab in TABS]

    def _help(self, width: int) -> list[Line]:
        top = self._keyboard.help_top or 0
        sheet = help_sheet(self._keymap, top, width - 2, self.height, self._palette)
        self._keyboard.help_top = sheet.top
        return pane(sheet, width - 2, self.height, True, self._palette)

    def _panes(self, width: int) -> list[Line]:
        shelf, height, palette = self._browser.shelf, self.height, self._palette
        self.divide = self._list_width(width)
        inner = width - self.divide - 2
        self.preview.follow(inner, height)
        right = pane(self.preview.sheet, inner, height, shelf.inside, palette)
        if not self.divide:
            return right
        sheet = list_sheet(shelf, self.divide - 2, height, palette)
        shelf.top = sheet.top
        left = pane(sheet, self.divide - 2, height, not shelf.inside, palette)
        return [[*one, *other] for one, other in zip(left, right, strict=True)]

    def _list_width(self, width: int) -> int:
        """Results are whole paths and lines, so they get more."""
        shelf = self._browser.shelf
        if shelf.inside and self._keyboard.zoomed != (width < SIDE_BY_SIDE_FROM):
            return 0
        if shelf.asked in ("filter", "search"):
            return min(width * 9 // 20, 80)
        return min(max(28, width * 3 // 10), width // 2, 46)


def _label(tab: Item) -> str:
    return f" {'files' if tab is HOME else tab.name} "
