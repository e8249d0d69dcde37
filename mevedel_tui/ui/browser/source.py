"""A text with its line numbers. Only what is in view is highlighted and folded. Blocking."""

from itertools import chain, islice

from rich.segment import Segment
from rich.style import Style

from ...resolver.reading import LINE_CHARS
from ...values.text import counted
from ..text.highlighting import CONTEXT_LINES, highlight_window
from ..text.lines import Line, clip, fill, hang, part, plain, shown, wrap
from ..text.palette import Palette
from .boxes import Sheet
from .contents import LAST_LINE, Text
from .lists import MARGIN, marked
from .views import View

PIECE_LINES = 32  # highlighted at a time
KEPT_PIECES = 16


class Source:
    def __init__(self, text: Text, palette: Palette) -> None:
        self._text = text
        self._palette = palette
        self._digits = max(3, len(str(text.last)))
        self._pieces: dict[int, list[Line]] = {}

    def sheet(self, view: View) -> Sheet:
        text, top = self._text, self._top(view)
        numbered = (
            ((number, row) for row in self._rows(number, view))
            for number in range(top, text.last + 1)
        )
        lines, rows = zip(*islice(chain.from_iterable(numbered), view.height), strict=True)
        whole = text.total or 2 * text.last
        extent = (top - 1) / whole, lines[-1] / whole
        status = " · ".join(filter(None, (_status(text, view), text.doubt)))
        return Sheet(view.target, list(rows), status, top, extent, lines)

    def _top(self, view: View) -> int:
        """As near to where it was as keeps the cursor in view and the pane full."""
        text, cursor = self._text, view.cursor
        lowest = self._reach(text.last, view.height, view)
        if view.top is None:
            return min(self._reach(cursor, view.height // 3, view), lowest)
        earliest = self._reach(min(cursor + MARGIN, text.last), view.height, view)
        top = max(min(view.top, cursor - MARGIN, lowest), earliest)
        return min(top, cursor)

    def _reach(self, last: int, height: int, view: View) -> int:
        """The earliest line from which `last` still ends within so many rows."""
        first, used = last, self._height(last, view)
        while first > self._text.first and (used := used + self._height(first - 1, view)) <= height:
            first -= 1
        return first

    def _height(self, number: int, view: View) -> int:
        source = self._text.lines[number - self._text.first]
        is_short = len(source) <= self._room(view) and source.isascii() and "\t" not in source
        return (
            1 if is_short else len(self._fold([Segment(shown(source[:LINE_CHARS]))], number, view))
        )

    def _room(self, view: View) -> int:
        return max(1, view.width - self._digits - 4)

    def _rows(self, number: int, view: View) -> list[Line]:
        palette = self._palette
        line = marked(self._highlighted(number, view.language), view.marks, palette)
        bar, ground = self._look(number, view)
        here = view.pointed and number == view.cursor
        rows: list[Line] = []
        for row in self._fold(line, number, view):
            label = f"{'' if rows else number:>{self._digits}}  "
            row = [Segment(label, palette.accent if here else palette.muted), *row]
            rows.append([bar, *(fill(row, view.width - 1, ground) if ground else row)])
        return rows

    def _look(self, number: int, view: View) -> tuple[Segment, Style | None]:
        """The bar at a line's edge, and its background."""
        palette = self._palette
        if view.selection and view.selection[0] <= number <= view.selection[1]:
            return Segment("▌", palette.accent), palette.selection
        if view.pointed and number == view.cursor:
            return Segment("▌", palette.accent), palette.panel
        if view.marked and view.marked[0] <= number <= view.marked[1]:
            return Segment("▎", palette.mention), palette.surface
        return Segment(" "), None

    def _fold(self, line: Line, number: int, view: View) -> list[Line]:
        """No line takes more than the pane, and one that is cut says so."""
        text, room, most = self._text, self._room(view), max(2, view.height - 2)
        if not (view.wraps or (view.pointed and number == view.cursor)):
            return [clip(line, room)]
        rows, length = _wrapped(line, room), len(text.lines[number - text.first])
        torn = text.torn and number == text.last
        if len(rows) <= most and length <= LINE_CHARS and not torn:
            return rows
        note = f"… cut: it has {'over ' * torn}{counted(length, 'character')}"
        return [*rows[: most - 1], clip([Segment(note, self._palette.warning)], room)]

    def _highlighted(self, number: int, language: str) -> Line:
        piece, at = divmod(number - self._text.first, PIECE_LINES)
        if piece not in self._pieces:
            if len(self._pieces) >= KEPT_PIECES:
                del self._pieces[next(iter(self._pieces))]
            start = piece * PIECE_LINES
            lead = min(start, CONTEXT_LINES)
            near = [
                each[:LINE_CHARS] for each in self._text.lines[start - lead : start + PIECE_LINES]
            ]
            self._pieces[piece] = highlight_window(near, lead, len(near), language, self._palette)
        return self._pieces[piece][at]


def _wrapped(line: Line, width: int) -> list[Line]:
    """The rows after the first keep its indent."""
    text = plain(line)
    indent = min(len(text) - len(text.lstrip(" ")), width // 2)
    return hang(wrap(part(line, indent), width - indent), [Segment(" " * indent)])


def _status(text: Text, view: View) -> str:
    if view.selection and view.selection[1] != LAST_LINE:
        first, last = view.selection
        return f"{counted(last - first + 1, 'line')} selected · L{first}-{last}"
    if view.marked and not view.pointed:
        return f"L{view.marked[0]}-{view.marked[1]}"
    if not view.pointed:
        return counted(text.total or text.last, "line") + " and more" * (text.total is None)
    return f"line {view.cursor:,}" + (f" of {text.total:,}" if text.total else "")
