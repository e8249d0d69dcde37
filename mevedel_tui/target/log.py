"""The session's store: its log, the media that the log names, and the journal."""

import asyncio
from contextlib import suppress
from functools import partial

from msgspec import Struct

from ..host.places import Places
from ..storage.log import BlobGoneError, SessionLog
from ..tools.patch.recovery import discharge, recover_own
from ..values.changes import FileChange
from ..values.entries import Entry, ToolResult
from ..values.log import SaveError
from .base import Blocking, BlockingLookup, Operation, Posted
from .events import ChangesFound, Saved
from .workspace import Workspace

_REWRITTEN = (
    "This session's files were removed. The conversation is saved again, but its images, "
    "artifacts and work:// files are gone, and earlier changes cannot be undone."
)


class Append(Posted, frozen=True):
    """Save these entries in one write, with any that the disk has refused before."""

    session: str
    entries: tuple[Entry, ...]

    def apply(self, workspace: Workspace) -> None:
        if (log := workspace.log).id != self.session:  # late work of a session that was left
            return
        for entry in self.entries:
            log.append(entry)
        try:
            log.save()
        except SaveError as error:
            workspace.unsaved = True
            workspace.emit(Saved(error.folder, error.cause))
            return
        if workspace.unsaved:
            workspace.unsaved = False
            workspace.emit(Saved())
        if log.rewritten:
            workspace.warn(_REWRITTEN, once=True)
        results = (each for each in self.entries if isinstance(each, ToolResult))
        if patches := [each.changes for each in results if each.changes]:
            work = partial(_discharge, log, patches, workspace.places)
            done = asyncio.get_running_loop().run_in_executor(None, work)
            workspace.discharging.add(done)
            done.add_done_callback(workspace.discharging.discard)


def _discharge(log: SessionLog, patches: list[tuple[FileChange, ...]], places: Places) -> None:
    log.sync()  # first, or a power cut could leave a patch with neither record
    for changes in patches:
        discharge(log.id, changes, places)


class SyncLog(Posted, frozen=True):
    """Make what was saved survive a power cut too."""

    def apply(self, workspace: Workspace) -> None:
        asyncio.get_running_loop().run_in_executor(None, workspace.log.sync)


class RecoverLostPatches(Posted, frozen=True):
    """Tell of the patches whose results were lost with the link before this one."""

    def apply(self, workspace: Workspace) -> None:
        if changes := recover_own(workspace.log, workspace.places):
            workspace.emit(ChangesFound(tuple(changes)))


class ReleaseSession(Posted, frozen=True):
    """Close the log, so that another client can take the session. Nothing more is saved."""

    def apply(self, workspace: Workspace) -> None:
        workspace.log.close()


class OpenedLog(Struct, frozen=True):
    id: str
    entries: list[Entry]
    damaged: int
    elsewhere: bool  # it has another working folder, so it needs a workspace of its own


class OpenSession(Blocking[OpenedLog], frozen=True):
    """Take a saved session, or else a new one, and keep it for `SwitchSession` or `LeaveSession`.

    Switching is a post, so that no entry of the session before can reach this one's log.
    """

    session: str = ""

    def work(self, workspace: Workspace) -> OpenedLog:
        sessions = workspace.sessions
        checkout = sessions.of_repository().checkout_of(self.session) if self.session else None
        if checkout and checkout.root != workspace.places.root:
            return OpenedLog(self.session, [], 0, elsewhere=True)
        log = sessions.open(self.session) if self.session else sessions.create()
        workspace.opened[log.id] = log
        elsewhere = sessions.places_of(log) != workspace.places
        return OpenedLog(log.id, log.entries, log.damaged, elsewhere)


class SwitchSession(Posted, frozen=True):
    """Go on with a session that `OpenSession` took. What was allowed for the last one ends."""

    session: str

    def apply(self, workspace: Workspace) -> None:
        workspace.log.close()
        workspace.log, workspace.unsaved = workspace.opened.pop(self.session), False
        workspace.permissions.reset_session()


class LeaveSession(Operation[None], frozen=True):
    """Let go of a session that `OpenSession` took, without switching to it."""

    session: str

    async def run(self, workspace: Workspace) -> None:
        if (log := workspace.opened.pop(self.session, None)) is not None:
            log.close()


class ReadBlobs(BlockingLookup[dict[str, bytes]], frozen=True):
    """Media by their digests. One that is gone is left out, and a damaged one is an error."""

    digests: frozenset[str]

    def work(self, workspace: Workspace) -> dict[str, bytes]:
        blobs = {}
        for digest in self.digests:
            with suppress(BlobGoneError):
                blobs[digest] = workspace.log.blob(digest)
        return blobs


class BlobSizes(BlockingLookup[dict[str, int]], frozen=True):
    digests: frozenset[str]

    def work(self, workspace: Workspace) -> dict[str, int]:
        return {digest: workspace.log.blob_size(digest) for digest in self.digests}


class DeniedEntries(BlockingLookup[list[int]], frozen=True):
    """Which of these entries came from a file that a deny rule covers."""

    numbers: tuple[int, ...]

    def work(self, workspace: Workspace) -> list[int]:
        withdrawals, log = workspace.withdrawals(), workspace.log
        return [number for number in self.numbers if withdrawals.denied(log.entry(number))]


class WithoutWithdrawn(BlockingLookup[list[Entry]], frozen=True):
    """The entries, with a note in place of what was dropped or is withheld now."""

    entries: tuple[Entry, ...]

    def work(self, workspace: Workspace) -> list[Entry]:
        return workspace.withdrawals().applied(self.entries)


class AddToJournal(Blocking[str], frozen=True):
    """Write a digest of the session to the journal. The answer is its address."""

    digest: str

    def work(self, workspace: Workspace) -> str:
        from ..storage.journal import Journal

        session = workspace.log.id
        title = workspace.secrets.masker.strict.mask(workspace.sessions.title(session))
        return Journal(workspace.places).add(title, self.digest, session)
