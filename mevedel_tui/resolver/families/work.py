"""`work://`: the session's working files, and under `shared` the workspace's, which outlive it."""

from itertools import chain

from ...host.store import make_ignored, make_private
from ..addresses import Address
from ..capabilities import Purpose
from ..disk import Location, Root
from ..nodes import Folder, Source
from ..operations import Child
from ..union import union
from .backends import Backends

_BARE = Address("work")
_SHARED = Address("work", ("shared",))


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    if address == _BARE:
        return Source.blocking(str(address), lambda: _both_scopes(backends))
    root = _shared(backends) if address.parts[0] == "shared" else _session(backends)
    return Location.of_address(address, root, backends.permissions).source(purpose)


def _session(backends: Backends) -> Root:
    return Root(_BARE, lambda: backends.session().folder / "work", private=True, make=make_private)


def _shared(backends: Backends) -> Root:
    folder, fence = backends.places.local / "shared", backends.places.root
    return Root(_SHARED, lambda: folder, fence=fence, make=make_ignored, unlisted=".gitignore")


def _both_scopes(backends: Backends) -> Folder:
    roots = {"": _session(backends), "shared/": _shared(backends)}
    session = Location.of_address(_BARE, roots[""], backends.permissions).folder()
    shared = Child("shared", str(_SHARED), True, "kept across sessions")
    return Folder(
        str(_BARE),
        lambda wanted: chain([shared] if wanted("shared") else [], session.children(wanted)),
        union(roots.items(), backends.permissions),
    )
