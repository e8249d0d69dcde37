"""Several roots searched as one. A root that is unavailable is reported, and spoils no other."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..permissions.policy import Permissions
from .budget import Budget
from .disk import Location, Root
from .errors import ResolverError
from .nodes import Document, Tree, VirtualTree


def union(
    roots: Iterable[tuple[str, Root]], permissions: Permissions
) -> tuple[Tree | VirtualTree, ...]:
    """The parts of several roots.

    Each root comes with the prefix under which a glob sees its files.
    """
    parts: list[Tree | VirtualTree] = []
    for prefix, root in roots:
        try:
            folder = Location.of_address(root.address, root, permissions).folder()
        except ResolverError as error:
            parts.append(_gap(error))
        else:
            parts += [replace(tree, prefix=prefix) for tree in folder.parts]
    return tuple(parts)


def _gap(error: ResolverError) -> VirtualTree:
    def documents(budget: Budget) -> list[tuple[str, Document]]:
        budget.miss(str(error))
        return []

    return VirtualTree(documents)
