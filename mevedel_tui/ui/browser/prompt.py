"""The line on which a name, a phrase or an address is typed. The list follows each letter."""

from collections.abc import Callable
from functools import partial

from ...values.actions import Keymap
from ..line_input import LineInput
from ..presses import Press
from .browser import Browser
from .items import HOME, Item, ItemBatch, named_item, workspace_item
from .list_state import Asked, Fill, ListState
from .search import ContentSearch

MAX_QUERY_CHARS = 2000
RESULTS_SECONDS = 3  # that Enter waits for the names that it is to choose from


class QueryPrompt:
    def __init__(self, browser: Browser, asked: Asked, keymap: Keymap) -> None:
        in_text = browser.listing.inside and browser.reader
        self.asked: Asked = "search" if asked == "filter" and in_text else asked
        self.input = LineInput(keymap, most=MAX_QUERY_CHARS)
        self.scope = self._scope(browser, asked)
        self._browser = browser
        self._results: ListState | None = None
        self._query = ""

    def take(self, press: Press) -> bool:
        """Handle a key or a paste. False if it neither types nor edits."""
        taken = self.input.take(press)
        if self.input.refusal:
            self._browser.say(self.input.refusal, "error")
        self._follow()
        return taken

    async def complete(self) -> None:
        """Spell out the address or path under the cursor."""
        if item := await self._chosen():
            slash = "/" if item.is_list and not item.target.endswith("/") else ""
            self.input.replace(item.target + slash)
            self._follow()

    async def accept(self) -> None:
        """Act on what was typed. If it raises, the prompt is still open, with what was typed."""
        if self.asked == "go":
            await self._go()
            self.cancel()
        elif self.asked == "filter" and await self._chosen():
            self.keep()
            self._browser.open()
        else:
            self.keep()

    def keep(self) -> None:
        """Leave the results in the list."""
        if self._results:
            self._results.drop_stale()
            self._browser.visit(self._results)

    def cancel(self) -> None:
        if self._results:
            self._results.stop()
        self._browser.overlay = self._results = None

    async def _go(self) -> None:
        browser, results, spelling = self._browser, self._results, self._query.strip()
        if spelling.isdecimal():
            self.cancel()
            browser.go_to_line(int(spelling))
        elif results and results.fresh and results.cursor and results.current:
            await browser.go(results.current.target)
        elif spelling:
            await browser.go(spelling)

    async def _chosen(self) -> Item | None:
        if not self._results:
            return None
        await self._results.task.settled(RESULTS_SECONDS)
        return self._results.current if self._results.fresh else None

    def _follow(self) -> None:
        query, browser = self.input.text, self._browser
        if query == self._query:
            return
        self._query = query
        if not query.strip() or (self.asked == "go" and query.isdecimal()):
            return self.cancel()
        fill: Fill = partial(self._names, query.strip())
        results = self._results or ListState(self.scope, fill, browser.tasks)
        browser.overlay = self._results = results
        if self.asked == "search":
            search = ContentSearch(browser.catalog, self.scope, query)
            fill, results.pattern = search.fill, search.pattern
        results.asked, results.query = self.asked, query
        results.restart(fill)

    async def _names(self, query: str, limit: int, show: Callable[[ItemBatch], None]) -> None:
        catalog = self._browser.catalog
        found = catalog.onward(query) if self.asked == "go" else catalog.matching(self.scope, query)
        show(await found)

    @staticmethod
    def _scope(browser: Browser, asked: Asked) -> Item:
        """What a search covers: the open text, or else the list."""
        listing = browser.listing
        if asked == "filter" and listing.inside and listing.reader:
            return named_item(listing.reader.target, folder=False)
        if listing.place.kind == "file" and asked == "filter":
            return HOME
        if listing.place is not HOME or asked != "search":
            return listing.place
        return workspace_item(browser.places)
