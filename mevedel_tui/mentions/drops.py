"""Turns dropped files and clipboard images into bound mentions. Blocking.

A paste is a drop only when all of it is absolute paths that exist. Anything else stays text.
"""

import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from ..host.places import Places
from ..host.store import make_ignored, write_atomically
from ..resolver.media import MAX_MEDIA_BYTES, media_type
from ..resolver.office import is_office
from ..values.draft import Draft
from ..values.errors import MevedelError
from .binding import MAX_MENTIONS
from .drop_spellings import pieces, readings, starts_as_path
from .grammar import file_mention, path_mention
from .lookalikes import Lookalikes
from .tokens import MAX_TOKEN_LENGTH

MAX_DROP_CHARS = 256 * 1024

_MAX_GAPS_IN_PATH = 2  # a folder's name may end in a space, and then looks like a gap
_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders")


class DropError(MevedelError):
    pass


class Drop(Struct, frozen=True):
    fragment: Draft  # bound mentions, with a space between them and none after
    paths: tuple[Path, ...]  # the pending grants


def dropped(
    text: str, places: Places, withheld: Callable[[str], bool] = lambda path: False
) -> Drop | None:
    """The mentions for dropped files.

    An image that is `withheld` is not copied: the copy would escape the rule against it.
    """
    paths = [_lasting(path, places, withheld) for path in _named(text, places)]
    return drop_of(paths, places) if paths else None


def may_be_drop(text: str) -> bool:
    """Whether it is worth asking a disk about."""
    return len(text) <= MAX_DROP_CHARS and starts_as_path(next(pieces(text), [""])[0])


def local_copies(
    text: str, places: Places, withheld: Callable[[str], bool], mask: Callable[[str], str]
) -> list[Path]:
    """Copy the dropped files, with their secrets masked, for a workspace on another machine."""
    copies = []
    for path in _named(text, places):
        if withheld(str(path)) or withheld(os.path.realpath(path)):
            raise DropError(f"{path.name} is withheld, so it stays on this machine.")
        if not path.is_file() or path.stat().st_size > MAX_MEDIA_BYTES:
            limit = f"files of up to {MAX_MEDIA_BYTES >> 20} MiB"
            raise DropError(f"{path.name} is on this machine, from which only {limit} are sent.")
        try:
            data = path.read_bytes()
            if not (media_type(data[:32]) or is_office(path.name, data)):
                data = os.fsencode(mask(os.fsdecode(data)))
            copies.append(keep_local(data, path.name, places))
        except OSError as error:
            raise DropError(f"{path.name} cannot be copied: {error.strerror}.") from error
    return copies


def keep_local(data: bytes, name: str, places: Places) -> Path:
    """Save a file that came from the client's machine."""
    return _saved(data, name, places, places.local_copies.name)


def keep_image(data: bytes, places: Places) -> Drop:
    """Save a clipboard image in the workspace."""
    if not (suffix := _image_suffix(data)):
        raise DropError(
            "The clipboard's image is in no known format. Save it as a PNG and drop it."
        )
    name = f"clipboard-{sha256(data).hexdigest()[:4]}.{suffix}"  # so that two can be told apart
    try:
        keep = keep_local if places.side == "user" else _saved
        return drop_of([keep(data, name, places)], places)
    except OSError as error:
        cause = f"The image cannot be saved in .mevedel/state/media: {error.strerror}."
        raise DropError(f"{cause} Save it elsewhere and drop it.") from error


def drop_of(paths: list[Path], places: Places) -> Drop:
    parts = [part for path in paths for part in (Draft(" "), _mention(path, places))]
    return Drop(Draft.joined(parts[1:]), tuple(paths))


def _mention(path: Path, places: Places) -> Draft:
    """A copy of ours goes by its name, as the folder that it is kept in means nothing to a user."""
    if path.is_relative_to(places.local / "state"):
        return path_mention(f"…/{path.name}", str(path))
    return file_mention(path, places)


def _named(text: str, places: Places) -> list[Path]:
    """The dropped files, each once. There are none if the text is no drop."""
    paths = (_paths(text) if may_be_drop(text) else None) or []
    if len(paths) > MAX_MENTIONS:
        raise DropError(f"A drop can hold {MAX_MENTIONS:,} files. Drop their folder instead.")
    return [*dict.fromkeys(places.absolute(str(path)) for path in paths)]


def _paths(text: str) -> list[Path] | None:
    lookalikes = Lookalikes()
    found: list[Path] = []
    for parts in pieces(text):
        while parts and len(found) <= MAX_MENTIONS:
            if not (taken := _take(parts, lookalikes)):
                return None
            found.append(taken)
    return found


def _take(parts: list[str], lookalikes: Lookalikes) -> Path | None:
    """Remove from the front of `parts` the longest item that exists."""
    for count in range(min(len(parts), 2 * _MAX_GAPS_IN_PATH + 1), 0, -2):
        if path := _existing("".join(parts[:count]), lookalikes):
            del parts[: count + 1]
            return path
    return None


def _existing(item: str, lookalikes: Lookalikes) -> Path | None:
    if len(item) > MAX_TOKEN_LENGTH or not starts_as_path(item):
        return None
    paths = [Path(os.path.normpath("/" + path.lstrip("/"))) for path in readings(item)]
    exact = next(filter(os.path.lexists, paths), None)
    return exact or next(filter(None, map(lookalikes.find, paths)), None)


def _lasting(path: Path, places: Places, withheld: Callable[[str], bool]) -> Path:
    """A path that will outlast the drop.

    macOS deletes a dragged screenshot within seconds, so a temporary image is copied now.
    """
    real = Path(os.path.realpath(path))
    if not _is_temporary(real, places) or withheld(str(path)) or withheld(str(real)):
        return path
    try:
        data = _image_bytes(real)
        return _saved(data, path.name, places) if data else path
    except OSError:  # the original still serves, and the tray says so if it goes
        return path


def _is_temporary(real: Path, places: Places) -> bool:
    folders = map(os.path.realpath, filter(None, (*_TEMPORARY, os.environ.get("TMPDIR"))))
    return not real.is_relative_to(places.root) and any(map(real.is_relative_to, folders))


def _image_bytes(path: Path) -> bytes | None:
    if not path.is_file() or path.stat().st_size > MAX_MEDIA_BYTES:
        return None
    with path.open("rb") as file:
        head = file.read(32)
        return head + file.read() if _image_suffix(head) else None


def _image_suffix(data: bytes) -> str | None:
    kind, _, suffix = (media_type(data[:32]) or "").partition("/")
    return suffix if kind == "image" else None


def _saved(data: bytes, name: str, places: Places, kind: str = "media") -> Path:
    """Store a file, and give its path.

    Filed by content, so one file is kept once and never replaces another.
    """
    state = places.local / "state"
    folder = state / kind / sha256(data).hexdigest()[:8]
    if not folder.resolve().is_relative_to(places.root):
        raise PermissionError(0, "a link leads out of the workspace")
    places.require_root()
    make_ignored(state)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / name, data)
    return folder / name
