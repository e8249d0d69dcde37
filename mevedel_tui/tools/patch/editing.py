"""Carries out a patch's edits on an overlay, as the user's review has left them. Blocking.

An edit is worked out in the same way for the review and for the write, so a hunk's index means
the same in both.
"""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...host.decoding import charset_of
from ...resolver.operations import Destination
from ...values.approvals import FileDiff, Hunk
from ..base import Caller
from .diffs import NO_LINES, SpliceGroup, compare, file_diff, hunks, splices_of
from .errors import PatchError
from .matching import HunkMatch, locate
from .notebook_file import EMPTY_NOTEBOOK, NotebookFile, lines_of, spells_cells
from .overlay import FileVersion, Overlay, is_link, refuse_link
from .replacing import locate_replacement
from .seen_content import was_seen
from .syntax import Chunk, Edit, Replacement
from .text_file import Splice, TextFile, UnwritableError, split_lines

# By its index, the user's hunk in place of the model's, or None for one that is rejected.
Overruled = Mapping[int, Hunk | None]


class AppliedEdit(Struct, frozen=True):
    diff: FileDiff
    matches: Sequence[HunkMatch] = ()  # of an update's accepted hunks
    remark: str = ""  # on the file's encoding


class PatchEditor:
    def __init__(self, files: Overlay, places: Mapping[str, Destination], caller: Caller) -> None:
        self._caller = caller
        self._files = files
        self._places = places

    def perform(self, edit: Edit, overruled: Overruled) -> AppliedEdit:
        place = self._places[edit.target]
        try:
            return self._perform(edit, place, overruled)
        except UnwritableError as error:
            raise PatchError(f"{place.shown} {error}") from None

    def _perform(self, edit: Edit, place: Destination, overruled: Overruled) -> AppliedEdit:
        match edit.action:
            case "add":
                return self._add(place, edit.chunks[0], overruled)
            case "delete":
                return self._delete(place)
            case "rewrite":
                return self._rewrite(place, edit.chunks[0], overruled)
            case "write":
                return self._write(place, edit.chunks[0], overruled)
            case "replace":
                assert edit.replacement
                return self._replace(place, edit.replacement, edit.chunks[0], overruled)
            case "update":
                done = self._update(place, edit.chunks, overruled)
                return self._move(place, self._places[edit.destination or edit.target], done)

    def _add(self, place: Destination, chunk: Chunk, overruled: Overruled) -> AppliedEdit:
        chunk = _whole(chunk, overruled)
        self._require_free(place, "Update it, or Delete it and Add it in one patch.")
        self._files[place] = FileVersion(_fresh(place, chunk))
        return AppliedEdit(FileDiff("add", place.shown, (Hunk(1, 1, chunk.lines),)))

    def _delete(self, place: Destination) -> AppliedEdit:
        refuse_link(place)
        version = self._existing(place)
        self._files[place] = None
        return AppliedEdit(file_diff(place.shown, version.data, None))

    def _rewrite(self, place: Destination, chunk: Chunk, overruled: Overruled) -> AppliedEdit:
        """Replace all of a file's text. It stays the same file, and kept lines keep their bytes."""
        version = self._existing(place)
        text = _parsed(place, version.data)
        as_cells = spells_cells(place.path, chunk.new)
        if isinstance(text, NotebookFile) and "".join(chunk.new).lstrip().startswith("{"):
            text = TextFile.parse(version.data)
        becomes_notebook = as_cells and not isinstance(text, NotebookFile)
        if text is None or becomes_notebook or _is_new_text(text, chunk):
            chunk = _whole(chunk, overruled)
            self._files[place] = replace(version, data=_fresh(place, chunk))
            whole = [Splice(0, len(text.lines) if text else 0, tuple(chunk.new))]
            return AppliedEdit(
                _updated(place, text.lines if text else [], [whole]),
                remark="now UTF-8" if text and text.guessed else "",
            )
        found = [HunkMatch(tuple(group)) for group in compare(text.lines, chunk.new)]
        groups = [match.splices for match in _reviewed(place, text, found, overruled)]
        self._files[place] = replace(version, data=_spliced(text, groups, chunk.final_newline))
        return AppliedEdit(_updated(place, text.lines, groups), remark=text.doubt)

    def _write(self, place: Destination, chunk: Chunk, overruled: Overruled) -> AppliedEdit:
        if (version := self._files[place]) is None:
            return self._add(place, chunk, overruled)
        if version.data and not was_seen(self._caller, place, version.data):
            raise PatchError(
                f"{place.shown} exists, and you have not seen all that it holds now. Read it whole "
                "first, or use Edit. If Read cannot show it whole, delete it first."
            )
        if b"\r" in version.data:  # the file's own endings are kept, so the model's are dropped
            lines = split_lines("".join(f"{line}\n" for line in chunk.new))
            chunk = replace(chunk, lines=tuple(f"+{line}" for line in lines))
        return self._rewrite(place, chunk, overruled)

    def _replace(
        self, place: Destination, wanted: Replacement, chunk: Chunk, overruled: Overruled
    ) -> AppliedEdit:
        if not wanted.old and self._files[place] is None:
            chunk = replace(chunk, final_newline=wanted.new.endswith("\n"))
            return self._add(place, chunk, overruled)
        return self._splice(
            place,
            lambda text: locate_replacement(wanted, text, place.shown, self._caller.masker),
            overruled,
        )

    def _update(
        self, place: Destination, chunks: Sequence[Chunk], overruled: Overruled
    ) -> AppliedEdit:
        if chunks:
            return self._splice(
                place, lambda text: locate(chunks, text.lines, place.shown), overruled
            )
        self._existing(place)
        return AppliedEdit(_updated(place, [], []))

    def _splice(
        self,
        place: Destination,
        find: Callable[[TextFile], list[HunkMatch]],
        overruled: Overruled,
    ) -> AppliedEdit:
        version = self._existing(place)
        if (text := _parsed(place, version.data)) is None:
            raise PatchError(f"{place.shown} is not a text file. Change it with a command.")
        matches = _reviewed(place, text, find(text), overruled)
        groups = [match.splices for match in matches]
        stated = (match.final_newline for match in matches if match.final_newline is not None)
        final_newline = next(stated, None)
        self._files[place] = replace(version, data=_spliced(text, groups, final_newline))
        return AppliedEdit(_updated(place, text.lines, groups), matches, text.doubt)

    def _move(self, source: Destination, target: Destination, done: AppliedEdit) -> AppliedEdit:
        if target.named == source.named:
            return done
        refuse_link(source)
        self._require_free(target, "Choose another name, or Delete it earlier in the patch.")
        self._files[target], self._files[source] = self._files[source], None
        return replace(done, diff=replace(done.diff, action="move", destination=target.shown))

    def _existing(self, place: Destination) -> FileVersion:
        version = self._files[place]
        if version is None:
            raise PatchError(f"{place.shown} does not exist. Check the path, or use Add File.")
        return version

    def _require_free(self, place: Destination, remedy: str) -> None:
        if is_link(place) or self._files[place]:
            raise PatchError(f"{place.shown} already exists. {remedy}")


