"""Watching what others do in a workspace, and letting them know of this session's turns."""

import asyncio
import threading

from .base import BlockingLookup, Posted
from .branch_watch import branch_of
from .events import NeighboursChanged, TakenOver
from .workspace import Workspace

_WATCH_SECONDS = 1.0


class WatchHolder(Posted, frozen=True):
    """Tell of a client that asks for the session, and of other sessions in its folder.

    A thread looks, so that the loop can rest.
    """

    def apply(self, workspace: Workspace) -> None:
        loop = asyncio.get_running_loop()

        neighbours, log = workspace.recorder.neighbours, workspace.log
        only_viewed = log.entries and not log.is_writer  # its own writer would count as another
        if at_first := 0 if only_viewed else neighbours.count(join=log.is_writer):
            workspace.emit(NeighboursChanged(at_first))

        def watch() -> None:
            told = at_first
            while not (workspace.closed.wait(_WATCH_SECONDS) or loop.is_closed()):
                if workspace.log.is_writer and (count := neighbours.count()) != told:
                    loop.call_soon_threadsafe(workspace.emit, NeighboursChanged(told := count))
                if by := workspace.log.claimant():
                    loop.call_soon_threadsafe(workspace.emit, TakenOver(by))
                    return

        threading.Thread(target=watch, daemon=True).start()


class SetBusy(Posted, frozen=True):
    """Tell other sessions whether a turn runs here, so that they do not merge half of its work."""

    busy: bool

    def apply(self, workspace: Workspace) -> None:
        workspace.recorder.neighbours.set_busy(self.busy)
        workspace.branch.look()


class WatchBranch(Posted, frozen=True):
    """Tell of git's branch, now and whenever it changes."""

    def apply(self, workspace: Workspace) -> None:
        workspace.branch.start()


class ReadBranch(BlockingLookup[str], frozen=True):
    """Git's branch as it is now, even where it is not watched."""

    def work(self, workspace: Workspace) -> str:
        return branch_of(workspace.places.root)
