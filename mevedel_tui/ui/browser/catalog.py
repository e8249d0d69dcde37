"""Where lists come from: a place's entries, the names that match, and where a spelling may lead."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from ...completion.index import FileIndex, FileMatch
from ...completion.matching import scores
from ...host.places import Places
from ...resolver.addresses import is_address
from ...resolver.errors import ResolverError
from ...resolver.operations import Children
from ...target.base import Call
from ...target.references import ListReferences
from ...target.resources import Identify, ListChildren
from .items import (
    FAMILIES,
    HOME,
    REFERENCES,
    Item,
    ItemBatch,
    child_item,
    named_item,
    reference_item,
    workspace_item,
)

MAX_FOUND = 200
MAX_SIFTED = 20_000  # entries of one place that a filter ranks


class Catalog:
    def __init__(self, call: Call, places: Places, index: FileIndex) -> None:
        self.call = call
        self._index = index
        self._places = places

    async def entries(self, place: Item, limit: int) -> ItemBatch:
        if place.kind == "references":
            return await self._references()
        if place is not HOME:
            return await self._children(Children(place.target, limit))
        try:
            files = await self._children(Children(self._folder(HOME), limit), nested=True)
        except ResolverError as error:  # the other tabs can be browsed all the same
            files = ItemBatch(note=str(error))
        return replace(files, items=(workspace_item(self._places), *files.items))

    async def matching(self, place: Item, query: str) -> ItemBatch:
        """A place's own entries, and from a place on disk the files of the whole workspace."""
        if place.kind == "references" or is_address(place.target):
            own = await self.entries(place, MAX_SIFTED)
            return _best(await asyncio.to_thread(_ranked, own.items, query), own.partial)
        wanted = Children(self._folder(place), MAX_FOUND, query, unbroken=True)
        own, found = await asyncio.gather(
            self._children(wanted), self._index.search(query, MAX_FOUND)
        )
        fixed = [each for each in (*FAMILIES, REFERENCES) if each.name.startswith(query.lower())]
        near = await asyncio.to_thread(_ranked, own.items, query)
        items = [*fixed, *_merged(near, map(_found_item, found.matches), query)]
        return _best(items, len(found.matches) == MAX_FOUND, found.note)

    async def onward(self, spelling: str) -> ItemBatch:
        """Where a half-typed address or path may lead."""
        folder, slash, name = spelling.rpartition("/")
        name = unquote(name) if is_address(spelling) else name
        families = [each for each in FAMILIES if each.target.startswith(spelling) and not slash]
        children = ItemBatch()
        with suppress(ResolverError):  # it is said if the user goes there
            children = await self._children(Children(folder + slash, 1000, name))
        ranked = await asyncio.to_thread(_ranked, children.items, name)
        return _best([*families, *ranked], children.partial)

    async def locate(self, spelling: str) -> Item:
        """What a path or an address names. What is refused counts as a file, which says so."""
        found = await self.call(Identify(spelling))
        return named_item(*found) if found else HOME

    def _folder(self, place: Item) -> str:
        return place.target or workspace_item(self._places).target

    async def _children(self, children: Children, nested: bool = False) -> ItemBatch:
        listing, changed = await asyncio.gather(
            self.call(ListChildren(children)), self._index.changed()
        )
        items = (child_item(child, nested) for child in listing.entries)
        return ItemBatch(await asyncio.to_thread(self._marked, items, changed), listing.partial)

    def _marked(self, items: Iterable[Item], changed: Iterable[str]) -> tuple[Item, ...]:
        """With a mark on each changed file, and on each folder above one."""
        paths = {each for name in changed for each in (Path(name), *Path(name).parents[:-1])}
        shown = {self._places.shown(self._places.root / each) for each in paths}
        return tuple(replace(i, is_changed=True) if i.target in shown else i for i in items)

    async def _references(self) -> ItemBatch:
        saved = reversed(await self.call(ListReferences()))
        items = (reference_item(each, self._places) for each in saved)
        return ItemBatch(await asyncio.to_thread(lambda: tuple(items)))


def _ranked(items: Sequence[Item], query: str) -> list[Item]:
    """By name, and after those the ones whose note holds the query."""
    if not query:
        return list(items)
    by_name = scores(query, [item.name for item in items])
    wanted = query.lower()
    by_note = (at for at, item in enumerate(items) if wanted in item.note.lower())
    return [items[at] for at in dict.fromkeys([*by_name, *by_note])]


def _merged(near: Iterable[Item], anywhere: Iterable[Item], query: str) -> list[Item]:
    """A name that is the query comes first, then the folder's own entries, then the rest."""
    named = (replace(each, name=each.target + ("/" if each.is_list else "")) for each in near)
    distinct = {each.target: each for each in (*named, *anywhere)}.values()
    return sorted(distinct, key=lambda each: each.name.rpartition("/")[2] != query)


def _found_item(match: FileMatch) -> Item:
    target = match.shown.removesuffix("/")
    if target != match.shown:
        return Item("folder", target, match.shown)
    return Item("file", target, target, match.note)


def _best(items: Sequence[Item], more: bool, note: str = "") -> ItemBatch:
    if not note and (more or len(items) > MAX_FOUND):
        note = "These are the best. Type more to narrow them."
    return ItemBatch(tuple(items[:MAX_FOUND]), note=note)
