"""Operations on saved directives."""

import asyncio

from ..mentions.references import load_whole
from ..storage.anchors import Anchor
from ..storage.directives import Directive, Directives
from ..values.errors import MevedelError
from .base import Blocking, BlockingLookup, Lookup
from .workspace import Workspace


class AnchorLines(Lookup[Anchor], frozen=True):
    """Make the anchor that finds these lines again after their file has changed."""

    path: str
    lines: tuple[int, int]

    async def run(self, workspace: Workspace) -> Anchor:
        file = await load_whole(workspace.resolver, self.path)
        return await asyncio.to_thread(Anchor.capture, file.text, *self.lines)


class LocateDirective(Lookup[tuple[int, int]], frozen=True):
    """The first and last line of a directive, in its file as it is now."""

    directive: Directive

    async def run(self, workspace: Workspace) -> tuple[int, int]:
        file = await load_whole(workspace.resolver, self.directive.path)
        if lines := await asyncio.to_thread(self.directive.anchor.locate, file.text):
            return lines
        number = self.directive.number
        raise MevedelError(f"The lines of directive {number} are gone from its file.")


class ListDirectives(BlockingLookup[list[Directive]], frozen=True):
    def work(self, workspace: Workspace) -> list[Directive]:
        return Directives(workspace.places).all()


class ReadDirective(BlockingLookup[Directive], frozen=True):
    number: int

    def work(self, workspace: Workspace) -> Directive:
        return Directives(workspace.places).numbered(self.number)


class AddDirective(Blocking[Directive], frozen=True):
    """Save a new directive. The answer is the same one, with its number."""

    directive: Directive

    def work(self, workspace: Workspace) -> Directive:
        return Directives(workspace.places).add(self.directive)


class SaveDirective(Blocking[None], frozen=True):
    directive: Directive

    def work(self, workspace: Workspace) -> None:
        Directives(workspace.places).save(self.directive)


class RemoveDirective(Blocking[None], frozen=True):
    number: int

    def work(self, workspace: Workspace) -> None:
        Directives(workspace.places).remove(self.number)
