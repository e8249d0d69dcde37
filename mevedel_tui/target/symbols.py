"""The operations that find definitions for the menu."""

from ..resolver.budget import within_budget
from ..resolver.symbols import FoundDefinitions, SymbolSearch
from .base import Operation
from .workspace import Workspace


class FindDefinitions(Operation[FoundDefinitions], frozen=True):
    """Those whose name holds `query`, in files that may be read. Cancelling it stops the search."""

    query: str
    limit: int

    repeatable = True

    async def run(self, workspace: Workspace) -> FoundDefinitions:
        root, permissions = workspace.places.root, workspace.permissions
        return await within_budget(
            lambda budget: SymbolSearch(root, permissions, budget).like(self.query, self.limit)
        )


class FindFirstDefinitions(Operation[FoundDefinitions], frozen=True):
    """Those of the first file that has any. Unless the answer is partial, there are none at all."""

    query: str
    likely: tuple[str, ...]  # the files to look in before the rest

    repeatable = True

    async def run(self, workspace: Workspace) -> FoundDefinitions:
        root, permissions = workspace.places.root, workspace.permissions
        return await within_budget(
            lambda budget: SymbolSearch(root, permissions, budget).first(self.query, self.likely)
        )
