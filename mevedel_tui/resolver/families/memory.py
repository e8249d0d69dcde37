"""`memory://`: the user's four memory roots, and the read-only journal."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ...host.places import Places
from ...host.store import make_ignored
from ..addresses import Address, spell
from ..capabilities import Purpose
from ..disk import Location, Root
from ..errors import ResolverError, not_found
from ..nodes import Folder, Source
from ..operations import Child, Load
from ..union import union
from . import journal
from .owners import Owners

if TYPE_CHECKING:
    from ..core import Resolver

INDEX = "MEMORY.md"
INDEX_LINES = 200
INDEX_BYTES = 64 * 1024


def locate(address: Address, purpose: Purpose, owners: Owners) -> Source:
    match address.parts:
        case () | ("root",):
            return Source.blocking(str(address), lambda: _all_roots(address, owners))
        case ("journal", *_):
            return journal.locate(address, owners)
        case (origin, *_) if origin in owners.places.origins:
            root = _root(origin, owners.places)
            return Location.of_address(address, root, owners.permissions).source(purpose)
    roots = ", ".join(owners.places.origins)
    raise not_found(str(address), f"Write memory://ROOT/PATH, where ROOT is one of {roots}.")


class Index(Struct, frozen=True):
    address: str
    text: str
    cut: str  # where the text stops short of the file, if it does


async def memory_indexes(resolver: "Resolver") -> list[Index]:
    """The start of each index that can be read with no question."""
    indexes = []
    for origin in await asyncio.to_thread(_indexed, resolver.places):
        address = spell("memory", origin, INDEX)
        with suppress(ResolverError):
            loaded = await resolver.fetch(Load(address, 1, INDEX_LINES, INDEX_BYTES))
            more = f"Cut after line {loaded.last}." if loaded.last != loaded.total_lines else ""
            indexes.append(Index(address, loaded.text, loaded.cut or more))
    return [index for index in indexes if index.text.strip()]


def _indexed(places: Places) -> list[str]:
    """Most roots have no index, and every request asks."""
    folders = places.origins
    return [each for each in _distinct(places) if os.path.lexists(folders[each] / "memory" / INDEX)]


def _distinct(places: Places) -> list[str]:
    """In the home folder, the local roots are the global ones."""
    at_home = places.root == places.home
    return [origin for origin in places.origins if not (at_home and origin.startswith("local"))]


def _root(origin: str, places: Places) -> Root:
    folder = places.origins[origin] / "memory"
    fence = places.root if origin.startswith("local") else None
    root = Root(Address("memory", (origin,)), lambda: folder, fence=fence, unlisted=".gitignore")
    return replace(root, make=make_ignored) if origin == "local-mevedel" else root


def _all_roots(address: Address, owners: Owners) -> Folder:
    origins = _distinct(owners.places)

    def children() -> Iterator[Child]:
        for name in origins if address.parts else (*origins, "journal"):
            yield Child(name, spell("memory", name), folder=True)

    roots = union((("", _root(origin, owners.places)) for origin in origins), owners.permissions)
    folder = Folder.catalogue(str(address), children, owners.permissions)
    return replace(folder, parts=roots, shallow=not address.parts)
