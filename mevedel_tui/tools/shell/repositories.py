"""The git repositories of the workspace, before and after one confined command. Blocking.

The user's own are worked in through a transaction. One that a command makes is that command's to
write, so what could make the user's git run a program there is set aside afterwards.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...host.git import tracked_files
from ...host.git_folders import common_folder, git_folder
from ...host.sorted_names import SortedNames
from ...host.store import make_private
from ...permissions.files import FilePolicy
from ...permissions.git_arguments import HistoryEffect
from ...permissions.protected import is_within
from ...permissions.secret_scan import PASSED_OVER
from ...values.errors import MevedelError
from ...values.text import first_few, one_line
from .confinement import Confinement, by_depth
from .git_hazards import hazards_in, set_aside
from .git_transaction import GitTransaction, NotKeptError

MAX_COPIED_FILES = 3_000  # for a command that does not name git, and most likely will not use it

_DAY = 86_400


class Repositories:
    def __init__(
        self, confinement: Confinement, command: str, effect: HistoryEffect | None
    ) -> None:
        self._transactions: list[GitTransaction] = []
        self.notes: list[str] = []
        self.new: list[str] = []  # each `.git` that the command made
        self.refused = False  # what git reported as done was not kept
        self.left_read_only = False  # one got no transaction, as the command does not name git
        self._confinement, self._files = confinement, confinement.files
        self._command, self._effect = command, effect or "adds"
        self._known = {*confinement.repositories, *_unsurveyed(confinement.files)}

    def begin(self) -> list[GitTransaction]:
        """Open a transaction on each repository that allows one. The others stay read-only."""
        names_git = re.search(r"\bgit\b", self._command)
        make_private(parent := self._files.places.state / "sandbox")
        _remove_abandoned(parent)
        for real, worktrees in self._writable().items():
            transaction = GitTransaction(real, worktrees.values(), parent)
            with suppress(OSError):
                room = max(0, MAX_COPIED_FILES - sum(each.size for each in self._transactions))
                if transaction.begin(None if names_git else room):
                    transaction.exclude([name for top in worktrees for name in self._hidden(top)])
                    if re.search(r"\bclone\b", self._command):
                        transaction.lend_objects()
                    self._transactions.append(transaction)
                    continue
            transaction.discard()
            self.left_read_only = not names_git
        return self._transactions

    def finish(self) -> None:
        """Write back what the command did, check the repositories that it made, and take notes."""
        for transaction in self._transactions:
            shown = self._files.places.shown(transaction.real)
            try:
                if ignored := transaction.finish(self._effect):
                    names = one_line(first_few(ignored, 3))
                    self.notes.append(
                        f"{shown} is protected, so changes to its {names} were undone."
                    )
            except NotKeptError as error:
                self.refused = True
                self.notes.append(
                    f"None of the changes to {shown} were kept, because {str(error).rstrip('.')}."
                )
        with suppress(MevedelError):
            self._defuse_new()

    def _writable(self) -> dict[Path, dict[Path, Path]]:
        """Each repository's folder, with its worktrees and their own git folders."""
        found: dict[Path, dict[Path, Path]] = {}
        for top in (Path(marker).parent for marker in by_depth(self._confinement.repositories)):
            with suppress(OSError):
                own = git_folder(top).resolve()
                real = common_folder(own)
                if own.is_relative_to(real) and self._may_change(str(top), str(real)):
                    found.setdefault(real, {})[top] = own
        return found

    def _may_change(self, top: str, real: str) -> bool:
        confinement = self._confinement
        in_view = (confinement.exposure(top), confinement.exposure(real)) == ("write", "read")
        hides = any(is_within(path, f"{real}/objects") for path in confinement.paths("hidden"))
        return in_view and not hides and not self._files.deny.write.matching(f"{real}/HEAD")

    def _hidden(self, top: Path) -> list[str]:
        inside = (path for path in self._confinement.paths("hidden") if is_within(path, str(top)))
        return [os.path.relpath(path, top) for path in inside]

    def _defuse_new(self) -> None:
        files, aside = self._files, f"unapproved-{time.time_ns():x}"
        surveys = (files.survey.below(str(folder)) for folder in files.places.folders)
        every = {*(each for found in surveys for each in found.repositories), *_unsurveyed(files)}
        self.new = sorted(every - self._known)
        for marker in map(Path, self.new):
            for hazard in list(hazards_in(marker, every)):
                with suppress(OSError):
                    set_aside(hazard, aside)
                    shown = one_line(files.places.shown(hazard))
                    self.notes.append(f"{shown} could make git run a program, so it was set aside.")


def _remove_abandoned(parent: Path) -> None:
    """Remove the copies that a killed client left."""
    with suppress(OSError):
        for copy in parent.glob("git-*"):
            if time.time() - copy.stat().st_mtime > _DAY:
                shutil.rmtree(copy)


def _unsurveyed(files: FilePolicy) -> list[str]:
    """Submodules among installed packages, where the survey does not look but git does."""
    folders = files.places.folders
    paths = (f"{top}/{name}/.git" for top in folders for name in _packaged(tracked_files(top)))
    return list(filter(os.path.lexists, paths))


@lru_cache(maxsize=4)
def _packaged(tracked: SortedNames) -> list[str]:
    return [name for name in tracked if not PASSED_OVER.isdisjoint(name.split("/"))]
