"""A widget that draws ready lines. Only a change of height costs a layout."""

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Offset
from textual.strip import Strip
from textual.widget import Widget

from ..ui.redraw import Redraw
from ..ui.text.lines import Line, caret_in, cells
from .textual_fixes.painting import lay_out_now, paint_now


class Panel(Widget, inherit_bindings=False):
    ALLOW_SELECT = False
    FRAME_SECONDS = 0.0
    DEFAULT_CSS = "Panel { height: 0; background: $background; }"

    def __init__(self, first: Line | None = None, base: Style | None = None) -> None:
        """With a `first` line, the style sheet gives it the height for one."""
        super().__init__()
        self.redraw = Redraw(self._draw_if_drawable, self.FRAME_SECONDS)
        self._base = base or Style()
        self._lines = [] if first is None else [first]

    @property
    def drawable(self) -> bool:
        return self.is_attached and self.app.is_running

    @property
    def caret(self) -> Offset | None:
        """Where on the screen the terminal's cursor belongs."""
        found = caret_in(self._lines)
        return self.content_region.offset + Offset(cells(found[1]), found[0]) if found else None

    def draw(self) -> None:
        """What `redraw` calls, for as long as the widget is on a screen."""

    def show(self, lines: list[Line], base: Style) -> None:
        """Take the height of these lines, and draw them."""
        if len(lines) == len(self._lines):
            return self.paint(lines, base)
        self._lines, self._base = lines, base
        self.styles.height = len(lines) + self.gutter.height
        lay_out_now(self)

    def paint(self, lines: list[Line], base: Style) -> None:
        """Draw those that have changed, and leave the height to the style sheet."""
        before = self._lines if base == self._base else []
        self._lines, self._base = lines, base
        if changed := [y for y, line in enumerate(lines) if before[y : y + 1] != [line]]:
            rows = range(changed[0], changed[-1] + 1)
            paint_now(self, rows, {y: before.index(lines[y]) for y in rows if lines[y] in before})

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return Strip([Segment(text, self._base + style) for text, style, _ in line if text])

    def _draw_if_drawable(self) -> None:
        if self.drawable:
            self.draw()
