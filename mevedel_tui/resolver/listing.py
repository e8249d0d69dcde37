"""A folder as entries or as text. Each line holds a whole path or address, ready to use."""

from collections.abc import Iterator

from ..values.text import holds_letters, one_line
from . import walking
from .budget import Budget
from .errors import not_a_folder
from .formatting import name, take
from .globs import GlobPattern
from .nodes import Folder, Node, Wanted
from .operations import Child, Children, Listing

MAX_NOTE_CHARS = 200


def children(operation: Children, node: Node) -> Listing:
    if not isinstance(node, Folder):
        raise not_a_folder(node.shown)
    entries, more = take(node.children(_wanted(operation)), operation.limit)
    return Listing(tuple(entries), more)


def rows(folder: Folder, budget: Budget, deep: bool = False) -> Iterator[str]:
    """A shallow folder's children, unless it is on disk and `deep`. Else every file below it."""
    if not folder.shallow or (deep and folder.on_disk):
        files = walking.Walk(folder, GlobPattern(), budget).documents(through_links=False)
        return (name(each.shown) for each in files)
    return map(_row, folder.children(_any_name))


def _row(child: Child) -> str:
    note = one_line(child.note)[:MAX_NOTE_CHARS]
    return name(child.target) + ("/" if child.folder else "") + (f"\t{note}" if note else "")


def _wanted(operation: Children) -> Wanted:
    if operation.unbroken:
        return lambda name: operation.letters.lower() in name.lower()
    return holds_letters(operation.letters) if operation.letters else _any_name


def _any_name(_: str) -> bool:
    return True
