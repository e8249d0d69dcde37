"""What git does with its arguments, and how we ask it a question."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ..workspace import git
from .programs import Reach, Usage, attached_values, has_option, operands

_SUMMARIES = frozenset(
    """status ls-files ls-tree rev-parse rev-list describe shortlog merge-base show-ref name-rev
    check-ignore for-each-ref count-objects log version""".split()
)
_CONTENTS = frozenset("diff show grep blame cat-file".split())
_EXPORTS = frozenset("archive format-patch range-diff fast-export bundle annotate".split())
_LOGS = frozenset("log whatchanged reflog diff-tree diff-index diff-files".split())
# These also change things, so only their listing forms count.
_LISTINGS = {
    "branch": r"( (-[arv]+|--(all|remotes|list|show-current|verbose|no-color|sort=\S+)"
    r"|--(no-)?(contains|merged)( [^-\s]\S*)?))*",
    "tag": r"( (-l|--list|-n\d*|--sort=\S+))*",
    "remote": r"( -v| get-url \w\S*)?",
    "stash": r" list",
    "worktree": r" list",
    "reflog": r"( -n)?( -?\d+)?",
}
_UNSAFE = (
    "-O --output --ext-diff --open-files-in-pager --no-index --contents --untracked --help"
    " --no-exclude-standard --filters --show-signature --exclude-from"
)
_PATCHES = "-p -u -U -c -L -G -W --patch --patch-with-stat --patch-with-raw --unified --cc --dd"
_PATCHES += " --word-diff --color-words --binary --remerge-diff --diff-merges --verbose -v"
_BRIEF = ("--stat", "--numstat", "--shortstat", "--name-only", "--name-status")
_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def split_options(arguments: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Git's own options, and then its subcommand with the arguments of that."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in _VALUED else 1
    return arguments[:at], arguments[at:]


def git_usage(arguments: Sequence[str]) -> Usage:
    options, subcommand = split_options(arguments)
    name, *rest = subcommand or [""]
    if name in ("commit", "tag"):  # a message is prose
        rest = [word for at, word in enumerate(rest) if not re.match(r"-\w*m$", rest[at - 1])]
    moved = len(options) > 1 and options[0] == "-C"
    folder, options = (options[1], options[2:]) if moved else ("", options)
    paths = operands([*options, *rest])
    blobs = [word.rpartition(":")[2] for word in paths if ":" in word and name in _CONTENTS]
    plain = all(option in ("--no-pager", "-P", "--no-optional-locks") for option in options)
    mentions = paths + attached_values([*options, *rest])
    safe = plain and _reads_only(name, rest)
    return Usage(safe, blobs, (), mentions, _reach(name, rest), folder)


def before_paths(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def _reads_only(name: str, arguments: Sequence[str]) -> bool:
    if name in _LISTINGS:
        return bool(re.fullmatch(_LISTINGS[name], "".join(f" {word}" for word in arguments)))
    return name in _SUMMARIES | _CONTENTS and not has_option(arguments, _UNSAFE)


def _reach(name: str, arguments: Sequence[str]) -> Reach:
    patches = has_option(arguments, _PATCHES)
    if name in ("diff", "show") and not patches and any(word in _BRIEF for word in arguments):
        return ""
    if name == "diff" and (revisions := operands(before_paths(arguments))) in ([], ["HEAD"]):
        return "staged" if revisions or has_option(arguments, "--cached --staged") else "changes"
    if name == "status" and has_option(arguments, "-v --verbose"):
        return "staged"
    logs = name in _LOGS or (name == "stash" and list(arguments[:1]) in (["show"], ["list"]))
    return "history" if name in _CONTENTS | _EXPORTS or (logs and patches) else ""


def tracked(root: Path, paths: Collection[str]) -> list[str]:
    """The files that git tracks at or below these paths, relative to the root."""
    inside = [path for path in paths if Path(path).is_relative_to(root)]
    listing = (
        run_git(root, ["--literal-pathspecs", "ls-files", "-z", "--", *inside]) if inside else ""
    )
    return listing.split("\0")[:-1]


def run_git(
    root: Path, arguments: Sequence[str], stdin: str = "", env: dict[str, str] | None = None
) -> str:
    """Its output, which is empty where there is no git or no repository. No hook is run."""
    index = {"GIT_INDEX_FILE": env["GIT_INDEX_FILE"]} if env else {}
    plain = [word for word in arguments if word != "--literal-pathspecs"]
    try:
        return os.fsdecode(git.run_git(root, plain, stdin=os.fsencode(stdin), env=index))
    except git.GitError:
        return ""
