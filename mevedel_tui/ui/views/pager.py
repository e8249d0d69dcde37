"""What every view is made of: the list of its chapters, their text, and a search.

The keys move in the list or in the text. The list stands beside the text where there is room, and
else above it while it has the keys. A live chapter keeps its own row in view.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from rich.segment import Segment

from ...values.errors import MevedelError, described
from ...values.events import Event
from ..composer.history import MAX_QUERY_CHARACTERS
from ..dialogs.base import Dialog, DialogContent
from ..interface import Interface
from ..line_input import LineInput
from ..presses import Press
from ..text.chrome import RULE, Hint, beside, spread
from ..text.lines import Line, shown, under
from ..text.options import scrolled
from ..text.palette import Palette
from ..text.scroll import prose
from .chapters import Chapter, ChapterScroll

LIST_BESIDE_FROM = 106  # columns of the body
_REST_SECONDS = 0.1  # between two updates, however fast the events come
_MARKER = "❯ "
_COUNT_WIDTH = 24  # beside the search's field


class Pager(Dialog[None]):
    whole = True
    begins_in_list = False
    failure = "Nothing to show"  # heads the reason why gathering failed
    live = False  # each chapter is a log of its own, which is followed as it grows
    poll_seconds: float | None = None  # for what no event tells of

    def __init__(self, title: str, interface: Interface, palette: Palette) -> None:
        super().__init__(interface.keymap, palette)
        self.interface = interface
        self.scroll = ChapterScroll([], palette)
        self.raw = False
        self._outdated = asyncio.Event()
        self._remark = ""  # until the next key
        self._title, self._note = title, "gathering…"
        self._in_list = self.begins_in_list
        self._rows, self._list_width = range(0), 0
        self._field: LineInput | None = None  # while a search is typed
        self._searched_from = self.scroll.place

    @property
    def chapter(self) -> Chapter | None:
        return self.scroll.chapters[self.scroll.at] if self.scroll.chapters else None

    async def keep_up(self) -> None:
        self.interface.watch(self._hear)
        try:
            while True:
                self._outdated.clear()
                try:
                    await self.gather()
                except (MevedelError, OSError) as error:
                    self.say(self.failure, described(error), "error")
                await asyncio.sleep(_REST_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._outdated.wait(), self.poll_seconds)
        finally:
            self.interface.unwatch(self._hear)

    async def gather(self) -> None:
        """Fetch the chapters and `show` them. It is called again whenever they may be outdated."""

    def is_outdated_by(self, event: Event) -> bool:
        return False

    def say(self, title: str, text: str, level: str = "info") -> None:
        """Show a few words in place of a document."""
        words = prose(Segment(shown(text), self.palette.level(level)))
        self.show(ChapterScroll([Chapter(title, [words], text)], self.palette))

    def offers(self) -> dict[str, str]:
        """The actions that only some pagers have and this one has now, each with its hint."""
        return {}

    async def perform(self, action: str) -> None:
        """Carry out one of `offers`. This one is `raw`, which switches the text's form."""
        self.raw = not self.raw
        self._outdated.set()

    async def typeset(self, chapters: Callable[[], Sequence[Chapter]]) -> ChapterScroll:
        """Make the chapters in a thread, since that may load languages or cut up long texts."""
        return await asyncio.to_thread(lambda: ChapterScroll(chapters(), self.palette))

    def show(self, scroll: ChapterScroll, note: str = "") -> None:
        scroll.follows = self.live
        scroll.continue_from(self.scroll)
        self.scroll, self._note, self._searched_from = scroll, note, scroll.place
        self.redraw()

    def sheet(self, width: int, height: int) -> DialogContent:
        search = self._search_lines(width)
        body = self._body(width, max(height - len(search), 1))
        named = self.chapter and not self._rows and self.scroll.first()[0] > self.scroll.start[0]
        title = f"{self._title} · {self.chapter.title}" if self.chapter and named else self._title
        return DialogContent(
            title, [*body, *search][-height:], self._hints(), self._note, self._place()
        )

    async def take(self, press: Press) -> bool:
        self._remark, at = "", self.scroll.at
        action = self.keymap.action("pager", press.name)
        if self._field:
            taken = self._type(self._field, press)
        elif taken := bool(action):
            await self._act(action or "")
        self._moved_from(at)
        return taken

    def wheel(self, rows: int, y: int) -> None:
        self.scroll.move(rows)

    def click(self, x: int, y: int) -> None:
        at = self.scroll.at
        if x < self._list_width and 0 <= y < len(self._rows):
            self.scroll.open_at(self._rows[y])
        self._moved_from(at)

    def _hear(self, event: Event) -> None:
        if self.is_outdated_by(event):
            self._outdated.set()

    def _moved_from(self, at: int) -> None:
        if self.live and self.scroll.at != at:
            self._outdated.set()

    async def _act(self, action: str) -> None:
        scroll = self.scroll
        scroll.confine(self.live or self._in_list)
        match action:
            case "up" | "down" | "page_up" | "page_down" | "top" | "bottom":
                self._move(action)
            case "next_match" | "previous_match" if scroll.match_count:
                scroll.go_to_match(scroll.match + (1 if action == "next_match" else -1))
            case "next_section" | "next_match" | "previous_section":
                scroll.open_at(scroll.at + (-1 if action == "previous_section" else 1))
            case "next_hunk" | "previous_hunk":
                scroll.go_to_hunk(1 if action == "next_hunk" else -1)
            case "read" | "list":
                self._in_list = action == "list"
            case "search":
                self._field = LineInput(self.keymap, most=MAX_QUERY_CHARACTERS)
                self._searched_from = scroll.place
                scroll.search("")
            case "copy" if self.chapter:
                self.interface.spawn(self.interface.front.copy(self.chapter.source))
                self._remark = "Copied"
            case "close":
                self._step_back()
            case _ if action in self.offers():
                await self.perform(action)

    def _move(self, action: str) -> None:
        scroll, sign = self.scroll, -1 if action in ("up", "page_up", "top") else 1
        page = len(self._rows) if self._in_list else scroll.page_rows
        step = sign * (page if action.startswith("page") else 1)
        if action in ("top", "bottom") and self._in_list:
            scroll.open_at(sign * len(scroll.chapters))
        elif action in ("top", "bottom"):
            scroll.go_to_edge(last=sign > 0)
        elif self._in_list and (abs(step) == 1 or len(self._rows) < len(scroll.chapters)):
            scroll.open_at(scroll.at + step)
        else:  # a list that shows whole has no pages, so those keys are the text's
            scroll.move(sign * scroll.page_rows if self._in_list else step)

    def _step_back(self) -> None:
        if self.scroll.query.text:
            self.scroll.search("")
        elif self.begins_in_list and not self._in_list:
            self._in_list = True
        else:
            self.close()

    def _type(self, field: LineInput, press: Press) -> bool:
        action = self.keymap.action("picker", press.name)
        if action in ("choose", "cancel"):
            self._field = None
        elif not field.take(press):
            return False
        if (text := "" if action == "cancel" else field.text) != self.scroll.query.text:
            self.scroll.search(text, self._searched_from)
        return True

    def _body(self, width: int, height: int) -> list[Line]:
        scroll, count = self.scroll, len(self.scroll.chapters)
        scroll.confine(self.live or self._in_list)
        if width >= LIST_BESIDE_FROM and count > 1 and not self.live:
            split = min(scroll.row_width + len(_MARKER), width // 3)
            text = self._text(width - split - len(RULE), height)
            return beside(self._list(split, height), text, split, self.palette)
        rows = self._list(width, max(height * 2 // 5, 1) if self._in_list else int(self.live))
        if rows and height - len(rows) > 2:
            rows.append([Segment("─" * width * self.live, self.palette.faint)])
        return [*rows, *self._text(width, height - len(rows))]

    def _text(self, width: int, height: int) -> list[Line]:
        lines = self.scroll.window(width, height)[:height]
        return [*lines, *[[]] * (height - len(lines))]

    def _list(self, width: int, height: int) -> list[Line]:
        scroll, palette = self.scroll, self.palette
        self._rows = scrolled(self._rows, scroll.at, len(scroll.chapters), height)
        self._list_width = width

        def row(index: int) -> Line:
            mark = _MARKER if index == scroll.at and self._in_list else " " * len(_MARKER)
            line = [Segment(mark, palette.heading), *scroll.row(index, width - len(mark))]
            return under(line, palette.selection) if index == scroll.at else line

        return [*map(row, self._rows)]

    def _search_lines(self, width: int) -> list[Line]:
        scroll, palette = self.scroll, self.palette
        if not (self._field or scroll.query.text):
            return []
        room = max(width - _COUNT_WIDTH, width // 2)
        typed = self._field.line(room, palette) if self._field else self.aside(scroll.query.text)
        count = f"match {scroll.match + 1:,} of {scroll.match_count:,}"
        found = self.aside(count if scroll.match_count else scroll.query.text and "no match")
        return [spread([Segment("/ ", palette.heading), *typed], found, width)]

    def _hints(self) -> list[Hint]:
        label, scroll = self.keymap.label, self.scroll
        if self._field:
            return [(label("picker.choose"), "keep"), (label("picker.cancel"), "clear")]
        several, goes_back = len(scroll.chapters) > 1, self.begins_in_list and not self._in_list
        hints = {
            **({"next_match": "next", "previous_match": "previous"} if scroll.match_count else {}),
            **({"read": "read"} if self._in_list else {}),
            **({"list": "list"} if several and not (self._in_list or goes_back) else {}),
            **self.offers(),
            "search": "search",
            **({"next_section": "next"} if several and not scroll.match_count else {}),
            "copy": "copy",
            "close": "clear" if scroll.query.text else "back" if goes_back else "close",
        }
        return [(label(f"pager.{action}"), word) for action, word in hints.items()]

    def _place(self) -> str:
        scroll = self.scroll
        number = f"{scroll.at + 1:,}/{len(scroll.chapters):,}" if len(scroll.chapters) > 1 else ""
        return self._remark or f"{number} {scroll.more}".strip()
