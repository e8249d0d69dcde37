"""The menu's state. An old answer stays on show until the next comes, but is never acted on."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...completion.completer import Completer
from ...completion.source import Candidate, Completion
from ...values.draft import Draft
from ...values.errors import MevedelError
from ...values.text import one_line

ANSWER_SECONDS = 3  # how long a key waits for a slow source before it goes on without the menu
CONFIRM_SECONDS = 0.15  # how long Enter waits for a remote target before it takes the row on show
_FILES = re.compile("@(?!symbol:)")
_AGAIN_SECONDS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4)

MenuSource = Callable[[], Awaitable[Completion | None]]


class Menu(Struct, frozen=True):
    completion: Completion
    selected: int = 0
    chosen: bool = False  # the user moved the selection, so Enter takes it whatever was typed
    sketched: bool = False  # for the text as it is, but a remote target has yet to confirm it

    @property
    def candidate(self) -> Candidate | None:
        candidates = self.completion.candidates
        return candidates[self.selected] if candidates else None


class MenuState:
    def __init__(self, completer: Completer, changed: Callable[[], None]) -> None:
        self.shown: Menu | None = None
        self.dismissed = False  # by Esc, for the rest of the token
        self._completer = completer
        self._changed = changed
        self._asking: asyncio.Task[None] | None = None
        self._again: asyncio.TimerHandle | None = None
        self._searching: asyncio.Task[None] | None = None

    def follow(self, draft: Draft, cursor: int, typing: bool) -> None:
        """Open, narrow or close the menu after an edit.

        Only typing opens the menu: a paste, a move or a recalled prompt closes it.
        """
        wanted = typing and self._completer.applies(draft, cursor)
        self.dismissed &= wanted
        if wanted and not self.dismissed:
            self._complete(draft, cursor)
        else:
            self.close()

    async def open(self, draft: Draft, cursor: int) -> Menu | None:
        self.dismissed = False
        self._complete(draft, cursor)
        return await self.to_take()

    def ask(self, source: MenuSource) -> None:
        """Have the menu filled from a source.

        The source is called only once the keys that are waiting have been handled.
        """
        self._cancel()
        self._asking = asyncio.create_task(self._answer(source))

    async def current(self, confirmed: bool = False) -> Menu | None:
        """The menu for the text as it is now.

        A sketch may lack the very file that was typed, such as an ignored one. So `confirmed` gives
        the target a moment to say so, unless the user chose a row or typed one in full.
        """
        while (asking := self._asking) and not asking.done():
            if (menu := self.shown) and menu.sketched:
                if confirmed and not (menu.chosen or menu.completion.exact):
                    await asyncio.wait([asking], timeout=CONFIRM_SECONDS)
                break
            if not (await asyncio.wait([asking], timeout=ANSWER_SECONDS))[0]:
                self.close()
                self._changed()
        return self.shown

    async def to_take(self, confirmed: bool = False) -> Menu | None:
        """The menu for Tab or Enter, which alone wait for a search, and only if it has no rows."""
        menu = await self.current(confirmed)
        if self._searching and menu and menu.completion.pending and not menu.candidate:
            await asyncio.wait([self._searching], timeout=ANSWER_SECONDS)
        return self.shown

    def step(self, rows: int) -> None:
        if (menu := self.shown) and (count := len(menu.completion.candidates)):
            self.shown = replace(menu, selected=(menu.selected + rows) % count, chosen=True)

    def close(self) -> None:
        self._cancel()
        self.shown = None

    def _complete(
        self, draft: Draft, cursor: int, pauses: Sequence[float] = _AGAIN_SECONDS
    ) -> None:
        """Fill the menu.

        Definitions join the files as they are found.
        A list of files with a note may be of a partial index, so it is asked for again.
        """

        def again() -> None:
            if (menu := self.shown) and not menu.chosen:
                self._complete(draft, cursor, pauses[1:])

        async def source() -> Completion | None:
            if (sketch := await self._completer.sketch(draft, cursor)) and sketch.candidates:
                self.shown = Menu(sketch, sketched=True)
                self._changed()
            found = await self._completer.complete(draft, cursor)
            self._searching = asyncio.create_task(add_symbols(found))
            return self._completer.with_symbols(draft, cursor, found)

        async def add_symbols(found: Completion | None) -> None:
            try:
                async for fuller in self._completer.search_symbols(draft, cursor, found):
                    self._extend(fuller)
            except MevedelError as error:
                if found and found.pending:  # else there are files, which are still worth showing
                    self._extend(replace(found, note=one_line(str(error)), pending=False))
            if found and found.note and pauses and _FILES.match(draft.text, found.start):
                self._again = asyncio.get_running_loop().call_later(pauses[0], again)

        self.ask(source)

    def _cancel(self) -> None:
        self.shown = self.shown and replace(self.shown, sketched=False)
        if self._again:
            self._again.cancel()
        for task in filter(None, (self._asking, self._searching)):
            task.cancel()
        self._asking = self._searching = None

    async def _answer(self, source: MenuSource) -> None:
        completion = None
        try:
            completion = await source()
        finally:
            is_in_use = self.shown and self.shown.sketched and self.shown.chosen
            if self._asking is asyncio.current_task() and not is_in_use:
                self._show(completion)

    def _extend(self, completion: Completion | None) -> None:
        """Show more rows, and keep the selection on the one that the user has moved it to."""
        chosen = self.shown.candidate if self.shown and self.shown.chosen else None
        if not chosen:
            self._show(completion)
        elif completion and chosen in completion.candidates:
            self.shown = Menu(completion, completion.candidates.index(chosen), chosen=True)
            self._changed()

    def _show(self, completion: Completion | None) -> None:
        says_something = completion and (completion.candidates or completion.note)
        self.shown = Menu(completion) if completion and says_something else None
        self._changed()
