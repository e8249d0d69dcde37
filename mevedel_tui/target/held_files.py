"""The files that the model holds lines of: what a call showed it, and what has changed since.

A file that has not changed costs one `stat` a step. A change is told only in lines that the model
holds already, so a range that the user attached never grows into the rest of its file.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..host.file_status import is_settled, stamp_of
from ..resolver.notebooks import is_notebook_name
from ..tools.patch.diffs import compare, hunks, unified
from ..tools.patch.notebook_file import lines_of
from ..tools.patch.overlay import MAX_FILE_BYTES
from ..tools.patch.text_file import Splice
from ..values.approvals import FileDiff, Hunk
from ..values.entries import Reminder
from ..values.file_views import FileView, LineRange, joined_ranges
from ..values.text import well_formed

if TYPE_CHECKING:
    from .workspace import Workspace

MAX_COMPARED_BYTES = 2 * 1024 * 1024  # a larger file is known only by its size and its times
MAX_DIFF_CHARACTERS = 3_000
MAX_DIFFS_CHARACTERS = 12_000  # in one request
_WHOLE_LINE = r"(?m)^(\d{1,12})\t(?!.* … \[line cut; continue with )"

HeldFiles = Mapping[str, FileView]


class FileOnDisk(Struct, frozen=True):
    digest: str = ""  # empty if there is no such file
    lines: list[str] | None = None  # None if it is no text, or too large to compare


def version_of(path: str) -> FileOnDisk:
    digest, data = _content(path)
    text = None if data is None else lines_of(Path(path), data)
    return FileOnDisk(digest, text.lines if text else None)


def has_changed(view: FileView) -> bool:
    try:
        status = os.stat(view.path)
    except OSError:
        return True
    now = _digest(view.path, stamp_of(status)) if is_settled(status) else _content(view.path)[0]
    return now != view.digest


def whole_lines(text: str) -> tuple[LineRange, ...]:
    """The numbered lines in a text, less those that Read has cut."""
    return joined_ranges((number, number) for number in map(int, re.findall(_WHOLE_LINE, text)))


def flagged(diff: FileDiff, view: FileView | None) -> FileDiff:
    """The diff, with a flag on each hunk that changes lines which the model has not read."""
    if diff.action == "add":
        return diff
    view = view if view and not has_changed(view) else FileView("")
    marked = (replace(hunk, unseen=not _has_read(view, hunk)) for hunk in diff.hunks)
    return replace(diff, hunks=tuple(marked))


class FileViews:
    """Makes the views that entries record. Blocking. A peek stores no copy."""

    def __init__(self, workspace: "Workspace", peek: bool = False) -> None:
        self._workspace = workspace
        self._peek = peek

    def read(self, path: str, text: str) -> tuple[FileView, ...]:
        """The view of a file whose numbered lines are in `text`, as Read and mentions give them."""
        if (lines := whole_lines(text)) or (os.path.isfile(path) and not os.path.getsize(path)):
            return self.showing(path, lines)
        return ()

    def showing(self, path: str, lines: Iterable[LineRange] | None = None) -> tuple[FileView, ...]:
        """The view of these lines of a file or, with no `lines`, of all of it."""
        if not (now := version_of(path)).digest or well_formed(path) != path:
            return ()
        lines = [(1, len(now.lines or ()))] if lines is None else lines
        return (self._view(path, now, lines),)

    def edited(
        self, before: Mapping[str, FileOnDisk], moves: Mapping[str, str], held: HeldFiles
    ) -> Iterator[FileView]:
        """The views after an edit, where the model knows the lines that it wrote.

        `moves` gives a moved file's former path.
        """
        for path, old in before.items():
            if (now := version_of(path)).digest != old.digest and well_formed(path) == path:
                source = before.get(former := moves.get(path, path), old)
                splices = _splices(source.lines or [], now.lines or [])
                like = held[former].copy if former in held else source.digest
                view = self._view(path, now, _placed(splices), like)
                yield replace(view, base=old.digest, kept=_kept(splices, old))

    def changes(self, stale: Iterable[FileView]) -> Iterator[Reminder]:
        """One reminder for each file, with its diff for as long as there is room."""
        room = MAX_DIFFS_CHARACTERS
        for held in stale:
            yield (reminder := self._change(held, min(room, MAX_DIFF_CHARACTERS)))
            room -= len(reminder.text)

    def _change(self, held: FileView, room: int) -> Reminder:
        name, now = self._workspace.places.shown(Path(held.path)), version_of(held.path)
        old, new = self._copied_lines(held), self._sendable(held.path, now)
        view = replace(self._view(held.path, now, (), held.copy), base=held.digest)
        news = "Read it again before you rely on it." if now.digest else ""
        if old is not None and new is not None:
            splices = _splices(old, new)
            news, shown = _described(name, held, old, splices, room)
            view = replace(view, lines=shown, kept=_kept(splices, FileOnDisk("", old)))
        verb = "has changed" if now.digest else "was deleted or moved"
        text = well_formed(f"The file {name} {verb} since you saw it. {news}".strip())
        return Reminder("update", f"changes to {well_formed(name)}", text, views=(view,))

    def _view(
        self, path: str, now: FileOnDisk, lines: Iterable[LineRange], like: str = ""
    ) -> FileView:
        """A view, with a copy kept. `like` names an earlier copy, to save room."""
        total = None if now.lines is None else len(now.lines)
        view = FileView(path, now.digest, total, joined_ranges(lines))
        if self._peek or (copy := self._copy(path, now)) is None:
            return view
        return replace(view, copy=self._workspace.recorder.copies.keep(copy, like))

    def _sendable(self, path: str, version: FileOnDisk) -> list[str] | None:
        """A file's masked lines, or None if reading it would need the user's approval."""
        workspace = self._workspace
        if not workspace.permissions.readable(Path(path)) or version.lines is None:
            return None
        text = "\n".join([*version.lines, ""])
        masked = workspace.secrets.masker.strict.mask(text)
        lines = version.lines if masked is text else masked.split("\n")[:-1]
        return lines if len(lines) == len(version.lines) else None

    def _copy(self, path: str, version: FileOnDisk) -> bytes | None:
        """The bytes to keep. Most often they are the file's own, which a checkpoint has."""
        if (lines := self._sendable(path, version)) is None:
            return None
        return well_formed("\n".join([*lines, ""])).encode()

    def _copied_lines(self, held: FileView) -> list[str] | None:
        data = self._workspace.recorder.copies.get(held.copy, self._workspace.log.id)
        if data is not None:
            with suppress(UnicodeError):
                return data.decode().split("\n")[:-1]
        return None


