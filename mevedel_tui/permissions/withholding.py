"""Takes withheld files out of what a command prints, leaving a mark where each one was.

A sandbox cannot hide git's own copies of a file, and nothing can tell beforehand which ones a
command will show. So the output is read instead. A line belongs to a withheld file if a diff's
heading or a search's `PATH:` says so or, where those labels may be gone, if the file once held it.
"""

import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache, partial
from itertools import islice

from ..host.git import ask_git, tracked_files
from .files import FilePolicy
from .output_labels import OutputLabels
from .protected import enclosing

MAX_COMMITS = 1_000  # in which the lines of withheld files are looked up
MAX_COPIES = 2_000
SHORTEST_KNOWN_LINE = 8  # a shorter one, such as `}`, could be from any file

_HEADING = re.compile(r"^([ |*/\\_]*?)(diff|---|\+\+\+|\*\*\*) (\S.*)", re.MULTILINE)
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_EXTENDED_HEADING = re.compile(
    r"(index|mode|(old|new|new file|deleted file) mode|(dis)?similarity index|Binary files"
    r"|(rename|copy) (from|to)|---|\+\+\+) "
)
# Hunks that state no length: combined, context, plain and binary ones, and any that lost its `@@`.
_UNCOUNTED = re.compile(r"[-+ <>!\\@]|\*{3}|[\d,]+[acd][\d,]+$|$")
_BINARY = re.compile(r"(literal|delta) \d+$|[A-Za-z](\S{5})+$|$")
_COMMIT = re.compile(r"[ |*/\\_]*(commit |From )?[0-9a-f]{7,64}\b")
_PREFIXED = re.compile(r"[abciow12]/")
_MARGIN = " \t+-|*<>:0123456789"  # what diffs, graphs and line numbers put before a line


class Withholder:
    """Reads one command's output in order, in pieces of any number of lines. Blocking."""

    def __init__(
        self, files: FilePolicy, labels: OutputLabels, approved: Collection[str] = ()
    ) -> None:
        """`approved` are the paths that the command was allowed to read."""
        self.left_out: dict[str, None] = {}  # the files' names, in order
        self._root, self._labels = files.places.root, labels
        self._withheld = lru_cache(4096)(partial(_is_withheld, files, approved))
        self._known_lines = cache(lambda: _lines_in_history(files))
        self._former_names: set[str] = set()
        self._diff: _WithheldDiff | None = None
        self._owner = ""  # the withheld file that the last line was from
        self._mid_line = False

    @property
    def watchful(self) -> bool:
        """Whether the next line could be left out, so that its beginning must not be shown."""
        return bool(self._diff or self._owner or self._labels.searches or self._labels.stripped)

    def kept(self, text: str) -> str:
        if self.watchful or _HEADING.search(text):
            return "".join(map(self._kept_line, re.findall(r".*\n|.+", text)))
        self._mid_line = not text.endswith("\n") if text else self._mid_line
        return text

    def _kept_line(self, line: str) -> str:
        before = self._owner
        if not self._mid_line:
            self._owner = self._owner_of(line.removesuffix("\n"))
        self._mid_line = not line.endswith("\n")
        if not self._owner:
            return line
        self.left_out[self._owner] = None
        return "" if self._owner == before else f"[left out: {self._owner}]\n"

    def _owner_of(self, line: str) -> str:
        if diff := self._diff:
            if diff.takes(line):
                self._follow_rename(line[diff.margin :])
                return diff.name
            self._diff = None
        if (heading := _HEADING.match(line)) and (name := self._in_heading(heading)):
            self._diff = _WithheldDiff(name, len(heading[1]), self._labels.word_diff)
            return name
        found = self._in_search(line) if self._labels.searches else ""
        return found or (self._in_history(line) if self._labels.stripped else "")

    def _follow_rename(self, line: str) -> None:
        """Note a withheld file's former name, under which a log goes on to show it."""
        if line.startswith("rename from "):
            self._former_names.add(_unquoted(line.removeprefix("rename from ")))

    def _in_heading(self, heading: re.Match[str]) -> str:
        names = (
            _diffed(heading[3]) if heading[2] == "diff" else _readings(heading[3].split("\t")[0])
        )
        return next((name for name in names if name in self._former_names or self._paths(name)), "")

    def _in_search(self, line: str) -> str:
        """The withheld file in a `PATH:` label. Without a revision, the file must exist."""
        revision, _, rest = line.partition(":")
        historical = revision in self._labels.revisions or re.fullmatch(r"[0-9a-f]{7,64}", revision)
        label = "".join((rest if historical else line).partition(":")[:2])[:1000]
        for end in re.finditer(r"[-=:␀]" if self._labels.context else r"[:␀]", label):
            name = _unquoted(label[: end.start()])
            if any(historical or self._exists(path) for path in self._paths(name)):
                return name
        return ""

    def _in_history(self, line: str) -> str:
        known = self._known_lines()
        # What follows `PATH:`, `REVISION:PATH:` or the parenthesis of a blame.
        starts = [0, *(mark.end() for mark in re.finditer(r":|\d\) ", line[:300]))] if known else []
        names = (known.get(_bare(line[start:]), "") for start in starts)
        return next((name for name in names if self._paths(name)), "")

    def _paths(self, name: str) -> list[str]:
        """The withheld paths that a name may stand for."""
        folders = {str(self._root), *self._labels.folders} if name else ()
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
        return list(filter(self._withheld, paths))

    def _exists(self, path: str) -> bool:
        return os.path.isfile(path) or os.path.relpath(path, self._root) in tracked_files(
            self._root
        )


