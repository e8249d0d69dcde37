"""The temporary folders, where commands may keep files of their own."""

import os

from ..workspace.places import Places
from .protected import is_within


def temporary_folders() -> list[str]:
    named = ("/tmp", "/var/tmp", os.environ.get("TMPDIR") or "/tmp")
    real = dict.fromkeys(os.path.realpath(folder) for folder in named)
    return [folder for folder in real if os.path.isdir(folder) and folder != "/"]


def neighbourhoods(places: Places) -> list[str]:
    """What surrounds a workspace or a home inside a temporary folder, and is not scratch."""
    temporary = temporary_folders()
    around = (places.home, places.home.parent, places.root.parent)
    inside = (str(each) for each in around if any(is_within(str(each), t) for t in temporary))
    return [folder for folder in dict.fromkeys(inside) if folder not in temporary]


class Scratch:
    """What was in a temporary folder before the first command is someone else's."""

    def __init__(self, folders: list[str]) -> None:
        readable = (folder for folder in folders if os.access(folder, os.R_OK))
        self._before = {folder: frozenset(os.listdir(folder)) for folder in readable}

    def holds(self, real: str) -> bool:
        return any(
            real.startswith(f"{folder}/") and real[len(folder) + 1 :].split("/")[0] not in names
            for folder, names in self._before.items()
        )
