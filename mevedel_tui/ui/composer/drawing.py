"""The part of the draft that is in view, as lines, with the caret in them."""

import asyncio
from collections.abc import Callable
from itertools import groupby

from rich.segment import Segment
from rich.style import Style

from ...mentions.grammar import spans_of
from ...values.draft import Draft
from ..text.chrome import more_label
from ..text.lines import Line, with_caret
from ..text.palette import Palette
from .composer import Composer
from .wrapping import DraftRow, Wrapped, drawn

LONG_DRAFT_CHARACTERS = 8_000
PAUSE_SECONDS = 0.25

Offsets = tuple[int, int]


class DraftLines:
    def __init__(self, composer: Composer, redraw: Callable[[], None]) -> None:
        self.rows = [DraftRow(0, 0, last=True)]
        self._composer = composer
        self._mentions = _Mentions(redraw)

    @property
    def more(self) -> str:
        return more_label(
            self.rows[0].start > 0, self.rows[-1].end < len(self._composer.draft.text)
        )

    def window(
        self, width: int, height: int, palette: Palette, selection: Offsets | None
    ) -> list[Line]:
        draft, cursor = self._composer.draft, self._composer.cursor
        self._composer.wrap_at(width)
        rows = self.rows = Wrapped(draft.text, width).window(self.rows[0].start, cursor, height)
        marks = [
            (span, palette.mention)
            for span in self._mentions.between(draft, rows, self._composer.attached)
        ]
        marks += [((p.start, p.end), palette.folded) for p in draft.pastes if p.folded is not None]
        marks += [(selection, palette.selection)] if selection else []
        lines = [_line(draft.text, row, marks) for row in rows]
        y = next(y for y, row in enumerate(rows) if row.holds(cursor))
        lines[y] = with_caret(lines[y], len(drawn(draft.text[rows[y].start : cursor])))
        return lines


class _Mentions:
    """Whether a mention is live can hang on a backtick far away.

    So a long draft is scanned only in a pause, and until then its colours move with their text.
    """

    def __init__(self, redraw: Callable[[], None]) -> None:
        self._redraw = redraw
        self._seen = (Draft(), 0, 0)
        self._attached: frozenset[str] = frozenset()
        self._spans: list[Offsets] = []
        self._pause: asyncio.TimerHandle | None = None

    def between(
        self, draft: Draft, rows: list[DraftRow], attached: frozenset[str]
    ) -> list[Offsets]:
        view = draft, rows[0].start, rows[-1].end
        if (view, attached) != (self._seen, self._attached):
            self._attached = attached
            self._follow(view)
        return self._spans

    def _follow(self, view: tuple[Draft, int, int]) -> None:
        old, new, self._seen = self._seen[0].text, view[0].text, view
        if self._pause:
            self._pause.cancel()
        if len(new) < LONG_DRAFT_CHARACTERS:
            self._scan()
            return
        self._spans = [
            (start + shift, end + shift)
            for start, end in self._spans
            for shift in {0, len(new) - len(old)}
            if new.startswith(old[start:end], start + shift)
        ]
        self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._catch_up)

    def _scan(self) -> None:
        self._spans = spans_of(self._attached, *self._seen)

    def _catch_up(self) -> None:
        self._scan()
        self._redraw()


def _line(text: str, row: DraftRow, marks: list[tuple[Offsets, Style]]) -> Line:
    """Draw one row.

    Later marks cover earlier ones. The end of a line is a space, so it can look selected.
    """
    shown = text[row.start : row.end] + " " * row.last
    looks: list[Style | None] = [None] * len(shown)
    for (start, end), look in marks:
        start, end = max(start - row.start, 0), min(end - row.start, len(shown))
        if start < end:
            looks[start:end] = [look] * (end - start)
    at = 0
    return [
        Segment(drawn(shown[at : (at := at + len(list(run)))]), look)
        for look, run in groupby(looks)
    ]
