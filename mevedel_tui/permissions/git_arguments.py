"""What git does with its arguments."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from .programs import ProgramUse, attached_values, has_option, operands

# What a command plainly does to commits. One that `rewrites` leaves the old ones in a reflog.
HistoryEffect = Literal["adds", "rewrites", "discards"]

_READERS = frozenset(
    """status ls-files ls-tree rev-parse rev-list describe shortlog merge-base show-ref name-rev
    check-ignore check-attr for-each-ref count-objects version cherry show-branch log whatchanged
    diff diff-tree diff-index diff-files range-diff show grep blame annotate cat-file""".split()
)
_VALUE = r" [^-\s]\S*"
_FILTERS = rf"--(sort|format)=\S+( %\S+)*|--((no-)?(contains|merged)|points-at)(=\S+|{_VALUE})?"
_BRANCHES = rf"( (-[arv]+|--(all|remotes|show-current|verbose|no-color)|{_FILTERS}))*"
_TAGS = rf"( (-n\d*|{_FILTERS}))*"
_SCOPES = r"( --(global|local|system|show-origin|show-scope|name-only|bool|int))*"
# These also change things, so only their listing forms count.
_LISTINGS = {
    "branch": rf"{_BRANCHES}( (-l|--list){_BRANCHES}({_VALUE})*{_BRANCHES})?",
    "tag": rf"{_TAGS}( (-l|--list){_TAGS}({_VALUE})*{_TAGS})?",
    "config": rf"{_SCOPES}( (-l|--list|list)| (--get\S*|get){_VALUE}| \w\S*\.\S+){_SCOPES}",
    "remote": r"( -v| --verbose| get-url \w\S*)?",
    "stash": r" (list|show)( .*)?",
    "worktree": r" list( --porcelain)?",
    "submodule": r" status( --recursive)?",
    "symbolic-ref": r"( -q| --quiet| --short)* [^-\s]\S*",
    "reflog": r"( show( .*)?|( -n)?( -?\d+)?)",
}
_UNSAFE = (
    "-O --output --ext-diff --open-files-in-pager --no-index --contents --untracked --help"
    " --no-exclude-standard --filters --show-signature --exclude-from"
)
_PROSE = r"-[A-Za-z]*m|-[SGe]|--(grep|author|committer|format|pretty|message)"  # takes no path
_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def split_options(arguments: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Git's own options, and then its subcommand with the arguments of that."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in _VALUED else 1
    return arguments[:at], arguments[at:]


def git_usage(arguments: Sequence[str]) -> ProgramUse:
    options, subcommand = split_options(arguments)
    name, *rest = subcommand or [""]
    moved = len(options) > 1 and options[0] == "-C"
    folder, options = (options[1], options[2:]) if moved else ("", options)
    words = [*options, *_without_prose(name, rest)]
    paths = operands(words)
    plain = all(option in ("--no-pager", "-P", "--no-optional-locks") for option in options)
    safe = list(arguments) == ["--version"] or (plain and _reads_only(name, rest))
    copies = [word.rpartition(":")[2] for word in paths if ":" in word and name in _READERS]
    copies += paths[-1:] if name in ("blame", "annotate") else []
    return ProgramUse(safe, mentions=paths + attached_values(words), folder=folder, copies=copies)


def _without_prose(name: str, arguments: Sequence[str]) -> list[str]:
    """Without messages and search patterns, which are no paths however they look."""
    if name not in ("commit", "tag", "log", "shortlog", "rev-list", "grep"):
        return list(arguments)
    kept = [
        word
        for before, word in pairwise(["", *arguments])
        if not re.fullmatch(_PROSE, before) and not re.match(rf"({_PROSE})=|-[SGe].", word)
    ]
    if name == "grep" and not has_option(arguments, "-e -f") and (patterns := operands(kept)):
        kept.remove(patterns[0])
    return kept


def _reads_only(name: str, arguments: Sequence[str]) -> bool:
    spelt = "".join(f" {word}" for word in arguments)
    listing = name in _LISTINGS and re.fullmatch(_LISTINGS[name], spelt)
    return bool(listing or name in _READERS) and not has_option(arguments, _UNSAFE)
