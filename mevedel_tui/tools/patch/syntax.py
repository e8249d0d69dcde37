"""The `*** Begin Patch` format, as models really write it. Pure.

Whatever has one meaning is accepted. No line between the markers is dropped unless it is blank,
and a patch with no end is refused, since it may have been cut off.
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...values.approvals import SignedLines
from ...values.text import well_formed
from .errors import PatchError
from .unified_diff import as_patch_lines, is_unified_diff

MAX_PATCH_CHARACTERS = 4 * 1024 * 1024
MAX_PATCH_FILES = 1000
MAX_FILE_HUNKS = 2000

_FILE_MARKERS = ("add file", "update file", "delete file")
_MARKER = (
    r"(?i)\*{3}\s*(?:(begin patch|end patch|end of file)[\s*]*$"
    r"|(add file|update file|delete file|move to)\s*:(.*))"
)
_NUMBERS = r"-(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,\d+)?(?:\s*@@|$)"
_SEARCH_BLOCK = r"<{5,} ?SEARCH"
_NO_NEWLINE = "\\ No newline at end of file"


class Chunk(Struct, SignedLines, frozen=True):
    """A hunk as it was written, before it has a place in the file."""

    lines: tuple[str, ...]  # each begins with ` `, `-` or `+`
    anchors: tuple[str, ...] = ()  # lines above it, outermost first
    hint: int | None = None  # the index where a unified diff's header says that it starts
    at_end: bool = False
    final_newline: bool | None = None  # None leaves the file's as it is


class Replacement(Struct, frozen=True):
    old: str
    new: str
    everywhere: bool = False


class Edit(Struct, frozen=True):
    """One file's section. `add`, `rewrite` and `write` have one chunk, which is the whole content.

    A `write` adds or rewrites, as the file needs. The chunk of a `replace` is only for showing.
    """

    action: Literal["add", "update", "delete", "rewrite", "write", "replace"]
    target: str
    chunks: tuple[Chunk, ...] = ()
    destination: str = ""
    replacement: Replacement | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, self.destination) if self.destination else (self.target,)


class _Section(Struct):
    marker: str
    target: str
    padded: bool
    body: list[str]
    destination: str = ""


def parse_patch(patch: str) -> tuple[Edit, ...]:
    if len(patch) > MAX_PATCH_CHARACTERS:
        raise PatchError(f"The patch is over {MAX_PATCH_CHARACTERS >> 20} MiB. Send it in parts.")
    lines = re.split(r"\r\n?|\n", well_formed(patch))
    if any(re.match(_SEARCH_BLOCK, line) for line in lines):
        raise PatchError(
            "SEARCH/REPLACE blocks are not this tool's format. Begin each old line with `-` and "
            "each new one with `+`, or call Edit with file_path, old_string and new_string."
        )
    sections = _sections(as_patch_lines(lines) if is_unified_diff(lines) else _unwrapped(lines))
    if not sections:
        raise PatchError("The patch names no file. Add a line such as `*** Update File: PATH`.")
    if len(sections) > MAX_PATCH_FILES:
        raise PatchError(f"The patch has over {MAX_PATCH_FILES:,} files. Send it in parts.")
    return _with_rewrites([_edit(section) for section in sections])


def _marker(line: str) -> tuple[str, str]:
    """A marker's name in lower case, and its path. Any other line has neither."""
    match = re.match(_MARKER, line.strip()) if "***" in line else None
    if not match:
        return "", ""
    return (match[1] or match[2]).lower(), (match[3] or "").removesuffix("***").strip()


def _unwrapped(lines: list[str]) -> list[str]:
    """The lines of the patch itself, without a fence, heredoc or indentation around it."""
    names = [_marker(line)[0] for line in lines]
    start = next((n for n, name in enumerate(names) if name in ("begin patch", *_FILE_MARKERS)), -1)
    if start < 0:
        raise PatchError("This is not a patch. Write `*** Begin Patch`, then `*** Update File: …`.")
    ends = [n for n, name in enumerate(names) if name == "end patch"]
    # A model that is adding a file often puts a `+` before the last marker too.
    ends = ends or [n for n, line in enumerate(lines) if line.rstrip() == "+*** End Patch"]
    if not ends or any(name in _FILE_MARKERS for name in names[ends[-1] :]):
        raise PatchError("The patch may be cut off. Send it again, ending in `*** End Patch`.")
    inside = lines[start : ends[-1]]
    margin = lines[start].partition("*")[0]
    if all(line.startswith(margin) for line in inside if line.strip()):
        return [line.removeprefix(margin) for line in inside]
    return inside


def _sections(lines: list[str]) -> list[_Section]:
    sections: list[_Section] = []
    for line in lines:
        section = sections[-1] if sections else None
        name, path = ("", "") if _is_context(line, section) else _marker(line)
        if name in (*_FILE_MARKERS, "move to") and not path:
            raise PatchError(f"`{line.strip()}` names no file. Put the path after the colon.")
        if name in _FILE_MARKERS:
            sections.append(_Section(name, path, line[0].isspace(), []))
        elif name == "move to" and section and _can_move(section):
            section.destination = path
        elif section and name not in ("begin patch", "end patch"):
            section.body.append(line)
        elif line.strip() and name not in ("begin patch", "end patch"):
            raise _unexpected(line, "before any file", "Begin with `*** Update File: PATH`.")
    return sections


