"""Which operations each form of address offers. Decided by spelling alone, before permission."""

from typing import Literal

from .addresses import Address
from .errors import UnsupportedOperationError

# `List` is one level of a folder, which whatever can be read may offer.
Purpose = Literal["Read", "List", "Glob", "Grep", "ApplyPatch"]

_READ = ("Read",)
_SEARCH = ("Read", "Glob", "Grep")
_WRITE = (*_SEARCH, "ApplyPatch")

_ADVICE = {
    ("skill", "Glob"): "Read skill:// and search one skill by its address.",
    ("skill", "Grep"): "Read skill:// and search one skill by its address.",
    ("history", "Glob"): "Use Glob on history://saved.",
    ("history", "Grep"): "Use Grep on history://root or history://saved.",
    ("work", "ApplyPatch"): "Name a file below it, such as work://shared/notes.md.",
    ("memory", "ApplyPatch"): "Name a file in a root, such as memory://local-mevedel/MEMORY.md.",
}


def offered(address: Address) -> tuple[str, ...]:
    match (address.scheme, *address.parts):
        case ("work",) | ("work", "shared"):
            return _SEARCH
        case ("memory",) | ("memory", _) | ("memory", "journal" | "root", *_):
            return _SEARCH
        case ("work" | "memory", *_):
            return _WRITE
        case ("artifact" | "mevedel", *_) | ("skill", _, *_) | ("history", "saved", *_):
            return _SEARCH
        case ("history", _, *_):
            return ("Read", "Grep")
        case _:
            return _READ


def require(address: Address, purpose: Purpose) -> None:
    if purpose not in (offers := offered(address)) and purpose != "List":
        advice = _ADVICE.get((address.scheme, purpose), f"It offers {', '.join(offers)}.")
        raise UnsupportedOperationError(f"{purpose} is not supported on {address}. {advice}")
