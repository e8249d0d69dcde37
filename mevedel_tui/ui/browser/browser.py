"""Where the user is in the browser, and the ways from there. Reads happen behind each move."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from ...completion.index import FileIndex
from ...host.places import Places
from ...resolver.addresses import is_address
from ...resolver.errors import MissingSelectionError, ResolverError
from ...target.base import Call
from ...target.line_marks import LineMark
from ...values.errors import MevedelError
from ...values.file_views import LineRange
from ...values.text import counted
from .catalog import Catalog
from .items import (
    HOME,
    TABS,
    Item,
    ItemBatch,
    cover_of,
    parent_of,
    tab_of,
    workspace_item,
)
from .line_marks import next_mark
from .list_state import ListState
from .preview_state import FIRST_ENTRIES, PreviewState
from .tasks import BrowserTasks

MAX_TRAIL = 50
HURRY_SECONDS = 0.05  # while the cursor outruns the previews, each waits this long to begin

_PLACE = re.compile(r"(.+?)(?::|#L)(\d{1,11})(?:-L?(\d{1,11})|:\d+)?", re.DOTALL)


class Browser:
    def __init__(
        self,
        call: Call,
        places: Places,
        index: FileIndex,
        report: Callable[[BaseException], None],
        changed: Callable[[], None],
    ) -> None:
        self.call = call
        self.places = places
        self.catalog = Catalog(call, places, index)
        self.tasks = BrowserTasks(self.changed, self._failed)
        self.message = ("", "info")  # with its level; shown until the next key
        self.overlay: ListState | None = None  # the results of what is being typed
        self.seen: Mapping[str, tuple[LineRange, ...]] = {}  # by the model, of each file
        self._changed = changed
        self._report = report
        self._trail = [self._first_list()]
        self._at = 0
        self._linked: ListState | None = None

    @property
    def listing(self) -> ListState:
        return self.overlay or self._trail[self._at]

    @property
    def reader(self) -> PreviewState | None:
        return self.listing.reader

    @property
    def at_the_link(self) -> bool:
        """Whether this is where a link opened the browser."""
        return self.listing is self._linked

    @property
    def failed(self) -> bool:
        """Whether the last key led to an error."""
        return self.message[1] == "error"

    def marks_of(self, reader: PreviewState) -> list[LineMark]:
        """Those of its file, and the lines of it that the model holds."""
        seen = self.seen.get(reader.real_path, ())
        count = sum(last - first + 1 for first, last in seen)
        share = "all" if reader.text and count == reader.text.total else counted(count, "line")
        label = f"the model has seen {share}"
        return [*reader.marks, *(LineMark(first, last, "seen", label) for first, last in seen)]

    def changed(self) -> None:
        """Bring the preview in step with the cursor, and have the front draw."""
        self._preview()
        self._changed()

    def say(self, text: str, level: str = "info") -> None:
        self.message = (text, level)

    async def begin(self, target: str, line: int | None) -> None:
        self.listing.load()
        if not target:
            return
        try:
            await self.go(target, line)
        except MevedelError as error:
            self.say(str(error), "error")
        self._trail, self._at, self._linked = [self.listing], 0, self.listing
        self.changed()

    def visit(self, listing: ListState) -> None:
        for dropped in self._trail[self._at + 1 :]:
            dropped.stop()
        self._trail = [*self._trail[: self._at + 1], listing][-MAX_TRAIL:]
        self._at, self.overlay = len(self._trail) - 1, None

    def travel(self, steps: int) -> None:
        """Go back or forward through the places that were visited."""
        if not 0 <= self._at + steps < len(self._trail):
            return self.say(f"There is nowhere to go {'forward' if steps > 0 else 'back'} to.")
        self._at += steps
        self._freshen(self.listing)

    def enter(self, place: Item) -> None:
        self.visit(self._first_list() if place is HOME else self._new_listing(place))
        self.listing.load()

    def next_tab(self, steps: int) -> None:
        self.enter(TABS[(TABS.index(tab_of(self.listing.place)) + steps) % len(TABS)])

    def open(self) -> None:
        item, reader = self.listing.current, self.reader
        if not (item and reader) or self.listing.inside:
            return
        if not item.is_list:
            self.listing.inside = True
        elif isinstance(reader.content, ItemBatch):
            self.visit(self._new_listing(item, reader.content))
            self._freshen(self.listing)
        else:
            self.enter(item)

    def switch(self) -> None:
        if self.listing.inside:
            self.leave()
        elif (item := self.listing.current) and cover_of(item):
            self.listing.inside = True
        else:
            self.open()

    def leave(self) -> None:
        listing = self.listing
        if listing.inside and listing.reader:
            listing.inside, listing.reader.anchor = False, None
        elif listing.asked and self._at:
            self.travel(-1)
        elif listing.place is not HOME:
            self._reveal(listing.place)

    async def go(self, spelling: str, line: int | None = None) -> None:
        """To a path or an address, with or without `:LINE` or `#LA-B`."""
        if parts := _PLACE.fullmatch(spelling):
            with suppress(MissingSelectionError):  # the number may be part of the name
                item = await self.catalog.locate(parts[1])
                return self._arrive(item, int(parts[2]), int(parts[3]) if parts[3] else None)
        self._arrive(await self.catalog.locate(spelling), line, None)

    async def follow(self, target: str, line: int | None) -> None:
        """A link in the preview. A relative one is looked for beside its document first."""
        if self.reader and not is_address(target) and not target.startswith("/"):
            folder, slash, _ = self.reader.target.rpartition("/")
            with suppress(ResolverError):
                return await self.go(folder + slash + target.partition("#")[0], line)
        await self.go(target, line)

    def go_to_line(self, line: int) -> None:
        if not (self.reader and self.reader.text):
            raise MevedelError("There is no text here. Give a path too, as in src/a.py:12.")
        self.listing.inside = True
        self.reader.go(line)

    def go_to_mark(self, direction: int) -> None:
        reader = self.reader
        at = reader.cursor if reader and self.listing.inside else 0
        if not (reader and (line := next_mark(self.marks_of(reader), at, direction))):
            return self.say("No lines are marked here.")
        self.go_to_line(line)

    def refresh(self) -> None:
        self.listing.load()
        if self.reader:
            self.reader.load()

    def _arrive(self, item: Item, line: int | None, last: int | None) -> None:
        self.enter(item if item.is_list else parent_of(item.target, self.places))
        listing = self.listing
        if not item.is_list:
            listing.seek(item)
            listing.inside, listing.reader = True, self._reader(item)
            listing.reader.load()
            if line is not None:
                listing.reader.start_at(line, last)

    def _reveal(self, place: Item) -> None:
        """Go to the list that holds a place. One that was seen before shows at once."""
        above = parent_of(place.target, self.places) if place.target else HOME
        seen = (each for each in self._trail[self._at :: -1] if not each.asked)
        known = next((each for each in seen if _is_same(each.place, above)), None)
        self.visit(
            listing := self._new_listing(above, known.batch if known and known.fresh else None)
        )
        if above is not HOME or tab_of(place) is HOME:  # the other tabs are in no list
            listing.seek(place)
        self._freshen(listing)

    def _freshen(self, listing: ListState) -> None:
        """Read again what is in view, where that is quick.

        A long list or a deep line is slow to reach, and is read again only on request.
        """
        if not listing.asked and len(listing.items) < FIRST_ENTRIES:
            listing.load()
        if (reader := listing.reader) and not (reader.text and reader.text.first > 1):
            reader.load()

    def _first_list(self) -> ListState:
        listing = self._new_listing(HOME)
        listing.batch = ItemBatch((workspace_item(self.places),))
        listing.seek(workspace_item(self.places))
        return listing

    def _new_listing(self, place: Item, batch: ItemBatch | None = None) -> ListState:
        return ListState(place, partial(self._list, place), self.tasks, batch)

    async def _list(self, place: Item, limit: int, show: Callable[[ItemBatch], None]) -> None:
        show(await self.catalog.entries(place, limit))

    def _reader(self, item: Item) -> PreviewState:
        return PreviewState(item, self.catalog, self.tasks)

    def _preview(self) -> None:
        listing, item, old = self.listing, self.listing.current, self.reader
        if item and old and item.key == old.item.key:
            return
        hurried = bool(old and old.task.running)
        if old:
            old.stop()
        listing.inside, listing.reader = False, self._reader(item) if item else None
        if listing.reader and not (old and listing.reader.take_over(old)):
            listing.reader.load(HURRY_SECONDS * hurried)

    def _failed(self, fault: BaseException) -> None:
        if isinstance(fault, MevedelError | OSError):
            return self.say(str(fault), "error")
        self._report(fault)
        self.say("The browser hit a bug. The transcript has the details.", "error")


def _is_same(place: Item, other: Item) -> bool:
    """Whether two items are one place. The first list and the references both have no target."""
    return place.target == other.target and (place is HOME) == (other is HOME)
