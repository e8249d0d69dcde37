"""A content search as a list that grows: each document heads its matching lines."""

import asyncio
import re
from collections.abc import Callable

from ...resolver.addresses import parse
from ...resolver.capabilities import offered
from ...resolver.errors import ResolverError
from ...resolver.operations import Find, Hit
from ...target.resources import DocumentHits, FindHits
from ...values.text import counted
from .catalog import MAX_SIFTED, Catalog
from .items import Item, ItemBatch, is_session

MAX_HITS = 1000
TYPING_SECONDS = 0.12  # a search waits this long for the next letter


class ContentSearch:
    """A search of the contents of what is listed.

    A query is literal unless it is `/between slashes/`. Case counts if it has capitals.
    """

    def __init__(self, catalog: Catalog, scope: Item, query: str) -> None:
        self._catalog = catalog
        self._scope = scope
        self._literal = not re.fullmatch("/.+/", query)
        self._sought = query if self._literal else query[1:-1]
        self._ignore_case = query == query.lower()
        self._items: list[Item] = []
        self._hits = 0

    @property
    def pattern(self) -> re.Pattern[str] | None:
        """What to highlight. The user's regex is never run here, where nothing could stop it."""
        flags = re.IGNORECASE if self._ignore_case else 0
        return re.compile(re.escape(self._sought), flags) if self._literal else None

    async def fill(self, limit: int, show: Callable[[ItemBatch], None]) -> None:
        def found(document: DocumentHits) -> None:
            self._add(document.hits, titles)
            show(ItemBatch(tuple(self._items)))

        await asyncio.sleep(TYPING_SECONDS)
        self._items, self._hits = [], 0
        targets, titles = await self._targets(), await self._titles()
        notes = []
        for target in targets:
            if self._hits >= MAX_HITS:
                break
            notes.append(await self._find(target, found, alone=len(targets) == 1))
        if self._hits >= MAX_HITS:
            notes = [f"These are the first {counted(MAX_HITS, 'line')}. Narrow the search."]
        show(ItemBatch(tuple(self._items), note=next(filter(None, notes), "")))

    async def _find(self, target: str, found: Callable[[DocumentHits], None], alone: bool) -> str:
        room = MAX_HITS - self._hits
        search = Find(self._sought, target, self._ignore_case, self._literal, room)
        try:
            return await self._catalog.call(FindHits(search), found)
        except ResolverError as error:
            if alone:
                raise
            return str(error)

    async def _targets(self) -> list[str]:
        """What to search: the place as one or, where that cannot be done, each of its entries."""
        scope, address = self._scope, parse(self._scope.target)
        piecemeal = address and address.scheme in ("skill", "history")
        if scope.kind == "references" or (address and piecemeal and "Grep" not in offered(address)):
            entries = await self._catalog.entries(scope, MAX_SIFTED)
            return list(dict.fromkeys(item.target for item in entries.items))
        return [scope.target]

    async def _titles(self) -> dict[str, str]:
        """The titles of saved sessions, by address."""
        if self._scope.target not in ("history://", "history://saved"):
            return {}
        saved = await self._catalog.entries(Item("folder", "history://saved", ""), MAX_SIFTED)
        return {item.target: item.name for item in saved.items if is_session(item.target)}

    def _add(self, hits: list[Hit], titles: dict[str, str]) -> None:
        target = hits[0].target
        name = titles.get(target.rpartition("/")[0], target)
        self._items.append(Item("file", target, name, f"{len(hits):,}"))
        self._items += [Item("hit", target, hit.text, line=hit.line, nested=True) for hit in hits]
        self._hits += len(hits)
