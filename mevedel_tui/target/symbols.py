"""The operations that find definitions for the menu."""

from ..resolver.budget import within_budget
from ..resolver.symbols import FoundDefinitions, SymbolSearch
from .base import Lookup
from .workspace import Workspace


class FindDefinitions(Lookup[FoundDefinitions], frozen=True):
    """The definitions whose name holds `query`, in files that may be read."""

    query: str
    limit: int

    async def run(self, workspace: Workspace) -> FoundDefinitions:
        root, permissions = workspace.places.root, workspace.permissions
        return await within_budget(
            lambda budget: SymbolSearch(root, permissions, budget).like(self.query, self.limit)
        )


class FindFirstDefinitions(Lookup[FoundDefinitions], frozen=True):
    """The definitions of the first file that has any, as a quick first answer.

    If it is empty and not partial, the workspace has none.
    """

    query: str
    likely: tuple[str, ...]  # the files to look in before the rest

    async def run(self, workspace: Workspace) -> FoundDefinitions:
        root, permissions = workspace.places.root, workspace.permissions
        return await within_budget(
            lambda budget: SymbolSearch(root, permissions, budget).first(self.query, self.likely)
        )
