"""Keeps the lines that several mentions of one message share from being sent twice. Pure.

Lines are compared as they are sent, with their numbers, so a line that was cut short is not taken
for the whole of it.
"""

from collections import defaultdict

from msgspec.structs import replace

from ..values.file_views import joined_ranges, spelt_ranges
from .results import MentionContent


class Overlaps:
    def __init__(self) -> None:
        self._staged: dict[str, list[MentionContent]] = defaultdict(list)  # by path

    def trimmed(self, content: MentionContent) -> MentionContent | None:
        """Without the lines that an earlier attachment has, or None if it has no others.

        It keeps those of an attachment that lies within it, which `add` then retires.
        """
        if not (_has_lines(content) and (earlier := self._staged[content.path])):
            return content
        rows = content.body.split("\n")
        own = set(rows)
        held = {row for other in map(_rows, earlier) if not other < own for row in other}
        if not (shared := [_number(row) for row in rows if row in held and _number(row)]):
            return content
        if not (fresh := [row for row in rows if row not in held]):
            return None
        lines = spelt_ranges(joined_ranges((number, number) for number in shared))
        heading = f"{content.heading} Another attachment has lines {lines}."
        first = _number(fresh[0]) or content.first_line
        # With no digest, since it does not show all that its key stands for.
        return replace(content, heading=heading, body="\n".join(fresh), first_line=first, digest="")

    def add(self, content: MentionContent) -> list[MentionContent]:
        """Note what is staged, and give the earlier attachments that it makes redundant."""
        if not _has_lines(content):
            return []
        earlier = self._staged[content.path]
        own = _rows(content) if earlier else set()
        within = [each for each in earlier if _rows(each) <= own]
        self._staged[content.path] = [*(each for each in earlier if each not in within), content]
        return within


def _has_lines(content: MentionContent) -> bool:
    """A reference is sent whole, since its comment is about its lines."""
    is_plain = content.subject.kind != "ref" and not content.uploads
    return bool(content.path and content.first_line and is_plain)


def _rows(content: MentionContent) -> set[str]:
    return set(content.body.split("\n"))


def _number(row: str) -> int:
    number = row.partition("\t")[0]
    return int(number) if number.isdecimal() else 0
