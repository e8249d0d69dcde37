"""What a git command does to history, and whether a sandbox lets it work at all. Blocking."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ..host.git import ask_git
from ..host.git_folders import common_folder, git_folder
from ..host.places import Places
from .git_arguments import HistoryEffect
from .git_settings import git_setting
from .programs import has_option, operands

# Each pattern is matched against the subcommand and its arguments, joined by spaces.
_DISCARDS = (
    r"stash (drop|clear)|reflog (expire|delete|drop)|gc .*--prune|prune|filter-(branch|repo)"
    r"|update-ref|worktree remove .*(-f|--force)"
)
_DISCARDING_OPTIONS = {"branch": "-D -M -C -f --force", "tag": "-d -f --delete --force"}
_RESETTING_OPTIONS = {"checkout": "-B", "switch": "-C --force-create"}
_REWRITES = r"commit( .*)? --amend|rebase|reset|pull|stash (pop|branch)|branch|notes|am --abort"
_SETS_UP = (
    r"config(?!.* (-f|--file|--get))|remote (add|rename|remove|rm|set-url|set-branches)"
    r"|sparse-checkout (?!list)\w+"
    r"|worktree (add|remove|move|prune|repair|lock|unlock)|lfs install|maintenance|gc|prune|repack"
    r"|submodule( -\S+)* (add|init|deinit|sync|set-url|absorbgitdirs|update .*--init)"
)
_BESIDE_GIT = "apply archive bundle clean clone format-patch fsck help init ls-remote".split()
_COMMITS = ("commit", "merge", "rebase", "cherry-pick", "revert", "am", "pull")
_TRANSFERS = ("push", "fetch", "pull", "ls-remote", "clone")
_SSH = r"(git\+)?ssh://|[\w.@-]+:(?!//)"


class GitCommand:
    """`words` begin with the subcommand, and `top` is the worktree that it runs in."""

    def __init__(self, words: Sequence[str], top: Path, places: Places) -> None:
        self._name, *self._arguments = words or [""]
        self._line = " ".join(words)
        self._places = replace(places, root=top)

    @property
    def effect(self) -> HistoryEffect:
        if self._discards():
            return "discards"
        return "rewrites" if self._matches(_REWRITES) else "adds"

    @property
    def changes_repository(self) -> bool:
        return self._name not in _BESIDE_GIT

    def obstacle(self) -> str:
        """Why it cannot work in the sandbox, or nothing."""
        if self._matches(_SETS_UP):
            return "git's settings and stores are read-only there"
        reftable = common_folder(git_folder(self._places.root)) / "reftable"
        if self.changes_repository and (sys.platform != "linux" or reftable.exists()):
            return "this repository is read-only there"
        if self._signs():
            return "your signing key is hidden there"
        return self._remote_obstacle() if self._name in _TRANSFERS else ""

    def _matches(self, pattern: str) -> bool:
        return bool(re.match(rf"(?s)({pattern})(?![\w-])", self._line))

    def _discards(self) -> bool:
        name, arguments = self._name, self._arguments
        first = next(iter(operands(arguments)), "")
        if name == "reset" and has_option(arguments, "--hard --keep --merge"):
            return first not in ("", "HEAD", "@") and self._leaves("HEAD", first)
        if has_option(arguments, _RESETTING_OPTIONS.get(name, "")):
            return self._leaves(f"refs/heads/{first}", [*operands(arguments)[1:], "HEAD"][0])
        return has_option(arguments, _DISCARDING_OPTIONS.get(name, "")) or self._matches(_DISCARDS)

    def _leaves(self, ref: str, target: str) -> bool:
        """Whether moving a ref would take a commit off it, as an unknown target may."""
        walk = ["rev-list", "-1", "--ignore-missing", "--end-of-options", ref, f"^{target}", "--"]
        return bool(ask_git(self._places.root, walk))

    def _signs(self) -> bool:
        kind = "commit" if self._name in _COMMITS else self._name
        if kind not in ("commit", "tag") or has_option(self._arguments, "--no-gpg-sign --abort"):
            return False
        asked = {"-S", "--gpg-sign"} if kind == "commit" else {"-s", "--sign"}
        always = git_setting(self._places, f"{kind}.gpgsign").lower() in ("true", "yes", "on", "1")
        return always or not asked.isdisjoint(self._arguments)

    def _remote_obstacle(self) -> str:
        url = self._url()
        if re.match(_SSH, url):
            return "ssh and your keys are closed there"
        if self._name != "push":
            return ""
        if url.startswith("http"):
            logs_in = url.startswith("https") and git_setting(self._places, r"credential.*helper")
            return "your git login is hidden there" if logs_in else ""
        path = self._places.root / url.removeprefix("file://")
        return "the other repository is read-only there" if url and os.path.isdir(path) else ""

    def _url(self) -> str:
        named = operands(self._arguments)
        if self._name == "clone":
            return next((each for each in named if re.match(_SSH, each)), "")
        root, remote = self._places.root, named[:1]
        pushing = git_setting(
            self._places, rf"remote\.{re.escape([*remote, 'origin'][0])}\.pushurl"
        )
        url = os.fsdecode(ask_git(root, ["ls-remote", "--get-url", *remote])).strip()
        return pushing if self._name == "push" and pushing else url
