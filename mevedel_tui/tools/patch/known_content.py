"""Whether the model knows all that a file holds now, which `Write` needs to replace it."""

from collections.abc import Callable

from ...host.decoding import as_text
from ...resolver.formatting import digest
from ...resolver.operations import Destination
from ..base import Caller

KnownContent = Callable[[Destination, bytes], bool]


def is_known(caller: Caller, place: Destination, data: bytes) -> bool:
    text = caller.masker.mask(as_text(data))
    return not data or caller.seen.get(f"file:{place.logged}") == digest(text)
