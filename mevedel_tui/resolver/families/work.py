"""`work://`: the session's working files, and under `shared` the workspace's, which outlive it."""

from itertools import chain

from ...host.store import make_ignored, make_private
from ..addresses import Address
from ..capabilities import Purpose
from ..disk import Location, Root
from ..nodes import Folder, Source
from ..operations import Child
from ..union import union
from .owners import Owners

_BARE = Address("work")
_SHARED = Address("work", ("shared",))


def locate(address: Address, purpose: Purpose, owners: Owners) -> Source:
    if address == _BARE:
        return Source.blocking(str(address), lambda: _both_scopes(owners))
    root = _shared(owners) if address.parts[0] == "shared" else _session(owners)
    return Location.of_address(address, root, owners.permissions).source(purpose)


def _session(owners: Owners) -> Root:
    return Root(_BARE, lambda: owners.session().folder / "work", private=True, make=make_private)


def _shared(owners: Owners) -> Root:
    folder, fence = owners.places.local / "shared", owners.places.root
    return Root(_SHARED, lambda: folder, fence=fence, make=make_ignored, unlisted=".gitignore")


def _both_scopes(owners: Owners) -> Folder:
    roots = {"": _session(owners), "shared/": _shared(owners)}
    session = Location.of_address(_BARE, roots[""], owners.permissions).folder()
    shared = Child("shared", str(_SHARED), True, "kept across sessions")
    return Folder(
        str(_BARE),
        lambda wanted: chain([shared] if wanted("shared") else [], session.children(wanted)),
        union(roots.items(), owners.permissions),
    )
