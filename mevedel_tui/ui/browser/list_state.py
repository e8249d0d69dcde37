"""One list with its cursor. The cursor stays on its item while the list grows or is read again."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from ...values.errors import MevedelError
from .items import Item, ItemBatch
from .preview_state import FIRST_ENTRIES, PreviewState, Problem
from .tasks import BrowserTask, BrowserTasks

MAX_ENTRIES = 250_000

_GROWTH = 8
_NEAR_THE_END = 200

Asked = Literal["filter", "search", "go"]
# Given a limit, it shows what it has as often as it likes.
Fill = Callable[[int, Callable[[ItemBatch], None]], Awaitable[None]]


class ListState:
    def __init__(
        self, place: Item, fill: Fill, tasks: BrowserTasks, batch: ItemBatch | None = None
    ) -> None:
        self.place = place
        self.fill = fill
        self.batch = batch or ItemBatch()
        self.problem: Problem | None = None
        self.asked: Asked | None = None  # what its items are the results of
        self.query = ""
        self.pattern: re.Pattern[str] | None = None  # what a search looked for
        self.cursor = 0
        self.reader: PreviewState | None = None
        self.inside = False  # the keyboard is in the preview
        self.fresh = batch is not None  # its items answer the last request
        self.task = BrowserTask(tasks)
        self._changed = tasks.changed
        self._limit = max(FIRST_ENTRIES, len(self.items))
        self._sought: Item | None = None
        self._seeks_the_end = False

    @property
    def items(self) -> tuple[Item, ...]:
        return self.batch.items

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def load(self) -> None:
        """Read it again, and keep the cursor."""
        self.task.start(self._load)

    def restart(self, fill: Fill) -> None:
        """Read the results of a new query. The old items stay in view until those come."""
        self.fill, self.fresh = fill, False
        self.load()

    def stop(self) -> None:
        self.task.stop()
        if self.reader:
            self.reader.stop()

    def drop_stale(self) -> None:
        """Forget the results of an earlier query, so that no key acts on them."""
        if not self.fresh:
            self.batch, self.cursor = ItemBatch(), 0

    def seek(self, item: Item) -> None:
        """Put the cursor on an item. If the listing leaves it out, it is put at the top."""
        self._sought = None if self.fresh else item
        self._place(self.batch, item, add=True)

    def move(self, rows: int) -> None:
        self._sought, self._seeks_the_end = None, rows >= MAX_ENTRIES
        self.cursor = max(0, min(self.cursor + rows, len(self.items) - 1))
        wants_more = self.cursor >= len(self.items) - _NEAR_THE_END and self.batch.partial
        if (
            wants_more
            and self._limit < MAX_ENTRIES
            and (self._seeks_the_end or not self.task.running)
        ):
            more = MAX_ENTRIES if self._seeks_the_end else self._limit * _GROWTH
            self._limit = min(more, MAX_ENTRIES)
            self.load()

    async def _load(self) -> None:
        try:
            await self.fill(self._limit, partial(self._show, problem=None))
        except MevedelError as error:
            self._show(ItemBatch(), Problem.of(error))

    def _show(self, batch: ItemBatch, problem: Problem | None) -> None:
        if self.asked and not self.fresh:
            self.batch = batch
            self.cursor = int(self.asked == "search" and bool(batch.items))  # past the heading
        elif self._seeks_the_end:
            self.batch, self.cursor = batch, max(0, len(batch.items) - 1)
        else:
            self._place(batch, self._sought or self.current, add=bool(self._sought) or self.inside)
        self.problem, self.fresh, self._sought = problem, True, None
        self._changed()

    def _place(self, batch: ItemBatch, item: Item | None, add: bool) -> None:
        at = _index(batch.items, item, self.cursor) if item else None
        if item and at is None and add:
            batch, at = ItemBatch((item, *batch.items), batch.partial, batch.note), 0
        self.batch = batch
        self.cursor = max(0, min(self.cursor, len(batch.items) - 1)) if at is None else at


def _index(items: tuple[Item, ...], item: Item, likely: int) -> int | None:
    if likely < len(items) and items[likely].key == item.key:
        return likely
    target, key = item.target, item.key
    return next((at for at, it in enumerate(items) if it.target == target and it.key == key), None)
