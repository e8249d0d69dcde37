"""The first two frames to a worker, which has no workspace until it has had both.

`Open` finds the folder and takes the session. The client then judges which of the workspace's
settings it trusts, and `Begin` brings those that the worker needs.
"""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...host.places import Places
from ...settings.loading import WorkspaceFiles, workspace_files
from ...settings.schema import Settings
from ...storage.holder import Holder
from ...storage.log import SessionLog
from ...storage.sessions import Sessions
from ...values.entries import Entry
from ...values.errors import MevedelError
from ..entering import enter


class Opened(Struct, frozen=True):
    hostname: str
    places: Places  # all the worker's own
    files: WorkspaceFiles
    problems: list[str]
    session: str
    entries: list[Entry]  # none for a client that comes back, since it has them
    damaged: int
    newest: int  # the number of the last entry, or 0
    made: str = ""  # a sentence on the worktree, if one was made


class Open(Struct, frozen=True):
    folder: str  # from the home
    holder: Holder
    add_dirs: tuple[str, ...] = ()
    resume: str | None = None  # a session's id, or empty for the latest
    peek: bool = False
    takeover: bool = False
    worktree: str | None = None

    def carry_out(self) -> tuple[Opened, SessionLog]:
        """Blocking."""
        from ...tools.patch.recovery import recover

        places = replace(Places.find(self._entered()).adding(self.add_dirs), side="project")
        places, made = enter(places, self.worktree, self.resume)
        files, sessions = workspace_files(places), Sessions(places, self.holder)
        if self.holder.link and self.resume:
            problems, entries, log = [], [], sessions.open_again(self.resume)
        else:
            problems = [] if self.peek else recover(places)
            log = sessions.chosen(self.resume, self.peek, self.takeover)
            entries = log.entries
        host, here = os.uname().nodename, sessions.places_of(log)
        opened = Opened(host, here, files, problems, log.id, entries, log.damaged, log.newest, made)
        return opened, log

    def _entered(self) -> Path:
        folder = Path.home() / os.path.expanduser(self.folder)
        try:
            os.chdir(folder)
        except OSError as error:
            raise MevedelError(f"Cannot work in {folder} there: {error.strerror}.") from error
        os.environ["PWD"] = str(folder)
        return folder


class Begin(Struct, frozen=True):
    settings: Settings
    allowed: tuple[str, ...]
    attended: bool