class _WithheldDiff:
    """One file's part of a diff, from its heading on."""

    def __init__(self, name: str, margin: int, word_diff: bool) -> None:
        self.name = name
        self.margin = margin  # the width of a graph or an indent before each line
        self._word_diff = word_diff
        self._shape = _UNCOUNTED
        self._begun = False
        self._remaining = math.inf  # of the hunk's old and new lines together

    def takes(self, whole: str) -> bool:
        line, heading = whole[self.margin :], _HEADING.match(whole)
        if hunk := _HUNK.match(line):
            self._begun, self._remaining = True, int(hunk[1] or 1) + int(hunk[2] or 1)
            return True
        if not self._begun and _EXTENDED_HEADING.match(line):
            return True
        if self._word_diff:
            return not (whole.startswith("diff --", self.margin) or _COMMIT.match(whole))
        if self._remaining < math.inf:
            return self._counts(line)
        if line == "GIT binary patch":
            self._shape = _BINARY
            return True
        self._begun = True
        next_file = heading and len(heading[1]) <= self.margin and not line.endswith(("--", "**"))
        return not next_file and bool(self._shape.match(line))

    def _counts(self, line: str) -> bool:
        if line.startswith("\\"):  # no newline at the end of the file
            return True
        if self._remaining <= 0 or line[:1] not in " +-":
            return False
        self._remaining -= 1 if line.startswith(("+", "-")) else 2
        return True


def _is_withheld(files: FilePolicy, approved: Collection[str], path: str) -> bool:
    """Whether to leave it out. Approving a folder opens what only its ask rule kept back."""
    if path in approved or not files.withheld(path):
        return False
    folder = enclosing(path, approved)
    opened = folder and files.ruled_out(folder)
    return not opened or files.secret(path) or bool(files.deny.read.matching(path))


def _diffed(rest: str) -> Iterator[str]:
    """The names after `diff`. Git does not quote a space, so any may be the one between them."""
    pair = re.sub(r"^(-\S+ )*", "", rest[:8192])
    old, new = pair[: len(pair) // 2], pair[len(pair) // 2 + 1 :]
    if rest.startswith(("--cc ", "--combined ")):
        yield _unquoted(pair)
    elif old == new:
        yield _unquoted(old)
    elif old.partition("/")[2] == new.partition("/")[2] != "":
        yield from (*_readings(old), *_readings(new))
    else:
        for space in re.finditer(" ", pair):
            yield from (*_readings(pair[: space.start()]), *_readings(pair[space.end() :]))


def _readings(spelt: str) -> list[str]:
    """The paths that a name may mean: its first folder may be a prefix, such as `a/`."""
    name = _unquoted(spelt)
    inner = name.partition("/")[2]
    return [inner] if _PREFIXED.match(name) else [name, inner]


def _unquoted(name: str) -> str:
    if not (len(name) > 1 and name[0] == name[-1] == '"'):
        return name
    escaped = re.sub(r'\\(?![0-3][0-7]{2}|[abfnrtv"])\\?', r"\\\\", name[1:-1])
    return os.fsdecode(escaped.encode().decode("unicode_escape").encode("latin-1"))


def _bare(line: str) -> str:
    return line.lstrip(_MARGIN).rstrip()


def copies_in_history(files: FilePolicy) -> Mapping[str, str]:
    """The hash of each of git's recent copies of withheld files, with the name of its file."""
    commits = ["--all", "--reflog", "--indexed-objects", f"--max-count={MAX_COMMITS}"]
    listing = ["rev-list", "--objects", "--filter=blob:limit=1m", *commits]
    return _withheld_copies(files, ask_git(files.places.root, listing))


def _lines_in_history(files: FilePolicy) -> Mapping[str, str]:
    """Each line of those copies, with the name of its file."""
    root, copies = files.places.root, copies_in_history(files)
    asked = "".join(f"{blob}\n" for blob in copies).encode()
    batch = asked and ask_git(root, ["cat-file", "--batch=%(objectname) %(objecttype)"], asked)
    lines: dict[str, str] = {}
    name = ""
    for line in batch.decode(errors="replace").split("\n"):
        blob, _, kind = line.partition(" ")
        if blob in copies:
            name = copies[blob] if kind == "blob" else ""
        elif name:  # `grep -o` and `cut` print a value without the rest of its line
            pieces = map(_bare, (line, *re.split(r"""[\s="',]+""", line)))
            lines |= {piece: name for piece in pieces if len(piece) >= SHORTEST_KNOWN_LINE}
    return lines


@lru_cache(maxsize=1)
def _withheld_copies(files: FilePolicy, listing: bytes) -> dict[str, str]:
    """The withheld ones among lines of `HASH NAME`."""
    objects = (line.partition(" ") for line in os.fsdecode(listing).split("\n"))
    withheld = cache(lambda name: files.withheld(f"{files.places.root}/{name}"))
    copies = ((blob, name) for blob, _, name in objects if name and withheld(name))
    return dict(islice(copies, MAX_COPIES))
