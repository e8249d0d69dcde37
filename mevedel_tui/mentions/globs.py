"""A glob as a mention: when a token is one, and the files that it matches.

Its binding holds the folder and the pattern, so each send takes the files that match by then.
"""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..host.places import Places
from ..permissions.policy import Permissions
from ..resolver.errors import InvalidSyntaxError, TooLargeError
from ..resolver.globs import GlobPattern
from ..resolver.operations import Matches
from ..values.draft import FileTarget, GlobTarget
from ..values.text import well_formed
from .results import MentionContent, MentionGroup, MentionRejection, Subject
from .sources import MentionSources
from .tokens import Token, is_complete, range_suffix

MAX_MATCHES = 1000
MAX_GLOB_CHARACTERS = 8 * 2**20  # of all its files, which is more than any window holds

_AT_ONCE = 16
_WILD = re.compile(r"[*?]|\[.+\]|\{.*,.*\}")
_STAR_FOLLOWS = re.compile(r"(?<=/)\*|[-_.]?\*(?!\*)")  # after a whole name, `**` is bold
_OPEN_EMPHASIS = re.compile(r"(?<![^\s(])(\*{1,3})(?![\s.])[^*\n]*\Z")
_NO_MATCH = "No file matches it. A glob leaves out ignored, secret and denied files."

LoadFile = Callable[[Token], Awaitable[MentionContent | MentionRejection]]


def glob_among(
    choices: list[Token], existing: Token | None, text: str, places: Places
) -> Token | None:
    """The reading that is a glob, bound. Blocking. `existing` is the longest that names a file."""
    token = _reading(choices, text)
    if not (token and _WILD.search(token.name)) or "://" in token.name:
        return None
    if existing and not _STAR_FOLLOWS.match(token.name, len(existing.name)):
        return None
    folder, pattern = _split(token.name, places)
    if well_formed(place := f"{folder}/{pattern}") != place or not _WILD.search(pattern):
        return None
    if "*" in pattern:  # `@types/*` is a package scope, where there is no such folder
        is_meant = token.kind == "file" or os.path.isdir(folder)
    else:  # `[id].tsx` is more likely a file that is missing
        is_meant = _holds_match(folder, pattern.partition("/")[0])
    return replace(token, target=GlobTarget(str(folder), pattern)) if is_meant else None


async def load_glob(
    token: Token, sources: MentionSources, permissions: Permissions, load_file: LoadFile
) -> MentionGroup | MentionRejection:
    target = token.target
    assert isinstance(target, GlobTarget)
    shown = sources.places.shown(Path(target.folder, target.pattern))
    subject = Subject("file", shown + range_suffix(token.lines))
    search = Matches(f"/{target.pattern}", target.folder, MAX_MATCHES)
    found = await sources.resolver.fetch(search, permissions)
    if found.partial:
        cause = (
            f"It matches over {MAX_MATCHES:,} files, or not all of its folder could be searched."
        )
        raise TooLargeError(f"{cause} Narrow it.")
    paths = [str(sources.places.absolute(each.target)) for each in found.entries]
    files = [
        replace(token, name=path, target=FileTarget(path) if well_formed(path) == path else None)
        for path in paths
    ]
    if not files:
        return MentionRejection(subject, "no matches", "missing", _NO_MATCH)
    return MentionGroup(subject, await _loaded(files, load_file), found.withheld)


async def _loaded(
    files: list[Token], load_file: LoadFile
) -> tuple[MentionContent | MentionRejection, ...]:
    outcomes, size = list[MentionContent | MentionRejection](), 0
    for first in range(0, len(files), _AT_ONCE):
        outcomes += (batch := await asyncio.gather(*map(load_file, files[first:][:_AT_ONCE])))
        size += sum(_size(each) for each in batch if isinstance(each, MentionContent))
        if size > MAX_GLOB_CHARACTERS:
            raise TooLargeError(f"Its files hold over {MAX_GLOB_CHARACTERS >> 20} MiB. Narrow it.")
    return tuple(outcomes)


def _size(content: MentionContent) -> int:
    return len(content.body) + sum(len(each.data) for each in content.uploads)


def _reading(choices: list[Token], text: str) -> Token | None:
    """The shortest that leaves no star behind, but those which close a `**bold**` phrase."""
    whole = choices[0]
    emphasis = _OPEN_EMPHASIS.search(text, max(whole.start - 200, 0), whole.start)
    closing = len(emphasis[1]) if emphasis else 0
    for token in reversed(choices):
        if text.count("*", token.end, whole.end) <= closing and is_complete(token, whole):
            return token
    return None


def _split(name: str, places: Places) -> tuple[Path, str]:
    """The folder that it starts in, and the rest. A folder named `[id]` means itself."""
    parts = name.split("/")
    folder, fixed = places.cwd, 0
    for count in range(1, len(parts)):
        inner = places.absolute("/".join(parts[:count]) + "/")
        if _WILD.search(parts[count - 1]) and not os.path.isdir(inner):
            break
        folder, fixed = inner, count
    return folder, "/".join(parts[fixed:])


def _holds_match(folder: Path, part: str) -> bool:
    with suppress(OSError, ValueError, InvalidSyntaxError):
        return any(map(GlobPattern(f"/{part}").matches, os.listdir(folder)))
    return False
