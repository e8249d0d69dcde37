"""The folders that a patch makes on the way to its files, which its own record leaves out."""

import os
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from ...values.changes import FOLDER, FileChange, FileState, escaped


def missing_folders(files: Iterable[Path]) -> list[Path]:
    above = (takewhile(lambda folder: not os.path.lexists(folder), file.parents) for file in files)
    return sorted({folder for folders in above for folder in folders})


def made_folders(missing: Iterable[Path], root: Path) -> list[FileChange]:
    return [
        FileChange.between(
            escaped(str(folder).removeprefix(os.path.join(root, ""))),
            FileState(),
            FileState.of(FOLDER, folder.stat().st_mode),
        )
        for folder in missing
        if os.path.isdir(folder)
    ]