def _described(
    name: str, held: FileView, old: Sequence[str], splices: Sequence[Splice], room: int
) -> tuple[str, tuple[LineRange, ...]]:
    """What the model is told of a change, and the new lines that this shows it."""
    if not splices:
        return "Its lines are the same: only their endings, their encoding or metadata differ.", ()
    told = {s: at for s, at in zip(splices, _placed(splices), strict=True) if _is_held(held, s)}
    if not told:
        return "The lines that you have may have other numbers now." + _elsewhere(held, splices), ()
    if held.whole:
        found = hunks(old, [[splice] for splice in splices])
    else:  # the lines around a change may be ones that it was never given
        found = tuple(_bare_hunk(old, splice, first) for splice, (first, _) in told.items())
    diff = unified([FileDiff("update", name, found)]).split("\n", 2)[2]
    if len(diff) > room:
        return "The changes are too long to show. Read it again before you rely on it.", ()
    rest = _elsewhere(held, [splice for splice in splices if splice not in told])
    return f"The changes:\n{diff}{rest.strip()}", joined_ranges(told.values())


def _elsewhere(held: FileView, untold: Sequence[Splice]) -> str:
    if any(s.start < last and first <= s.end for s in untold for first, last in held.lines):
        return " A change that is not shown touches them, so read it again before you rely on it."
    return " Lines that you have not seen were changed." if untold else ""


def _is_held(view: FileView, splice: Splice) -> bool:
    """Whether the view has the lines that a splice replaces, or those on both sides of it."""
    if splice.start < splice.end:
        return view.covers(splice.start + 1, splice.end)
    return view.whole or view.covers(splice.start, splice.start + 1)


def _has_read(view: FileView, hunk: Hunk) -> bool:
    """Whether the view has each line that a hunk removes, or else one beside what it adds."""
    number, removed, beside = hunk.old_start, list[int](), list[int]()
    for line in hunk.lines:
        if line[0] == "+":
            beside += (number - 1, number)
            continue
        removed += [number] if line[0] == "-" else []
        number += 1
    if removed:
        return all(view.covers(each, each) for each in removed)
    return view.whole or not beside or any(view.covers(each, each) for each in beside)


def _bare_hunk(old: Sequence[str], splice: Splice, first: int) -> Hunk:
    removed = (f"-{line}" for line in old[splice.start : splice.end])
    return Hunk(splice.start + 1, first, (*removed, *(f"+{line}" for line in splice.lines)))


def _splices(old: Sequence[str], new: Sequence[str]) -> list[Splice]:
    return [splice for group in compare(old, new) for splice in group]


def _placed(splices: Iterable[Splice]) -> Iterator[LineRange]:
    """Where the lines of each splice are afterwards."""
    growth = 0
    for splice in splices:
        yield splice.start + growth + 1, splice.start + growth + len(splice.lines)
        growth += len(splice.lines) - (splice.end - splice.start)


def _kept(splices: Sequence[Splice], old: FileOnDisk) -> tuple[tuple[int, int, int], ...]:
    """The runs of lines that splices leave alone: old first line, new first line and length."""
    runs, then, now = [], 1, 1
    for splice, (_, last) in zip(splices, _placed(splices), strict=True):
        runs.append((then, now, splice.start + 1 - then))
        then, now = splice.end + 1, last + 1
    runs.append((then, now, len(old.lines or ()) + 1 - then))
    return tuple(run for run in runs if run[2] > 0) if old.lines else ()


def _content(path: str) -> tuple[str, bytes | None]:
    """A file's digest and its bytes. One too large to compare has its stamp for a digest."""
    with suppress(OSError):
        if S_ISREG((status := os.stat(path)).st_mode):
            if status.st_size > (MAX_FILE_BYTES if is_notebook_name(path) else MAX_COMPARED_BYTES):
                return ":".join(map(str, stamp_of(status))), None
            with open(path, "rb", buffering=0) as file:
                return sha256(data := file.readall()).hexdigest(), data
    return "", None


@lru_cache(4096)
def _digest(path: str, stamp: object) -> str:
    return _content(path)[0]
