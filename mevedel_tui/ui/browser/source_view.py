"""A text with its line numbers. Only what is in view is highlighted and folded."""

from collections.abc import Callable
from itertools import islice

from rich.segment import Segment
from rich.style import Style

from ...resolver.reading import LINE_CHARS
from ...target.line_marks import LineMark
from ...values.text import counted
from ..text.highlighting import CONTEXT_LINES, highlight_window
from ..text.lines import Line, clip, fill, hang, part, plain, shown, wrap
from ..text.palette import Palette
from ..text.scroll import Scroll
from .line_marks import GIT_KINDS, legend, marks_on, sign
from .list_state import ListState
from .lists import MARGIN, with_matches
from .pane import STATUS_EDGES, PaneContent
from .preview_state import LAST_LINE, PreviewState, Text

RUN_LINES = 32  # highlighted at a time
KEPT_RUNS = 8  # on either side of the view


class SourceView(Scroll):
    """A scroll whose pieces are the lines, by their numbers. Its top is always a line's start."""

    def __init__(
        self,
        text: Text,
        listing: ListState,
        reader: PreviewState,
        palette: Palette,
        marks: Callable[[], list[LineMark]],
    ) -> None:
        """`marks` is asked at each draw, since they come after the text."""
        super().__init__()
        self.start, self.end = (text.first, 0), (text.last + 1, 0)  # a top of 0 finds the cursor
        self._text = text
        self._marks = marks
        self._listing = listing
        self._reader = reader
        self._palette = palette
        self._digits = max(3, len(str(text.last)))
        self._highlighted: dict[int, list[Line]] = {}
        self._wanted = range(0)  # of the highlighted runs

    def fit(self, width: int, height: int) -> tuple[int, ...]:
        self.resize(width, height)
        self.forget()
        self.top = top, _ = self._top(), 0
        ends = top, min(top + height - 1, self._text.last)
        first, last = ((number - self._text.first) // RUN_LINES for number in ends)
        self._wanted = range(first, last + 1)
        return tuple(run for run in self._wanted if run not in self._highlighted)

    def prepare(self) -> None:
        known, wanted = self._highlighted, self._wanted
        kept = {run: lines for run, lines in known.items() if abs(run - wanted.start) < KEPT_RUNS}
        self._highlighted = kept | {run: known.get(run) or self._highlight(run) for run in wanted}

    def content(self) -> PaneContent:
        text, rows = self._text, list(islice(self.forward(self.top), self.height))
        numbers = tuple(number for (number, _), _ in rows)
        whole = text.total or 2 * text.last
        extent = (numbers[0] - 1) / whole, numbers[-1] / whole
        status = " · ".join(filter(None, (self._status(), text.doubt)))
        room = self.width - STATUS_EDGES - len(f"{status} · ")
        if names := legend(self._marks(), self._pointed, room):
            status += f" · {names}"
        return PaneContent(self._reader.target, [row for _, row in rows], status, extent, numbers)

    def lay_out(self, piece: int, width: int) -> list[Line]:
        palette = self._palette
        marks = marks_on(piece, self._marks())
        bar, ground = self._look(piece, marks)
        ink = palette.accent if piece == self._pointed else palette.muted
        gutter = sign(marks, palette, "seen"), sign(marks, palette, *GIT_KINDS)
        rows: list[Line] = []
        for row in self._fold(
            with_matches(self._line(piece), self._listing.pattern, palette), piece
        ):
            number = Segment(f"{'' if rows else piece:>{self._digits}}", ink)
            row = [number, *gutter, Segment(" "), *row]
            rows.append([bar, *(fill(row, width - 1, ground) if ground else row)])
        return rows

    @property
    def _pointed(self) -> int | None:
        """The cursor's line, if it is shown as such."""
        is_shown = self._listing.inside or self._reader.item.line is not None
        return self._reader.cursor if is_shown else None

    def _top(self) -> int:
        """The first line in view. It moves only to show the cursor, or to fill the pane."""
        text, cursor, top = self._text, self._reader.cursor, self.top[0]
        top = min(top, cursor - MARGIN) if top else self._reach(cursor, self.height // 3)
        if top > text.last - self.height:
            top = min(top, self._reach(text.last, self.height))
        return min(max(top, self._reach(min(cursor + MARGIN, text.last), self.height)), cursor)

    def _reach(self, last: int, height: int) -> int:
        """The earliest line from which `last` still ends within so many rows."""
        number, row = self.moved((last + 1, 0), -height)
        return min(number + 1 if row else number, last)

    def _look(self, number: int, marks: list[LineMark]) -> tuple[Segment, Style | None]:
        """The bar at a line's edge, and its background."""
        palette, selection, saved = self._palette, self._reader.selection, self._reader.saved_lines
        if selection and selection[0] <= number <= selection[1]:
            return Segment("▌", palette.accent), palette.selection
        if number == self._pointed:
            return Segment("▌", palette.accent), palette.panel
        if saved and saved[0] <= number <= saved[1]:
            return Segment("▎", palette.mention), palette.surface
        return sign(marks, palette, "directive", "reference"), None

    def _fold(self, line: Line, number: int) -> list[Line]:
        """Fold a line into rows. No line takes more than the pane, and one that is cut says so."""
        text = self._text
        room, most = max(1, self.width - self._digits - 5), max(2, self.height - 2)
        if not (self._listing.inside or number == self._pointed):  # a glance is tidier unwrapped
            return [clip(line, room)]
        rows, length = _wrapped(line, room), len(text.lines[number - text.first])
        torn = text.torn and number == text.last
        if len(rows) <= most and length <= LINE_CHARS and not torn:
            return rows
        note = f"… cut: it has {'over ' if torn else ''}{counted(length, 'character')}"
        return [*rows[: most - 1], clip([Segment(note, self._palette.warning)], room)]

    def _line(self, number: int) -> Line:
        """One line of the text. Until it is highlighted it is plain, which serves to measure."""
        run, at = divmod(index := number - self._text.first, RUN_LINES)
        lines = self._highlighted.get(run)
        return lines[at] if lines else [Segment(shown(self._text.lines[index][:LINE_CHARS]))]

    def _highlight(self, run: int) -> list[Line]:
        start, reader = run * RUN_LINES, self._reader
        lead = min(start, CONTEXT_LINES + 1)  # so that no other line passes for the file's first
        around = self._text.lines[start - lead : start + RUN_LINES + CONTEXT_LINES]
        near = [each[:LINE_CHARS] for each in around]
        language = "markdown" if reader.is_markdown else reader.target
        return highlight_window(near, lead, lead + RUN_LINES, language, self._palette)

    def _status(self) -> str:
        text, reader = self._text, self._reader
        if reader.selection and reader.selection[1] != LAST_LINE:
            first, last = reader.selection
            return f"{counted(last - first + 1, 'line')} selected · L{first}-{last}"
        if self._pointed:
            return f"line {reader.cursor:,}" + (f" of {text.total:,}" if text.total else "")
        if saved := reader.saved_lines:
            return f"L{saved[0]}-{saved[1]}"
        more = " and more" if text.total is None else ""
        return counted(text.total or text.last, "line") + more


def _wrapped(line: Line, width: int) -> list[Line]:
    """A line as rows. The rows after the first keep its indent."""
    text = plain(line)
    indent = min(len(text) - len(text.lstrip(" ")), width // 2)
    return hang(wrap(part(line, indent), width - indent), [Segment(" " * indent)])
