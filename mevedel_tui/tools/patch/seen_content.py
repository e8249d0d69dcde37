"""Whether the model has seen all that a file holds now, which `Write` needs to replace it.

A file with a path has a view. A session's own `work://` file has none, and is known by its digest.
"""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from ...host.decoding import as_text
from ...resolver.notebooks import notebook_in
from ...resolver.operations import Destination
from ...values.digests import text_digest
from ...values.entries import Shown
from ..base import Caller
from .overlay import PendingChange

_WRITTEN = "written:"  # apart from Read's key, since an edit does not show the file


def was_seen(caller: Caller, place: Destination, data: bytes) -> bool:
    if view := caller.files.get(str(place.path)):
        return view.whole and view.digest == sha256(data).hexdigest()
    known = [
        caller.seen[key] for key in (place.shown, _WRITTEN + place.shown) if key in caller.seen
    ]
    return bool(known) and _digest(caller, place, data) in known


def written_by_model(caller: Caller, changes: Iterable[PendingChange]) -> Iterator[Shown]:
    """The `work://` files that it still knows whole after its own changes."""
    for change in changes:
        place, before, after = change.place, change.before, change.after
        if not (after and place.shown.startswith("work://")):
            continue
        if was_seen(caller, place, before.data) if before else not after.origin:
            yield Shown(_WRITTEN + place.shown, _digest(caller, place, after.data))


def _digest(caller: Caller, place: Destination, data: bytes) -> str:
    notebook = notebook_in(place.path.name, data)
    return text_digest(caller.masker.mask(notebook.text if notebook else as_text(data)))