def _is_context(line: str, section: _Section | None) -> bool:
    """Whether a line is a hunk's context, even if it looks like a marker after its space."""
    if section is None or section.marker != "update file" or section.padded:
        return False
    return line.startswith(" ") and bool(section.body) and _marker(line)[0] != "end of file"


def _can_move(section: _Section) -> bool:
    return section.marker == "update file" and not section.destination


def _edit(section: _Section) -> Edit:
    if section.marker == "add file":
        return Edit("add", section.target, (_content(section),))
    if section.marker == "delete file":
        # Models sometimes list the lines that go.
        if stray := next((line for line in section.body if line.strip()[:1] not in "-@"), None):
            raise _unexpected(stray, f"after deleting {section.target}", "Leave it out.")
        return Edit("delete", section.target)
    chunks = tuple(_chunks(section))
    if not chunks and not section.destination:
        raise PatchError(f"The update of {section.target} changes nothing. Add `-` or `+` lines.")
    if len(chunks) > MAX_FILE_HUNKS:
        raise PatchError(f"{section.target} has over {MAX_FILE_HUNKS:,} hunks. Send them in parts.")
    return Edit("update", section.target, chunks, section.destination)


def _content(section: _Section) -> Chunk:
    body = _trimmed([line for line in section.body if _marker(line)[0] != "end of file"])
    if body and body[0].startswith("@@"):
        del body[0]
    if not any(line.startswith(("+", "*** ")) for line in body):  # then it has one reading
        body = [line if line == _NO_NEWLINE else f"+{line}" for line in body]
    lines = [line if line.strip() else "+" for line in body if line != _NO_NEWLINE]
    if stray := next((line for line in lines if line[0] != "+"), None):
        raise _unexpected(stray, f"in the new file {section.target}", "Begin each line with `+`.")
    return Chunk(tuple(lines), final_newline=False if _NO_NEWLINE in body else None)


def _chunks(section: _Section) -> Iterator[Chunk]:
    """A section's chunks. One that changes nothing, such as a lone `@@`, anchors the next."""
    anchors: tuple[str, ...] = ()
    for header, body in _hunks(section.body):
        chunk = _chunk(header, _trimmed(body), section.target)
        anchors += chunk.anchors
        if any(line[0] != " " for line in chunk.lines):
            yield replace(chunk, anchors=anchors)
            anchors = ()
        else:
            anchors += tuple(line for line in chunk.old if line.strip())[:1]


def _hunks(body: list[str]) -> list[tuple[str, list[str]]]:
    if [line[:4] for line in body[:3]] in (["--- ", "+++ ", "@@"], ["--- ", "+++ ", "@@ -"]):
        body = body[2:]  # the file names of a unified diff
    hunks: list[tuple[str, list[str]]] = [("", [])]
    for line in body:
        if line.startswith("@@") or line.strip() == "@@":
            hunks.append((line.strip().removeprefix("@@").strip(), []))
        else:
            hunks[-1][1].append(line)
    return hunks


def _chunk(header: str, body: list[str], target: str) -> Chunk:
    at_end = bool(body) and _marker(body[-1])[0] == "end of file"
    body = _trimmed(body[:-1]) if at_end else body
    if stray := next((line for line in body if line.startswith("*** ")), None):
        raise _unexpected(stray, f"in {target}", "Begin a hunk's lines with a space, `-` or `+`.")
    # A line that lost its leading space is context: it has to match the file all the same.
    lines = [
        line if line.startswith((" ", "-", "+")) else f" {line}"
        for line in body
        if line != _NO_NEWLINE
    ]
    anchor, hint = _header(header)
    return Chunk(tuple(lines), (anchor,) if anchor else (), hint, at_end, _final_newline(body))


def _header(header: str) -> tuple[str, int | None]:
    numbers = re.match(_NUMBERS, header)
    if not numbers:
        return header.removesuffix("@@").strip(), None
    # An empty range is named by the line before it.
    return header[numbers.end() :].strip(), max(0, int(numbers[1]) - (numbers[2] != "0"))


def _final_newline(body: list[str]) -> bool | None:
    """Whether the file is to end in a newline, if a marker after a last line says."""
    signs = {body[n - 1][:1] for n, line in enumerate(body) if n and line == _NO_NEWLINE}
    return signs == {"-"} if signs else None


def _trimmed(body: list[str]) -> list[str]:
    """Without the empty lines at its end, which only set a hunk apart from what follows."""
    end = next((n for n in range(len(body), 0, -1) if body[n - 1]), 0)
    return body[:end]


def _with_rewrites(edits: list[Edit]) -> tuple[Edit, ...]:
    """Join a Delete and a later Add of one path, so that a review cannot part them."""
    merged: list[Edit] = []
    latest: dict[str, int] = {}
    for edit in edits:
        earlier = latest.get(edit.target)
        if edit.action == "add" and earlier is not None and merged[earlier].action == "delete":
            merged[earlier] = replace(edit, action="rewrite")
        else:
            latest.update(dict.fromkeys(edit.targets, len(merged)))
            merged.append(edit)
    return tuple(merged)


def _unexpected(line: str, where: str, remedy: str) -> PatchError:
    return PatchError(f"Unexpected line {where}: `{line[:120]}`. {remedy}")
