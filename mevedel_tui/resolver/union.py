"""Several roots searched as one. A root that is unavailable is reported, and spoils no other."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..permissions.policy import Permissions
from .budget import Budget
from .disk import Location, Root
from .errors import ResolverError
from .nodes import Document, Shelf, Tree


def union(roots: Iterable[tuple[str, Root]], permissions: Permissions) -> tuple[Tree | Shelf, ...]:
    """Each root comes with the prefix under which a glob sees its files."""
    parts: list[Tree | Shelf] = []
    for prefix, root in roots:
        try:
            folder = Location.of_address(root.address, root, permissions).folder()
        except ResolverError as error:
            parts.append(_gap(error))
        else:
            parts += [replace(tree, prefix=prefix) for tree in folder.parts]
    return tuple(parts)


def _gap(error: ResolverError) -> Shelf:
    def documents(budget: Budget) -> list[tuple[str, Document]]:
        budget.miss(str(error))
        return []

    return Shelf(documents)
