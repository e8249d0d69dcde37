"""Operations that put the workspace's files into a draft."""

import os

from ..mentions.binding import bind
from ..mentions.drops import Drop, dropped, keep_image
from ..values.draft import Draft
from .base import Blocking
from .workspace import Workspace


class BindDraft(Blocking[Draft], frozen=True):
    """The same text, with each mention whose exact target is known bound to it."""

    draft: Draft

    repeatable = True

    def work(self, workspace: Workspace) -> Draft:
        return bind(self.draft, workspace)


class PathExists(Blocking[bool], frozen=True):
    """Tells an absolute path at the start of a draft from a misspelt command."""

    path: str

    repeatable = True

    def work(self, workspace: Workspace) -> bool:
        return os.path.lexists(self.path)


class ReadDrop(Blocking[Drop | None], frozen=True):
    """A paste as mentions, if all of it is the paths of files."""

    text: str

    def work(self, workspace: Workspace) -> Drop | None:
        return dropped(self.text, workspace.places, workspace.permissions.withheld)


class KeepImage(Blocking[Drop], frozen=True):
    """Save the clipboard's image in the workspace, and mention it."""

    data: bytes

    def work(self, workspace: Workspace) -> Drop:
        return keep_image(self.data, workspace.places)
