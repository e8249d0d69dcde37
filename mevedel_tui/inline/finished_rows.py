"""Decides what is finished, and so goes to the scrollback once, and what is still live.

All of it blocks, and runs in one thread at a time. A row that is still running is printed when it
ends. It holds back only later calls, so that calls keep the order that the model gave them.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..ui.text.lines import Line
from ..ui.text.markdown_blocks import BlockSplitter
from ..ui.text.palette import Palette
from ..ui.transcript.parts import Heading, Note, Spaced, spaced_lines
from ..ui.transcript.rows import QuietRow, ReplyRow, Row
from ..ui.transcript.timeline import Timeline
from ..values.events import Event, Transcript

# How much of a resumed conversation is printed.
RECENT_ENTRIES = 100
RECENT_CHARACTERS = 8_000
_BATCH_LINES = 120
_BATCH_SECONDS = 0.03
_STARTS_AGAIN = Note("The reply starts again. What came of it above does not count.", "warning")


class Opening(Struct, frozen=True):
    """From here on, the events are about this conversation."""

    transcript: Transcript
    heading: Heading
    rest: str  # says how to see what is too old to print


class _Open(Struct):
    row: Row
    printed: int = 0  # parts
    splitter: BlockSplitter | None = None  # which made them


class FinishedRows:
    def __init__(self) -> None:
        self._timeline = Timeline()
        self._met = 0  # rows of the timeline
        self._open: list[_Open] = []
        self._finished: deque[Spaced] = deque()

    @property
    def behind(self) -> bool:
        return bool(self._finished)

    def take(self, news: Sequence[Event | Opening], last: bool) -> None:
        for each in news:
            if isinstance(each, Opening):
                self._begin(each)
            else:
                self._timeline.apply(each)
        self._collect(last)

    def batch(self, width: int, palette: Palette) -> list[Line]:
        """The next finished lines: few enough to print without holding up a key."""
        lines: list[Line] = []
        deadline = time.monotonic() + _BATCH_SECONDS
        while self._finished and len(lines) < _BATCH_LINES and time.monotonic() < deadline:
            lines += spaced_lines(self._finished.popleft(), palette, width)
        return lines

    def live(self, width: int, height: int, palette: Palette) -> list[Line]:
        """The last lines of what is not finished."""
        rows = [*self._open, _Open(self._timeline.status)]
        parts = [each for one in rows for each in one.row.spaced_parts(one.printed)]
        lines: list[Line] = []
        while parts and len(lines) < height:
            lines[:0] = spaced_lines(parts.pop(), palette, width)
        return lines[-height:]

    def _collect(self, last: bool) -> None:
        rows = self._timeline.rows
        self._open += map(_Open, rows[self._met : -1])
        self._met = len(rows) - 1
        waiting, self._open, held = self._open, [], False
        for one in waiting:
            is_call = isinstance(one.row, QuietRow) and bool(one.row.kind)
            if (is_call and held) or self._advance(one, last):
                self._open.append(one)
                held = held or (is_call and one.row.live)

    def _advance(self, one: _Open, last: bool) -> bool:
        """Move a row's finished parts on. False once there will be no more."""
        row, finished = one.row, len(one.row.parts())
        running = not last and (row.live or (isinstance(row, QuietRow) and bool(row.progress)))
        if isinstance(row, ReplyRow) and row.splitter:
            if one.printed and one.splitter is not row.splitter:
                self._finished.append((True, _STARTS_AGAIN))
                one.printed = 0
            one.splitter = row.splitter
        if running:
            finished = len(one.splitter.blocks) if one.splitter else 0
        self._finished += row.spaced_parts(one.printed, finished)
        one.printed = finished
        return running

    def _begin(self, opening: Opening) -> None:
        self._collect(last=True)
        shown = opening.transcript
        self._timeline = Timeline(shown.entries[-RECENT_ENTRIES:], shown.conversation, shown.agents)
        self._met = len(self._timeline.rows) - 1
        newest_first = _backwards(self._timeline.rows)
        recent = _within(RECENT_CHARACTERS, newest_first)
        self._finished.append((True, opening.heading))
        if len(shown.entries) > RECENT_ENTRIES or next(newest_first, None):
            self._finished.append((True, Note(opening.rest)))
        self._finished += reversed(recent)


def _backwards(rows: list[Row]) -> Iterator[Spaced]:
    return (each for row in reversed(rows) for each in reversed(row.spaced_parts()))


def _within(characters: int, parts: Iterator[Spaced]) -> list[Spaced]:
    taken = []
    while characters > 0 and (spaced := next(parts, None)):
        taken.append(spaced)
        characters -= len(spaced[1].text)
    return taken
