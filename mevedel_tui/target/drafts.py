"""Operations that put the workspace's files into a draft."""

import os
from pathlib import Path

from ..host.decoding import read_text
from ..mentions.binding import bind
from ..mentions.drops import Drop, dropped, keep_image
from ..resolver.media import MAX_MEDIA_BYTES
from ..values.draft import Draft
from .base import Blocking, BlockingLookup
from .workspace import Workspace


class BindDraft(BlockingLookup[Draft], frozen=True):
    """The same text, with each mention whose exact target is known bound to it."""

    draft: Draft

    def work(self, workspace: Workspace) -> Draft:
        return bind(self.draft, workspace)


class PathExists(BlockingLookup[bool], frozen=True):
    """Tells an absolute path at the start of a draft from a misspelt command."""

    path: str

    def work(self, workspace: Workspace) -> bool:
        return os.path.lexists(self.path)


class IsUnsaved(BlockingLookup[bool], frozen=True):
    """Whether an editor's text is not in its file, or in those lines of it.

    Never so for a withheld file, whose text would otherwise get round the rule against it.
    """

    path: str
    text: str
    lines: tuple[int, int] | None

    def work(self, workspace: Workspace) -> bool:
        path = Path(self.path)
        if any(map(workspace.permissions.withheld, (self.path, os.path.realpath(path)))):
            return False
        if not path.is_file() or path.stat().st_size > MAX_MEDIA_BYTES:
            return not path.exists()
        saved, text = (each.replace("\r\n", "\n") for each in (read_text(path), self.text))
        if not self.lines:
            return text.rstrip("\n") != saved.rstrip("\n")
        first, last = self.lines
        return text.rstrip("\n") not in "\n".join(saved.split("\n")[first - 1 : last])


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
