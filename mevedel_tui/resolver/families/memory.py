"""`memory://`: the user's four memory roots, and the read-only journal."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...host.places import Places
from ...host.store import make_ignored
from ..addresses import Address, spell
from ..capabilities import Purpose
from ..disk import Location, Root
from ..errors import not_found
from ..nodes import Folder, Source
from ..operations import Child
from ..union import union
from . import journal
from .backends import Backends


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    match address.parts:
        case () | ("root",):
            return Source.blocking(str(address), lambda: _all_roots(address, backends))
        case ("journal", *_):
            return journal.locate(address, backends)
        case (origin, *_) if origin in backends.places.origins and backends.places.serves(origin):
            root = _root(origin, backends.places)
            return Location.of_address(address, root, backends.permissions).source(purpose)
    roots = ", ".join(backends.places.origins)
    raise not_found(str(address), f"Write memory://ROOT/PATH, where ROOT is one of {roots}.")


def distinct_roots(places: Places) -> list[str]:
    """The names of the roots, each once: in the home folder, the local ones are the global."""
    at_home = places.root == places.home and places.side == "both"
    served = filter(places.serves, places.origins)
    return [origin for origin in served if not (at_home and origin.startswith("local"))]


def _root(origin: str, places: Places) -> Root:
    folder = places.origins[origin] / "memory"
    fence = places.root if origin.startswith("local") else None
    root = Root(Address("memory", (origin,)), lambda: folder, fence=fence, unlisted=".gitignore")
    return replace(root, make=make_ignored) if origin == "local-mevedel" else root


def _all_roots(address: Address, backends: Backends) -> Folder:
    origins = distinct_roots(backends.places)

    def children() -> Iterator[Child]:
        has_journal = not address.parts and backends.places.side != "user"
        for name in (*origins, "journal") if has_journal else origins:
            yield Child(name, spell("memory", name), folder=True)

    roots = union(
        (("", _root(origin, backends.places)) for origin in origins), backends.permissions
    )
    folder = Folder.catalogue(str(address), children, backends.permissions)
    return replace(folder, parts=roots, shallow=not address.parts)
