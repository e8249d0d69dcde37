"""Operations on saved sessions. Opening one is for `launch`, since it takes a new target."""

import re
import time

from ..host.store import make_ignored
from ..resolver.session_markdown import project, readable_arguments
from ..storage.adoption import adopt, moved_workspaces
from ..storage.journal import Journal
from ..storage.sessions import FORK_MARK, Sessions, SessionSummary
from ..tools.patch.recovery import recover
from ..values.entries import Prompt, Reply
from ..values.errors import MevedelError
from ..values.text import counted, one_line
from .base import Blocking, BlockingLookup
from .workspace import Workspace

_PREVIEW_MESSAGES = 4
_PREVIEW_CHARACTERS = 600


class ListSessions(BlockingLookup[list[SessionSummary]], frozen=True):
    """The sessions of all the repository's checkouts, the most recently written first."""

    def work(self, workspace: Workspace) -> list[SessionSummary]:
        return workspace.sessions.of_repository().summaries()


class SearchSessions(BlockingLookup[dict[str, str]], frozen=True):
    """An excerpt, by id, of each session in which all these words were said.

    An empty query finds none, and only fills the cache.
    """

    query: str

    def work(self, workspace: Workspace) -> dict[str, str]:
        logs = workspace.sessions.of_repository().logs()
        return workspace.session_search.excerpts(logs, self.query)


class FindSession(BlockingLookup[str], frozen=True):
    """The id that is, or alone begins with, `spelling`."""

    spelling: str

    def work(self, workspace: Workspace) -> str:
        return workspace.sessions.of_repository().find(self.spelling)


class ReadTitle(BlockingLookup[str], frozen=True):
    session: str

    def work(self, workspace: Workspace) -> str:
        return workspace.sessions.of_repository().around(self.session).title(self.session)


class PreviewSession(BlockingLookup[str], frozen=True):
    """A session's last few messages, as Markdown."""

    session: str

    def work(self, workspace: Workspace) -> str:
        log = workspace.sessions.of_repository().around(self.session).read(self.session)
        said = [
            ("You", each.draft.text) if isinstance(each, Prompt) else ("Model", each.message.text)
            for each in log.branch()
            if isinstance(each, Prompt) or (isinstance(each, Reply) and each.message.text)
        ]
        last = said[-_PREVIEW_MESSAGES:]
        rows = (f"**{who}:** {text[:_PREVIEW_CHARACTERS]}" for who, text in last)
        return "\n\n".join([f"`{self.session}`, {counted(len(said), 'message')}", *rows])


class RenameSession(Blocking[None], frozen=True):
    session: str
    title: str

    def work(self, workspace: Workspace) -> None:
        workspace.sessions.rename(self.session, self.title)


class ForkSession(Blocking[str], frozen=True):
    """Copy the open session. The answer is the id of the copy, which nobody has open."""

    def work(self, workspace: Workspace) -> str:
        fork = workspace.sessions.fork(workspace.log)
        fork.close()
        return fork.id


class DeleteSession(Blocking[None], frozen=True):
    """Delete a session that nobody has open, and its digests in the journal."""

    session: str

    def work(self, workspace: Workspace) -> None:
        places = workspace.sessions.of_repository().checkout_of(self.session)
        Sessions(places).delete(self.session)
        Journal(places).forget(self.session)


class ListMovedWorkspaces(BlockingLookup[dict[str, int]], frozen=True):
    """The roots that are gone, each with the number of sessions that it left behind."""

    def work(self, workspace: Workspace) -> dict[str, int]:
        return {moved.root: len(moved.logs) for moved in moved_workspaces(workspace.places)}


class AdoptWorkspace(Blocking[None], frozen=True):
    """Take over the sessions and stores of one of the moved workspaces."""

    root: str

    def work(self, workspace: Workspace) -> None:
        for moved in moved_workspaces(workspace.places):
            if moved.root == self.root:
                adopt(moved, workspace.places)


class RecoverPatches(Blocking[list[str]], frozen=True):
    """Settle the patches that a crash cut off. The answer is a sentence on each."""

    def work(self, workspace: Workspace) -> list[str]:
        return recover(workspace.places)


class RenderConversation(BlockingLookup[tuple[str, str, str]], frozen=True):
    """A conversation's name, first message and Markdown, less what was withdrawn. Not masked."""

    conversation: str

    def work(self, workspace: Workspace) -> tuple[str, str, str]:
        log = workspace.log
        kept = workspace.withdrawals().applied(list(log.branch(self.conversation)))
        first = next((each.draft.text for each in kept if isinstance(each, Prompt)), "")
        began = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(log.entries[0].time))
        about = f"Session `{log.id}` in {one_line(workspace.places.root.name)}, begun {began}."
        name = workspace.sessions.name(log.id)
        if re.match(FORK_MARK, name):  # it is cut already, maybe within a secret
            name = ""
        return name, first.strip() or log.id, f"{about}\n\n{project(kept, readable_arguments)}"


class WriteExport(Blocking[str], frozen=True):
    """Write a new file, by default in `.mevedel/exports`. The answer is its shown path."""

    text: str
    path: str = ""

    def work(self, workspace: Workspace) -> str:
        places = workspace.places
        default = places.local / "exports" / f"mevedel-{workspace.log.id}.md"
        path = places.absolute(self.path) if self.path else default
        try:
            if not self.path:
                make_ignored(path.parent)
            with path.open("x", encoding="utf-8") as file:
                file.write(self.text)
        except OSError as error:
            cause = f"Cannot export to {places.shown(path)}: {error.strerror}."
            raise MevedelError(f"{cause} Name another.") from error
        return places.shown(path)
