"""A reference is made and read through the resolver, so its file's permissions always apply."""

import asyncio
import re
from collections.abc import Iterable
from pathlib import Path

from ..permissions.policy import Permissions
from ..resolver.core import Resolver
from ..resolver.errors import (
    MissingSelectionError,
    NotAllowedError,
    ResolverError,
    TooLargeError,
    UnavailableContentError,
)
from ..resolver.languages import has_outline
from ..resolver.operations import MAX_WHOLE_BYTES, Load, Loaded
from ..resolver.outline import outline
from ..resolver.symbols import definitions_in, meant
from ..storage.references import BadReferenceError, Reference, References
from ..values.model import MediaLimits
from .tokens import range_suffix

MAX_SEARCHED_BYTES = 16 * 1024 * 1024  # of a file that a range is followed in

_RANGED = re.compile(r"(.+)#L([0-9]{1,12})(?:-L?([0-9]{1,12}))?", re.DOTALL)


class ReferenceGoneError(MissingSelectionError):
    """The file is there, and the referenced text is not."""


_STATES = {
    ReferenceGoneError: "text is gone",
    MissingSelectionError: "file not found",
    NotAllowedError: "permission denied",
    ResolverError: "unreadable",
}


async def save_reference(
    resolver: Resolver,
    references: References,
    spelling: str,
    tags: Iterable[str] = (),
    comment: str = "",
) -> Reference:
    """Save `PATH`, `PATH#LA-B`, or the lines that `PATH#NAME` has now."""
    name, lines = await _defined(resolver, spelling) or _split(spelling)
    if not name or "://" in name:
        raise BadReferenceError("A reference is part of an ordinary file. Give PATH or PATH#L3-9.")
    path = resolver.places.absolute(name)
    loaded = (
        await load_whole(resolver, str(path)) if lines else await resolver.fetch(Load(str(path)))
    )
    if loaded.kind != "text":
        raise BadReferenceError(f"{loaded.shown} is not a text file. Mention it with @ instead.")
    return await asyncio.to_thread(references.add, path, loaded.text, lines, tags, comment)


async def load_reference(
    resolver: Resolver,
    reference: Reference,
    permissions: Permissions | None = None,
    *,
    max_bytes: int = MAX_WHOLE_BYTES,
    media: MediaLimits | None = None,
    follow_in: References | None = None,
) -> Loaded:
    """The reference's text as it is now, with the line numbers that it has now."""
    if not reference.anchor:
        whole_file = Load(reference.path, max_bytes=max_bytes, media=media)
        return await resolver.fetch(whole_file, permissions)
    whole = await load_whole(resolver, reference.path, permissions)
    lines = await asyncio.to_thread(reference.locate, whole.text) if whole.kind == "text" else None
    if not lines:
        raise ReferenceGoneError(
            f"The text of reference {reference.number} is gone from {whole.shown}. "
            "Save it again where it is now, or remove it."
        )
    part = await resolver.fetch(Load(reference.path, *lines, max_bytes=max_bytes), permissions)
    if not await asyncio.to_thread(_agree, part, whole):
        raise UnavailableContentError(f"{whole.shown} changed while it was read. Send it again.")
    if follow_in:
        await asyncio.to_thread(follow_in.follow, reference, whole.text, lines)
    return part


async def describe_reference(resolver: Resolver, reference: Reference) -> str:
    """Where it is now, as `src/a.py#L3-9`, or its file and why it cannot be had."""
    shown = resolver.places.shown(Path(reference.path))
    try:
        loaded = await load_reference(resolver, reference, max_bytes=MAX_SEARCHED_BYTES)
    except ResolverError as error:
        state = next(word for kind, word in _STATES.items() if isinstance(error, kind))
        return f"{shown} ({state})"
    return shown + range_suffix((loaded.first, loaded.last) if reference.anchor else None)


async def _defined(resolver: Resolver, spelling: str) -> tuple[str, tuple[int, int]] | None:
    file, _, name = spelling.rpartition("#")
    if not has_outline(file) or _RANGED.fullmatch(spelling) or has_outline(spelling):
        return None
    loaded = await load_whole(resolver, str(resolver.places.absolute(file)))
    sections = await asyncio.to_thread(outline, file, loaded.text)
    if len(found := meant(name, definitions_in(file, sections))) != 1:
        raise BadReferenceError(f"{loaded.shown} has no single definition named {name}.")
    own = [each for each in sections if each.name == found[0].name]
    return file, (own[0].first, own[-1].last)


def _split(spelling: str) -> tuple[str, tuple[int, int] | None]:
    match = _RANGED.fullmatch(spelling)
    return (match[1], (int(match[2]), int(match[3] or match[2]))) if match else (spelling, None)


async def load_whole(
    resolver: Resolver, path: str, permissions: Permissions | None = None
) -> Loaded:
    loaded = await resolver.fetch(Load(path, max_bytes=MAX_SEARCHED_BYTES), permissions)
    if loaded.cut and loaded.kind == "text":
        raise TooLargeError(
            f"{loaded.shown} is over {MAX_SEARCHED_BYTES >> 20} MiB, too large to follow a range "
            "in. Mention its lines with @ instead."
        )
    return loaded


def _agree(part: Loaded, whole: Loaded) -> bool:
    """Whether the two reads saw the same lines."""
    return whole.text.split("\n", part.first - 1)[-1].startswith(part.text)
