"""`Edit` and `Write`: two more ways to spell the edits of a patch. Pure."""

from contextlib import suppress
from typing import Any

from ...values.errors import MevedelError
from ..arguments import Arguments, parse
from .errors import PatchError
from .replacing import as_chunk
from .syntax import MAX_FILE_HUNKS, MAX_PATCH_CHARACTERS, Chunk, Edit, Replacement, parse_patch
from .text_file import with_lf


class PatchArguments(Arguments, frozen=True):
    patch: str


class EditArguments(Arguments, frozen=True):
    file_path: str
    old_string: str
    new_string: str
    replace_all: bool = False


class WriteArguments(Arguments, frozen=True):
    file_path: str
    content: str


def edits_of(tool: str, arguments: dict[str, Any]) -> tuple[Edit, ...]:
    """A call's edits. Each tool also takes a lone `patch`, since a hook may rewrite it to one."""
    if tool == "ApplyPatch" or arguments.keys() == {"patch"}:
        return parse_patch(parse(arguments, PatchArguments).patch)
    return _replacements(arguments) if tool == "Edit" else (_write(arguments),)


def as_patch(tool: str, arguments: dict[str, Any]) -> str:
    """What an `Edit` or a `Write` would be as a patch, for a hook that reads one."""
    if arguments.keys() == {"patch"}:
        return str(arguments["patch"])
    lines = ["*** Begin Patch"]
    with suppress(MevedelError):  # the tool refuses the call, and says why
        for edit in edits_of(tool, arguments):
            if edit.replacement:
                lines += (f"*** Update File: {edit.target}", "@@", *edit.chunks[0].lines)
            else:
                lines += (f"*** Add File: {edit.target}", *edit.chunks[0].lines)
    return "\n".join((*lines, "*** End Patch"))


def _replacements(arguments: dict[str, Any]) -> tuple[Edit, ...]:
    """The edits of an `Edit` call. Some models send a list of `edits`, which are made in order."""
    shared = dict(arguments)
    each = shared.pop("edits", None) or [{}]
    if not isinstance(each, list) or not all(isinstance(one, dict) for one in each):
        raise PatchError("Bad arguments: give one old_string and one new_string.")
    if len(each) > MAX_FILE_HUNKS:
        raise PatchError(f"The call has over {MAX_FILE_HUNKS:,} edits. Send them in parts.")
    if each != [{}] and shared.get("old_string"):  # the call has an edit of its own too
        each = [{}, *each]
    return tuple(_replacement(parse(shared | one, EditArguments)) for one in each)


def _write(arguments: dict[str, Any]) -> Edit:
    given = parse(arguments, WriteArguments)
    _require_size(given.content)
    lines = given.content.removesuffix("\n").split("\n") if given.content else []
    chunk = Chunk(tuple(f"+{line}" for line in lines), final_newline=given.content[-1:] == "\n")
    return Edit("write", given.file_path, (chunk,))


def _replacement(given: EditArguments) -> Edit:
    _require_size(given.old_string + given.new_string)
    wanted = Replacement(with_lf(given.old_string), with_lf(given.new_string), given.replace_all)
    if wanted.old == wanted.new:
        raise PatchError("old_string and new_string are the same, so this changes nothing.")
    return Edit("replace", given.file_path, (as_chunk(wanted),), replacement=wanted)


def _require_size(text: str) -> None:
    if len(text) > MAX_PATCH_CHARACTERS:
        raise PatchError(f"The text is over {MAX_PATCH_CHARACTERS >> 20} MiB. Send it in parts.")
