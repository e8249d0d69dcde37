"""Reading a unified diff, as the log keeps it for a result and as git prints it."""

import re
from collections.abc import Iterator

from .approvals import Hunk

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@")


def parse_unified(diff: str) -> Iterator[tuple[str, Hunk]]:
    """Each hunk with the name of its file."""
    lines = iter(diff.removesuffix("\n").split("\n"))
    name = ""
    for line in lines:
        if line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
            name = re.sub("^[ab]/", "", line[4:])
        elif found := _HUNK.match(line):
            old, old_count, new, new_count = (int(each or 1) for each in found.groups())
            yield name, Hunk(old, new, tuple(_body(lines, old_count, new_count)))


def _body(lines: Iterator[str], old: int, new: int) -> Iterator[str]:
    """The lines of one hunk.

    Counted, because a removed `-- comment` looks like the start of the next file.
    """
    while (old > 0 or new > 0) and (line := next(lines, None)) is not None:
        if not line.startswith("\\"):
            old -= line[:1] != "+"
            new -= line[:1] != "-"
            yield line or " "