def as_written(edit: Edit, names: Mapping[str, str]) -> FileDiff:
    """What can be shown of an edit without looking at its file: a hunk for each chunk."""
    replaced: tuple[str, ...] = ()
    if edit.action in ("rewrite", "write"):
        replaced = ("-(all that the file holds now)",)
    elif edit.replacement and edit.replacement.everywhere:
        replaced = (" (wherever it occurs)",)
    written = tuple(
        Hunk(1, 1, (*replaced, *(f" {anchor}" for anchor in chunk.anchors), *chunk.lines))
        for chunk in edit.chunks
    ) or (NO_LINES,)
    if edit.destination:
        return FileDiff("move", names[edit.target], written, names[edit.destination], True)
    if edit.action == "add" or edit.action == "delete":
        return FileDiff(edit.action, names[edit.target], written, as_written=True)
    return FileDiff("update", names[edit.target], written, as_written=True)


def _reviewed(
    place: Destination, text: TextFile, matches: Sequence[HunkMatch], overruled: Overruled
) -> list[HunkMatch]:
    """The hunks to apply. An edited one must still stand among the lines that the user saw."""
    kept = dict(enumerate(matches))
    placed = hunks(text.lines, [each.splices for each in matches]) if overruled else ()
    for index, edited in overruled.items():
        if edited is None:
            kept.pop(index, None)
        elif index < len(placed) and edited.old == placed[index].old:
            splices = splices_of(replace(edited, old_start=placed[index].old_start))
            kept[index] = HunkMatch(splices, final_newline=matches[index].final_newline)
        else:
            raise PatchError(f"A hunk that the user edited in {place.shown} rests on one left out.")
    return [match for match in kept.values() if match.splices]


def _whole(chunk: Chunk, overruled: Overruled) -> Chunk:
    """The chunk that holds all of a file's new text, as the user's review has left it."""
    edited = overruled.get(0)
    return replace(chunk, lines=tuple(f"+{line}" for line in edited.new)) if edited else chunk


def _fresh(place: Destination, chunk: Chunk) -> bytes:
    """The bytes of a new file."""
    cells = lines_of(place.path, EMPTY_NOTEBOOK) if spells_cells(place.path, chunk.new) else None
    empty = cells or TextFile([], encoding=charset_of(place.path) or "utf-8")
    return empty.spliced([Splice(0, 0, tuple(chunk.new))], chunk.final_newline)


def _spliced(text: TextFile, groups: Sequence[SpliceGroup], final_newline: bool | None) -> bytes:
    return text.spliced([splice for group in groups for splice in group], final_newline)


def _updated(place: Destination, lines: Sequence[str], groups: Sequence[SpliceGroup]) -> FileDiff:
    return FileDiff("update", place.shown, hunks(lines, groups) or (NO_LINES,))


def _parsed(place: Destination, data: bytes) -> TextFile | None:
    return lines_of(place.path, data, charset_of(place.path))


def _is_new_text(text: TextFile, chunk: Chunk) -> bool:
    """Whether a rewrite may turn a guessed encoding into UTF-8, as it copies no guessed letter."""
    new = {character for character in "".join(chunk.new) if not character.isascii()}
    return text.guessed and bool(new) and new.isdisjoint("".join(text.lines))
