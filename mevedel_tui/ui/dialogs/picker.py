"""A question with options, which typing narrows. Only the rows in view are drawn."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from rich.segment import Segment

from ...commands.base import OptionPreview, SearchablePreview
from ...completion import matching
from ...values.actions import Keymap
from ...values.draft import Draft
from ...values.errors import MevedelError
from ...values.questions import Option, Question
from ..composer.history import MAX_QUERY_CHARACTERS
from ..line_input import LineInput
from ..presses import Key, Press
from ..text import highlighting
from ..text.chrome import RULE, Hint, beside
from ..text.lines import Line
from ..text.markdown import markdown_lines
from ..text.options import option_rows, scrolled
from ..text.palette import Palette
from ..text.scroll import WHEEL_LINES, Piece, Scroll, blank, diff_pieces, text_pieces
from .base import Dialog, DialogContent

PREVIEW_BESIDE_FROM = 100  # columns; in fewer, the preview stands above the list
_FEW_OPTIONS = 6  # these need no invitation to filter
_FEWEST_ROWS = 11  # the first-run list, whole


class OptionFilter:
    """The options, narrowed by what the user types. The best match is selected."""

    def __init__(self, options: Sequence[Option], exact: bool = False) -> None:
        """With `exact`, as for a confirmation, only a label's own words find it."""
        self._exact = exact
        self.query = ""
        self.matches = self.options = options
        self.selected = 0

    @property
    def option(self) -> Option | None:
        return self.matches[self.selected] if self.matches else None

    async def narrow(self, query: str) -> None:
        if (query := query.strip()) != self.query:
            self.matches = await asyncio.to_thread(self._matching, query)
            self.query, self.selected = query, 0

    def add(self, excerpts: Mapping[str, str]) -> None:
        """Take in what a search has found. It outranks a label that only has the same letters."""
        chosen = self.option.key if self.option and self.selected else None
        named = [each for each in self.matches if self.query.lower() in each.label.lower()]
        found = (
            Option(each.key, each.label, f"{excerpts[each.key]} · {each.note}")
            for each in self.options
            if each.key in excerpts
        )
        best: dict[str, Option] = {}
        for option in (*named, *found, *self.matches):
            best.setdefault(option.key, option)
        self.matches = list(best.values())
        self.selected = list(best).index(chosen) if chosen else 0

    def move(self, rows: int) -> None:
        """Move the selection. A single step goes round the ends, and a longer one stops there."""
        if count := len(self.matches):
            to = self.selected + rows
            self.selected = to % count if abs(rows) == 1 else max(0, min(to, count - 1))

    def _matching(self, query: str) -> list[Option]:
        if self._exact:
            return [
                each for each in self.options if f" {query}".lower() in f" {each.label}".lower()
            ]
        rows = [
            matching.MenuOption(option.label, "", Draft(str(index)), keywords=option.note)
            for index, option in enumerate(self.options)
        ]
        return [self.options[int(row.insert.text)] for row in matching.matching(rows, query)]


