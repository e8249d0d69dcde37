"""The part of the draft that is in view, as lines, with the caret in them."""

import asyncio
from collections.abc import Callable

from ...mentions.grammar import spans_of
from ...values.draft import Draft
from ..text.chrome import more_label
from ..text.lines import Line
from ..text.palette import Palette
from .composer import Composer
from .painting import Offsets, painted
from .wrapping import DraftRow, Wrapped

LONG_DRAFT_CHARACTERS = 8_000
PAUSE_SECONDS = 0.25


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
        mentions = self._mentions.between(draft, rows, self._composer.attached)
        return painted(draft, rows, cursor, mentions, selection, palette)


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
