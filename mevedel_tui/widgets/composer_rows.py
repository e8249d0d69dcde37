"""The composer's rows as runs of text, each with the name of its look."""

import asyncio
from collections.abc import Callable
from itertools import groupby

from ..controller.editing.wrapping import Row, drawn
from ..mentions.grammar import spans
from ..values.draft import Draft

LONG_DRAFT_CHARACTERS = 8_000
PAUSE_SECONDS = 0.25

Runs = tuple[tuple[str, str], ...]  # (text, look); the plain look has no name


class Stylist:
    """Whether a mention is live can hang on a backtick far away.

    So a long draft is scanned only in a pause, and until then its colours move with their text.
    """

    def __init__(self, redraw: Callable[[], None]) -> None:
        self._redraw = redraw
        self._seen = (Draft(), 0, 0)
        self._mentions: list[tuple[int, int]] = []
        self._pause: asyncio.TimerHandle | None = None

    def rows(self, draft: Draft, rows: list[Row], selection: tuple[int, int] | None) -> list[Runs]:
        if (view := (draft, rows[0].start, rows[-1].end)) != self._seen:
            self._follow(view)
        marks = [(start, end, "mention") for start, end in self._mentions]
        marks += [(p.start, p.end, "fold") for p in draft.pastes if p.folded is not None]
        if selection:
            marks.append((*selection, "selection"))
        return [_runs(draft.text, row, marks) for row in rows]

    def _follow(self, view: tuple[Draft, int, int]) -> None:
        old, new, self._seen = self._seen[0].text, view[0].text, view
        if self._pause:
            self._pause.cancel()
        if len(new) < LONG_DRAFT_CHARACTERS:
            self._scan()
            return
        self._mentions = [
            (start + shift, end + shift)
            for start, end in self._mentions
            for shift in {0, len(new) - len(old)}
            if new.startswith(old[start:end], start + shift)
        ]
        self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._catch_up)

    def _scan(self) -> None:
        self._mentions = [(span.start, span.end) for span in spans(*self._seen)]

    def _catch_up(self) -> None:
        self._scan()
        self._redraw()


def _runs(text: str, row: Row, marks: list[tuple[int, int, str]]) -> Runs:
    """Later marks cover earlier ones. The end of a line is a space, so it can look selected."""
    shown = text[row.start : row.end] + " " * row.last
    looks = [""] * len(shown)
    for start, end, look in marks:
        start, end = max(start - row.start, 0), min(end - row.start, len(shown))
        if start < end:
            looks[start:end] = [look] * (end - start)
    at = 0
    return tuple(
        (drawn(shown[at : (at := at + len(list(run)))]), look) for look, run in groupby(looks)
    )
