"""`/context`: the window's picture, every item, and the content of the one at the cursor.

Only the rows in view are drawn, and only one item's content is fetched.
"""

import asyncio
from collections.abc import Callable, Sequence

from rich.segment import Segment

from ...session.requests import SessionRequest
from ...session.working_set import ListWorkingSet, MarkItems, ReadItem, RefreshItem
from ...values.errors import MevedelError
from ...values.text import compact_number, counted, one_line
from ...values.working_set import ContextItem, Verb, WorkingSet
from ..dialogs.base import Dialog, DialogContent
from ..interface import Interface
from ..line_input import LineInput
from ..presses import Press
from ..text.chrome import RULE, Hint, beside, ruled
from ..text.lines import Line, clip
from ..text.options import scrolled
from ..text.palette import Palette
from ..text.scroll import Scroll
from .drawing import content_pieces, item_rows, state_segment, window_picture
from .following import follow

CONTENT_BESIDE_FROM = 130  # columns; in fewer, the content stands under the list


class ContextDialog(Dialog[None]):
    whole = True

    def __init__(
        self,
        interface: Interface,
        palette: Palette,
        dock: Callable[[], str] | None = None,
        start: str = "",
    ) -> None:
        """`dock` opens or closes the view beside the transcript, or says why it cannot.

        `start` is the key of the item that the cursor starts on, if not the newest.
        """
        super().__init__(interface.keymap, palette)
        self._interface = interface
        self._dock = dock
        self._start = start
        self._held = WorkingSet()
        self._items: Sequence[ContextItem] = ()  # as filtered and sorted
        self._at = self._largest = self._list_top = 0
        self._list_width = 0
        self._rows = range(0)
        self._by_size = self._zoomed = self._typing = False
        self._filter = LineInput(self.keymap)
        self._content = Scroll()
        self._content_of: object = None  # the key and the size of the item that it shows
        self._picture: tuple[int | None, list[Line]] = None, []  # with its width
        self._remark = ""

    @property
    def item(self) -> ContextItem | None:
        return self._items[self._at] if self._items else None

    async def prepare(self) -> None:
        await self._show(await self._interface.session.request(ListWorkingSet()))

    async def keep_up(self) -> None:
        await follow(self._interface, self._show)

    def sheet(self, width: int, height: int) -> DialogContent:
        if self._picture[0] != width:
            self._picture = width, window_picture(self._held, width, self.palette)
        top = [*self._picture[1], self._filter_line(width)] if height > 8 else []
        self._list_top, self._list_width, rest = len(top), width, height - len(top)
        if self._zoomed:
            self._rows, body = range(0), self._content_lines(width, rest)
        elif width >= CONTENT_BESIDE_FROM:
            split = self._list_width = width // 2
            content = self._content_lines(width - split - len(RULE), rest)
            body = beside(self._list(split, rest), content, split, self.palette)
        else:
            rows = max(1, rest * 3 // 5)
            body = [*self._list(width, rows), *self._content_lines(width, rest - rows)]
        place = f"{self._at + 1:,}/{len(self._items):,}" if self._items else ""
        return DialogContent("Context", [*top, *body], self._hints(), self._held.use, place)

    async def take(self, press: Press) -> bool:
        self._remark = ""
        if self._typing and self._type(press):
            self._arrange()
        elif action := self.keymap.action("context", press.name):
            await self._perform(action)
        else:
            return False
        await self._load_content()
        return True

    def wheel(self, rows: int, y: int) -> None:
        if 0 <= y - self._list_top < len(self._rows):
            self._go(self._at + rows)
            self._interface.spawn(self._load_content())
        else:
            self._content.move(rows)

    def click(self, x: int, y: int) -> None:
        if x < self._list_width and 0 <= (row := y - self._list_top) < len(self._rows):
            self._go(self._rows[row])
            self._interface.spawn(self._load_content())

    async def _perform(self, action: str) -> None:
        item, page = self.item, max(len(self._rows), self._content.page_rows * self._zoomed)
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page}
        match action:
            case _ if action in steps and self._zoomed:
                self._content.move(steps[action])
            case _ if action in steps:
                self._go(self._at + steps[action])
            case "top" | "bottom":
                self._go(0 if action == "top" else len(self._items))
            case "scroll_up" | "scroll_down":
                self._content.move(self._content.page_rows * (-1 if action == "scroll_up" else 1))
            case "pin" | "drop" | "restore" if item:
                await self._mark(action, item)
            case "refresh" if item:
                await self._ask(RefreshItem(item))
                if not self._remark:
                    self._remark = "Its old lines are dropped, and it is attached as it is now."
            case "sort":
                self._by_size = not self._by_size
                self._arrange()
                self._go(0 if self._by_size else self._at)
            case "filter":
                self._typing, self._zoomed = True, False
            case "open":
                self._zoomed = not self._zoomed
            case "beside" if self._dock:
                self._remark = self._dock()
                if not self._remark:
                    self.close()
            case "close":
                self._step_back()

    async def _mark(self, verb: Verb, item: ContextItem) -> None:
        """The key that made a mark also takes it off."""
        if item.allows(verb) or verb != "restore":
            await self._ask(MarkItems(verb if item.allows(verb) else "restore", (item,)))

    async def _ask(self, request: SessionRequest[None]) -> None:
        try:
            await self._interface.session.request(request)
            await self.prepare()
        except MevedelError as error:
            self._remark = str(error)

    def _step_back(self) -> None:
        if self._zoomed:
            self._zoomed = False
        elif self._filter.text:
            self._filter.replace("")
            self._arrange()
        else:
            self.close()

    def _type(self, press: Press) -> bool:
        """False if the key is not for the filter."""
        action = self.keymap.action("picker", press.name)
        self._typing = action not in ("choose", "cancel")
        if action == "cancel":
            self._filter.replace("")
        return not self._typing or self._filter.take(press)

    async def _show(self, held: WorkingSet) -> None:
        self._held, self._picture = held, (None, [])
        self._arrange()
        await self._load_content()
        self.redraw()

    def _arrange(self) -> None:
        """The cursor stays on its item, so that a key never acts on one that has just come."""
        key, items = str(self.item.key) if self.item else self._start, list(self._held.items)
        for word in self._filter.text.lower().split():
            items = [i for i in items if word in f"{i.label} {i.kind} {i.condition}".lower()]
        if self._by_size:
            items.sort(key=lambda item: -item.tokens)
        self._items, self._largest = items, max((item.tokens for item in items), default=0)
        places = (at for at, item in enumerate(items) if str(item.key) == key)
        self._go(next(places, len(items)))

    def _go(self, at: int) -> None:
        self._at = max(0, min(at, len(self._items) - 1))

    async def _load_content(self) -> None:
        item = self.item
        if (wanted := (item.key, item.tokens) if item else None) == self._content_of:
            return
        self._content_of = wanted
        text = await self._interface.session.request(ReadItem(item.key)) if item else ""
        pieces = await asyncio.to_thread(
            content_pieces, text, item.file if item else "", self.palette
        )
        if wanted == self._content_of:
            self._content = Scroll(pieces)
            self.redraw()

    def _filter_line(self, width: int) -> Line:
        if self._remark:
            return clip([Segment(one_line(self._remark), self.palette.warning)], width)
        if self._typing:
            return self._filter.lines(width, self.palette, "A label, a kind or a state")[0]
        if not self._filter.text:
            return []
        size = compact_number(sum(item.sent for item in self._items))
        found = f"“{self._filter.text}”: {counted(len(self._items), 'item')}, ~{size} tokens"
        return clip([Segment(one_line(found), self.palette.muted)], width)

    def _list(self, width: int, height: int) -> list[Line]:
        shown = self._rows = scrolled(self._rows, self._at, len(self._items), height)
        items = self._items[shown.start : shown.stop]
        rows = item_rows(items, self._at - shown.start, self._largest, width, self.palette)
        rows = rows or [[Segment("  Nothing matches", self.palette.muted)]]
        return [*rows, *[[]] * (height - len(rows))]

    def _content_lines(self, width: int, height: int) -> list[Line]:
        item, palette = self.item, self.palette
        if not item or height < 2:
            return [[]] * height
        lines = self._content.window(width, height - 1)
        title = clip([Segment(one_line(item.label), palette.strong)], width // 2)
        more = Segment(f" · {self._content.more}" if self._content.more else "", palette.muted)
        note = [Segment(f"{item.kind} · ", palette.muted), state_segment(item, palette), more]
        return [ruled(title, note, width, palette), *lines, *[[]] * (height - 1 - len(lines))]

    def _hints(self) -> list[Hint]:
        item, label = self.item, self.keymap.label
        if self._typing:
            return [(label("picker.choose"), "keep"), (label("picker.cancel"), "clear")]
        idle = {
            label("context.restore"): not (item and item.allows("restore")),
            label("context.refresh"): not (item and item.outdated),
            label("context.beside"): self._zoomed or not self._dock,
            label("context.open"): self._zoomed,
            label("context.sort"): self._zoomed,
        }
        words = {"close": "back"} if self._zoomed or self._filter.text else {}
        hints = self.keymap.hints("context")
        return [(key, words.get(word, word)) for key, word in hints if not idle.get(key)]
