"""How a command's output will say which file a line is from."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from ..host.places import Places
from .git_arguments import split_options
from .programs import SEARCHERS, has_option, operands
from .shell_syntax import parsed
from .wrappers import candidates

_PATCHES = "-p -u -U -c -L -W --patch --patch-with-stat --patch-with-raw --unified --cc --dd"
_PATCHES += " --word-diff --color-words --binary --remerge-diff --diff-merges"
_CONTEXT = "-A -B -C -W -p --after-context --before-context --context --function-context"
_CONTEXT += " --show-function --passthru -1 -2 -3 -4 -5 -6 -7 -8 -9"
_UNLABELLED = ("cat-file", "archive", "fast-export", "range-diff")
_CONTENTS = ("diff", "show", "grep", "blame", "annotate", "format-patch", *_UNLABELLED)
_KEEP_LABELS = ("git", "cd", "echo", "head", "cat")  # `tail` or `grep` can cut a heading off
# Read-only programs after which neither a heading nor a withheld file's line can be recognised.
_REWRITERS = frozenset("rev tr od xxd hexdump cut fold fmt paste join column jq".split())


class OutputLabels(Struct, frozen=True):
    """What there is to go by, besides the headings of diffs, which any output may hold."""

    folders: Sequence[str] = ()  # where a relative name may start, besides the root
    searches: bool = False  # lines may begin `PATH:`
    revisions: Sequence[str] = ()  # or `REVISION:PATH:`
    context: bool = False  # or `PATH-` and `PATH=`, around a match
    word_diff: bool = False  # a hunk's lines have no mark
    stripped: bool = False  # git's copies may come with no label at all
    rewritten: bool = False  # or in a form that cannot be recognised


def labels_of(line: str, places: Places) -> OutputLabels:
    script = parsed(line, str(places.command_folder()), str(places.home))
    runs = [[word.text for word in run] for part in script.parts for run in candidates(part.words)]
    programs = {os.path.basename(run[0]) for run in runs}
    gits = [split_options(run[1:]) for run in runs if os.path.basename(run[0]) == "git"]
    showing = [command for _, command in gits if command and _shows_contents(command)]
    searching = [command for command in showing if command[0] == "grep"]
    searches = searching + [run for run in runs if os.path.basename(run[0]) in SEARCHERS]
    folders = {folder for part in script.parts for folder in part.folders}
    moves = [options[1] for options, _ in gits if len(options) > 1 and options[0] == "-C"]
    reshaped = script.opaque or not programs.issubset(_KEEP_LABELS)
    return OutputLabels(
        [*folders, *(os.path.join(folder, move) for folder in folders for move in moves)],
        searches=bool(searches),
        context=any(has_option(command, _CONTEXT) for command in searches),
        revisions=[word for command in searching for word in operands(command[1:])],
        word_diff=any(has_option(command, "--word-diff --color-words") for command in showing),
        stripped=any(reshaped or _omits_labels(command) for command in showing),
        rewritten=bool(showing) and not programs.isdisjoint(_REWRITERS),
    )


def _shows_contents(command: Sequence[str]) -> bool:
    verbose = command[0] == "status" and has_option(command, "-v --verbose")
    return verbose or command[0] in _CONTENTS or has_option(command, _PATCHES)


def _omits_labels(command: Sequence[str]) -> bool:
    """Whether git prints a file with no name, as when it is asked for by its hash."""
    if command[0] == "grep":
        return has_option(command, "-h --heading") or any("$" in word for word in command)
    unnamed = r"--(line-prefix|output-ind).*|[^-]*[$`].*"
    unnamed += "|[0-9a-f]{4,}" if command[0] == "show" else ""
    return command[0] in _UNLABELLED or any(re.fullmatch(unnamed, word) for word in command)
