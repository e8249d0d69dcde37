"""Respells a plain unified diff as a patch. Pure.

What a patch cannot say, such as a change of mode, is refused and never left out.
"""

import re
from itertools import pairwise

from .errors import PatchError

_OPENING = r"diff |--- |Index: "
_WRAPPING = r"```\w*\s*$|\*\*\* (Begin|End) Patch"
_NO_MEANING = r"diff |index |Index: |={20}|similarity index |(deleted file|new file) mode 100644$"
_UNSAYABLE = r"(old|new|new file) mode |(rename|copy) from |Binary files |GIT binary patch"
_NO_FILE = "/dev/null"


def is_unified_diff(lines: list[str]) -> bool:
    first = next((line for line in lines if line.strip() and not re.match(_WRAPPING, line)), "")
    return bool(re.match(_OPENING, first))


def as_patch_lines(lines: list[str]) -> list[str]:
    """The diff as the lines of a patch, without `*** Begin Patch` and `*** End Patch`."""
    lines = [line for line in lines if not re.match(_WRAPPING, line)]
    heads = [n for n in range(len(lines)) if _is_head(lines[n : n + 3])]
    for n, line in enumerate(lines):
        bare = line.startswith("diff ") and not any(map(_opens_hunks, _section(lines, n)))
        if bare or (re.match(_UNSAYABLE, line) and not re.match(_NO_MEANING, line)):
            raise PatchError(f"`{line[:120]}` is no change of lines. Make it with a command.")
    patch = []
    for start, end in pairwise([*heads, len(lines)]):
        body = [line for line in lines[start + 2 : end] if not _is_header(line)]
        patch += _file(_path(lines[start], "a/"), _path(lines[start + 1], "b/"), body)
    return patch


def _is_head(lines: list[str]) -> bool:
    return [line[:4] for line in lines[:2]] == ["--- ", "+++ "] and _opens_hunks(lines[-1])


def _opens_hunks(line: str) -> bool:
    return line.startswith("@@")


def _section(lines: list[str], start: int) -> list[str]:
    """The header lines that follow a `diff` line, and a few more."""
    following = lines[start + 1 : start + 10]
    return following[: next((n for n, x in enumerate(following) if x.startswith("diff ")), None)]


def _is_header(line: str) -> bool:
    return bool(re.match(_NO_MEANING, line)) or line.startswith("deleted file mode ")


def _path(line: str, prefix: str) -> str:
    return line[4:].partition("\t")[0].strip().removeprefix(prefix)


def _file(old: str, new: str, body: list[str]) -> list[str]:
    if new == _NO_FILE:
        return [f"*** Delete File: {old}"]
    if new.startswith('"') or (old != _NO_FILE and old not in (new, f"{new}.orig")):
        raise PatchError(f"The diff names {old} and {new}. Use `*** Update File: PATH`.")
    return [f"*** {'Add' if old == _NO_FILE else 'Update'} File: {new}", *body]
