"""The two panes of a review. Each draws only its visible rows."""

import asyncio
from itertools import islice

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.worker import Worker

from ..controller.review import Review
from ..rendering import code
from ..rendering.lines import Line, under
from ..rendering.palette import Palette
from .review_pages import Pages, Position, file_row, language

WHEEL_ROWS = 3


class Moved(Message):
    """Something other than a key has changed what is in view."""


class _Pane(Widget):
    ALLOW_SELECT = False

    def __init__(self, review: Review, palette: Palette) -> None:
        super().__init__()
        self._review = review
        self._palette = palette
        self._base = palette.text
        self._fitted = Size()
        self._lines: list[Line] = []

    def follow(self) -> None:
        """Draw the review as it is now."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        # The Resize event comes after the first paint, which would then be wasted.
        if self._fitted != self.size:
            self._fitted = self.size
            self._fit()
        self._base = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return Strip(under(line, self._base)).adjust_cell_length(self.size.width, self._base)

    def _fit(self) -> None:
        self.follow()

    def _show(self, lines: list[Line]) -> None:
        if lines != self._lines:
            self._lines = lines
            self.refresh()


class FileList(_Pane):
    def follow(self) -> None:
        files = range(self._first(), len(self._review.diffs))[: self.size.height]
        self._show([file_row(self._review, n, self.size.width, self._palette) for n in files])

    def on_click(self, event: events.Click) -> None:
        self._review.move_file(self._first() + event.y - self._review.file)
        self.post_message(Moved())

    def _first(self) -> int:
        height = self.size.height
        return max(0, min(self._review.file - height // 2, len(self._review.diffs) - height))


class DiffView(_Pane):
    """The hunk at the cursor is always at least partly in view, so no key acts on one unseen."""

    def __init__(self, review: Review, palette: Palette) -> None:
        super().__init__(review, palette)
        self._pages = Pages(review, palette, 0)
        self._top = Position(0)
        self._rows: list[tuple[Position, Line]] = []
        self._followed = 0
        self._loading: Worker[None] | None = None

    @property
    def more_below(self) -> bool:
        """Whether the hunk at the cursor goes on past the last row."""
        if not self._rows:
            return False
        following = next(islice(self._pages.rows(self._rows[-1][0]), 1, None), None)
        return following is not None and following[0].hunk <= self._review.cursor

    def step(self, direction: int) -> None:
        """To the next hunk, but through the rest of a tall one first."""
        hidden = self.more_below if direction > 0 else self._top > Position(self._review.cursor)
        if hidden:
            self._scroll(direction * max(1, self.size.height // 2), keep_cursor=True)
        else:
            self._review.move(direction)

    def page(self, direction: int) -> None:
        self._scroll(direction * max(1, self.size.height - 2))

    def follow(self) -> None:
        """A cursor that has moved is brought into view."""
        if self._review.cursor != self._followed and self._rows:
            self._reveal()
        self._lay_out()

    def _fit(self) -> None:
        if self._pages.width != self.size.width:
            self._pages = Pages(self._review, self._palette, self.size.width)
            self._top = self._top._replace(row=0)
        if self._top < Position(self._review.cursor):
            self._reveal()
        self._lay_out()
        self.post_message(Moved())

    def on_mouse_scroll_down(self) -> None:
        self._scroll(WHEEL_ROWS)
        self.post_message(Moved())

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-WHEEL_ROWS)
        self.post_message(Moved())

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._rows):
            self._review.cursor = self._rows[event.y][0].hunk
            self.post_message(Moved())

    def _reveal(self) -> None:
        """Scroll as little as shows the whole hunk, or else to its start."""
        self._followed = cursor = self._review.cursor
        if len(self._review.hunk(cursor).lines) >= self.size.height:
            self._top = Position(cursor)
            return
        highest = self._pages.above(self._pages.last_row(cursor), self.size.height - 1)
        self._top = min(max(self._top, highest), Position(cursor))

    def _scroll(self, rows: int, keep_cursor: bool = False) -> None:
        if not self._rows:
            return
        pages, height, review = self._pages, self.size.height, self._review
        if rows < 0:
            first = Position(review.cursor if keep_cursor else 0)
            self._top = max(pages.above(self._top, -rows), first)
        else:
            *_, (bottom, _) = islice(pages.rows(self._top), height + rows)
            last = pages.last_row(review.cursor) if keep_cursor else bottom
            self._top = max(self._top, pages.above(min(bottom, last), height - 1))
        self._lay_out()
        # A hunk's first rows may be only a gap and a file's name.
        lowest = max(self._top.hunk, self._rows[max(0, len(self._rows) - 3)][0].hunk)
        self._followed = review.cursor = max(self._top.hunk, min(review.cursor, lowest))

    def _lay_out(self) -> None:
        if not self._pages.width:
            return
        self._rows = list(islice(self._pages.rows(self._top), self.size.height))
        if self._unloaded() and not self._loading:
            self._loading = self.run_worker(self._highlight)
        self._show([line for _, line in self._rows])

    def _unloaded(self) -> list[str]:
        names = {language(self._review.diff(position.hunk)) for position, _ in self._rows}
        return [name for name in names if not code.is_loaded(name)]

    async def _highlight(self) -> None:
        for name in self._unloaded():
            await asyncio.to_thread(code.load, name)
        self._loading = None
        self._lay_out()
