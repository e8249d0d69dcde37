"""What completion offers after `@git:`."""

from msgspec import Struct

from ..host.git import ask_git
from .base import BlockingLookup
from .workspace import Workspace

MAX_OFFERED_REVISIONS = 200  # of branches and tags, and again of commits

_REFS = "%(refname:short)%00%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"


class Revision(Struct, frozen=True):
    name: str  # a branch, a tag, or the start of a hash
    commit: str
    subject: str


class ListRevisions(BlockingLookup[list[Revision] | None], frozen=True):
    """Branches and tags, and then commits, the newest first. None outside a repository."""

    def work(self, workspace: Workspace) -> list[Revision] | None:
        if not ((root := workspace.places.root) / ".git").exists():
            return None
        refs = ["for-each-ref", f"--count={MAX_OFFERED_REVISIONS}", "--sort=-creatordate"]
        refs += [f"--format={_REFS}%00%(subject)", "refs/heads", "refs/tags", "refs/remotes"]
        commits = ["log", f"--max-count={MAX_OFFERED_REVISIONS}", "--format=%h%x00%H%x00%s"]
        listed = (ask_git(root, refs) + ask_git(root, commits)).decode(errors="replace")
        return [Revision(*line.split("\0", 2)) for line in listed.split("\n") if "\0" in line]
