"""What the browser marks beside a file's lines: references, directives and uncommitted changes."""

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..host.git import ask_git
from ..host.places import Places
from ..mentions.references import MAX_SEARCHED_BYTES
from ..resolver.notebooks import is_notebook_name
from ..resolver.operations import Load, Loaded
from ..storage.anchors import line_count
from ..storage.directives import Directives
from ..values.errors import MevedelError
from ..values.text import counted
from .base import Lookup
from .workspace import Workspace

LineMarkKind = Literal["reference", "directive", "added", "changed", "deleted", "seen"]

_HUNK = re.compile(rb"^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class LineMark(Struct, frozen=True):
    first: int
    last: int
    kind: LineMarkKind
    label: str  # may hold the user's words


class FindLineMarks(Lookup[tuple[str, list[LineMark]]], frozen=True):
    """A file's real path, and its marks as it is now. Refused where reading the file would be."""

    spelling: str

    async def run(self, workspace: Workspace) -> tuple[str, list[LineMark]]:
        most = await asyncio.to_thread(_bytes_to_read, workspace.places, self.spelling)
        file = await workspace.resolver.fetch(Load(self.spelling, max_bytes=most))
        return await asyncio.to_thread(self._marks, workspace, file)

    def _marks(self, workspace: Workspace, file: Loaded) -> tuple[str, list[LineMark]]:
        path = os.path.realpath(workspace.places.absolute(self.spelling))
        if file.kind != "text" or file.cut:
            return path, []
        marks: list[LineMark] = []
        if not is_notebook_name(path):  # which is shown as cells, while git counts lines of JSON
            marks += _changes(workspace.places.root, Path(path), line_count(file.text))
        with suppress(MevedelError):  # a damaged store is reported where it is used
            marks += _saved(workspace, path, file.text)
        return path, marks


def _bytes_to_read(places: Places, spelling: str) -> int:
    """A file that is too large for marks is read only to learn whether it may be."""
    with suppress(OSError, ValueError):
        if places.absolute(spelling).stat().st_size > MAX_SEARCHED_BYTES:
            return 1
    return MAX_SEARCHED_BYTES


def _saved(workspace: Workspace, path: str, text: str) -> Iterator[LineMark]:
    for reference in workspace.references.all():
        if os.path.realpath(reference.path) == path and (lines := reference.locate(text)):
            words = (f"@ref:{reference.number}", *(f"#{tag}" for tag in reference.tags))
            yield LineMark(*lines, "reference", " ".join(words))
    for directive in Directives(workspace.places).all():
        if os.path.realpath(directive.path) == path and (lines := directive.anchor.locate(text)):
            yield LineMark(*lines, "directive", f"directive {directive.number}, {directive.state}")


def _changes(root: Path, path: Path, lines: int) -> Iterator[LineMark]:
    """Against the last commit, staged or not. A deletion marks the line before it."""
    if not path.is_relative_to(root):
        return
    only = ["--", f":(literal){path.relative_to(root)}"]
    diff = ask_git(root, ["diff", "-U0", "--inter-hunk-context=0", "--no-color", "HEAD", *only])
    if not diff and ask_git(root, ["ls-files", "--others", "--exclude-standard", *only]):
        yield LineMark(1, lines, "added", "new file")
    for hunk in _HUNK.finditer(diff):
        old, first, new = map(int, hunk.groups(b"1"))
        if new:
            kind: LineMarkKind = "changed" if old else "added"
            yield LineMark(first, first + new - 1, kind, kind)
        else:
            label = f"{counted(old, 'line')} deleted {'below' if first else 'above'}"
            yield LineMark(max(first, 1), max(first, 1), "deleted", label)