class Picker(Dialog[str]):
    def __init__(
        self,
        question: Question,
        keymap: Keymap,
        palette: Palette,
        preview: OptionPreview | None = None,
    ) -> None:
        super().__init__(keymap, palette)
        self.unprompted = question.unprompted
        self._question = question
        self._exact = bool(question.exact or question.body or question.diffs)
        self._narrowed = OptionFilter(question.options, self._exact)
        in_use = (at for at, each in enumerate(question.options) if each.key == question.current)
        self._narrowed.selected = next(in_use, 0)
        self._filter = LineInput(keymap, most=MAX_QUERY_CHARACTERS)
        self._details = Scroll(_details(question, self.palette))
        self._rows = range(0)  # of the matches, in view
        self._list_top = 0
        self._preview_for: tuple[Option | None, int] = (None, 0)  # and its width
        self._describe = preview
        self._preview_stale = asyncio.Event()
        self._search = preview.search if isinstance(preview, SearchablePreview) else None
        self._search_stale = asyncio.Event()
        self._searched = ""  # the query whose finds are in the list
        self._choosing = False  # Enter came before them

    async def prepare(self) -> None:
        await highlighting.ready(*(diff.path for diff in self._question.diffs))
        if self._exact:  # nobody confirms what they have not seen
            self.guard.hold_earlier_keys()

    async def keep_up(self) -> None:
        await asyncio.gather(self._follow_selection(), self._follow_query())

    @property
    def _searching(self) -> bool:
        return bool(self._search) and self._narrowed.query not in ("", self._searched)

    async def _follow_query(self) -> None:
        """One search at a time, so that no key waits for one. The first, for nothing, warms it."""
        while search := self._search:
            self._search_stale.clear()
            query = self._narrowed.query
            excerpts: Mapping[str, str] = {}
            with suppress(MevedelError, OSError):  # the labels still match
                excerpts = await search(query)
            if not self._search_stale.is_set():
                self._narrowed.add(excerpts)
                self._searched = query
                if self._choosing:
                    self._answer(self._narrowed.option)
                self._choosing = False
                self.redraw()
            await self._search_stale.wait()

    async def _narrow(self) -> None:
        before, self._choosing = self._narrowed.query, False
        await self._narrowed.narrow(self._filter.text)
        if self._narrowed.query != before:
            self._searched = ""
            self._search_stale.set()

    async def _follow_selection(self) -> None:
        """Load the preview of the selected option.

        One preview at a time, so that a held arrow key does not read every option.
        """
        while await self._preview_stale.wait():
            self._preview_stale.clear()
            option, width = self._preview_for
            text = await self._preview_text(option)
            lines = await asyncio.to_thread(markdown_lines, text, width, self.palette)
            if not self._preview_stale.is_set():
                self._details = Scroll([*_details(self._question, self.palette), _fixed(lines)])
                self.redraw()

    def sheet(self, width: int, height: int) -> DialogContent:
        narrowed = self._narrowed
        layout = self._with_preview if self._describe else self._under_details
        body = layout(width, height, max(_FEWEST_ROWS, height // 3))
        hidden = len(narrowed.matches) > len(self._rows)
        place = f"{narrowed.selected + 1:,} of {len(narrowed.matches):,}" if hidden else ""
        return DialogContent(self._question.title, body, self._hints(), place, self._details.more)

    async def take(self, press: Press) -> bool:
        narrowed = self._narrowed
        match action := self.keymap.action("picker", press.name):
            case "previous" | "next":
                narrowed.move(1 if action == "next" else -1)
            case "page_up" | "page_down":
                self._page(1 if action == "page_down" else -1)
            case "scroll_up" | "scroll_down":
                self._details.move(WHEEL_LINES if action == "scroll_down" else -WHEEL_LINES)
            case "choose" if self._searching and not narrowed.selected:
                self._choosing = True
            case "choose":
                self._answer(narrowed.option)
            case "cancel":
                self.close()
                if self._exact and not narrowed.matches:  # the words were meant for someone else
                    self.give_back(Key("", self._filter.text))
            case _ if self.unprompted:
                return self._make_way(press)
            case _ if self._filter.take(press):
                await self._narrow()
            case _:
                return False
        return True

    def wheel(self, rows: int, y: int) -> None:
        if y < self._list_top and self._details:
            self._details.move(rows)
        else:
            self._narrowed.move(rows)

    def click(self, x: int, y: int) -> None:
        if 0 <= (row := y - self._list_top) < len(self._rows):
            self._answer(self._narrowed.matches[self._rows[row]])

    def hold(self, typing: bool) -> None:
        """Wait for a pause in the typing.

        The Enter that ends what is being typed may land here, so it must choose no action.
        """
        super().hold(typing)
        if typing and self._question.exact:
            self.guard.wait(typing, self.redraw)
        if self.unprompted and typing:
            keys = [option.key for option in self._narrowed.matches]
            self._narrowed.selected = keys.index("") if "" in keys else self._narrowed.selected

    def _make_way(self, press: Press) -> bool:
        """Give typed text to the composer.

        Nobody asked for this list, so what is typed is a message, and no search of it.
        """
        if press.text:
            self.close()
            self.give_back(press)
        return bool(press.text)

    def _answer(self, option: Option | None) -> None:
        if option:
            self.close(option.key)

    def _page(self, direction: int) -> None:
        """Move by a page.

        Through the list, or through the details if all of the list is in view.
        """
        if self._details.more and len(self._rows) == len(self._narrowed.matches):
            self._details.move(direction * self._details.page_rows)
        else:
            self._narrowed.move(direction * max(2, len(self._rows)))

    def _hints(self) -> list[Hint]:
        scroll = [(self.keymap.label("picker.scroll_down"), "scroll")] if self._details.more else []
        reply = [("Type", "to reply")] if self.unprompted else []
        return [*scroll, *self.keymap.hints("picker"), *reply]

    def _under_details(self, width: int, height: int, rows: int) -> list[Line]:
        choices = self._choices(
            width, min(rows + 1, max(2, height // 2) if self._details else height)
        )
        details = self._details.window(width, height - len(choices) - 1)
        if details:
            details = [*details, []]
        self._list_top += len(details)
        return [*details, *choices]

    def _with_preview(self, width: int, height: int, rows: int) -> list[Line]:
        """Add the preview to the list.

        Its size does not depend on the option, so that the list stands still.
        """
        rows = min(rows + 1, height)
        if width >= PREVIEW_BESIDE_FROM:
            split = (width - len(RULE)) // 2
            preview = self._preview(width - split - len(RULE), rows)
            return beside(self._choices(split, rows), preview, split, self.palette)
        choices = self._choices(width, min(rows, max(2, height * 2 // 5)))
        preview = self._preview(width, max(1, min(rows, height - len(choices) - 1)))
        self._list_top += len(preview) + 1
        return [*preview, [Segment("─" * width, self.palette.faint)], *choices]

    def _choices(self, width: int, height: int) -> list[Line]:
        narrowed, palette = self._narrowed, self.palette
        search = self._search
        field = self._filter.lines(width, palette, "Type to search" if search else "Type to filter")
        few = len(narrowed.options) <= _FEW_OPTIONS and not search
        if self.unprompted or (few and not self._filter.text):
            del field[0]
        size = max(1, min(len(narrowed.options), height - len(field)))
        shown = self._rows = scrolled(self._rows, narrowed.selected, len(narrowed.matches), size)
        self._list_top = len(field)
        options = narrowed.matches[shown.start : shown.stop]
        rows = option_rows(options, narrowed.selected - shown.start, narrowed.query, width, palette)
        nothing = "Nothing matches" if narrowed.options else "There is nothing to choose from"
        nothing = "Searching…" if self._searching else nothing
        rows = rows or [[Segment(f"  {nothing}", palette.muted)]]
        return [*field, *rows, *[[]] * (size - len(rows))]

    def _preview(self, width: int, height: int) -> list[Line]:
        if (wanted := (self._narrowed.option, width)) != self._preview_for:
            self._preview_for = wanted
            self._preview_stale.set()
        lines = self._details.window(width, height)
        return [*lines, *[[]] * (height - len(lines))]

    async def _preview_text(self, option: Option | None) -> str:
        try:
            return await preview(option.key) if option and (preview := self._describe) else ""
        except (MevedelError, OSError) as error:
            return str(error)


def _details(question: Question, palette: Palette) -> Iterator[Piece]:
    yield from text_pieces(question.body, "", palette)
    for diff in question.diffs:
        yield from (blank, *diff_pieces(diff, palette))


def _fixed(lines: list[Line]) -> Piece:
    return lambda width: lines or [[]]
