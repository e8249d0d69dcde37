"""The way back from a name, as it is listed or as a model types it, to its file."""

import os
from pathlib import Path

from ..values.text import composed, well_formed
from . import formatting


def on_disk(path: Path, root: Path) -> Path:
    """The file below `root` that is listed as `path`, however its accents are composed.

    A name that exists, or that could mean several files, stays as it is. Blocking.
    """
    if not path.is_relative_to(root) or _is_plain(str(path)):
        return path
    found = root
    for part in path.relative_to(root).parts:
        found /= part if _is_plain(part) or os.path.lexists(found / part) else _meant(found, part)
    return found


def _is_plain(name: str) -> bool:
    return name.isascii() and "\\x" not in name


def _meant(folder: Path, name: str) -> str:
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    wanted = composed(name)
    alike = [each for each in names if wanted in _spellings(each)]
    return alike[0] if len(alike) == 1 else name


def _spellings(name: str) -> list[str]:
    return [composed(each) for each in (formatting.name(name), well_formed(name))]
