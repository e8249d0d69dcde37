"""A conversation as Markdown, without reminders, reasoning or bookkeeping.

Later entries only add lines, so a line number stays good while the conversation grows.
"""

import re
from collections.abc import Iterable, Iterator

from ..values.entries import Entry, Prompt, Reply, Segment, ToolResult

_FENCE = re.compile(r"`{3,}")


def project(entries: Iterable[Entry]) -> str:
    blocks = [block.rstrip() for entry in entries for block in _blocks(entry)]
    return "\n\n".join(blocks) + "\n" if blocks else ""


def segments(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Split at each compaction. There is always at least one, which may be empty."""
    found: list[list[Entry]] = [[]]
    for entry in entries:
        if isinstance(entry, Segment) and any(
            isinstance(each, Prompt | Reply) for each in found[-1]
        ):
            found.append([])
        found[-1].append(entry)
    return found


def _blocks(entry: Entry) -> Iterator[str]:
    match entry:
        case Segment() if entry.summary:
            yield f"## Summary of the earlier conversation\n\n{entry.summary}"
        case Prompt():
            yield f"## User\n\n{entry.draft.unfolded().text or entry.text}"
        case Reply(message=message) if message.text or message.calls:
            yield f"## Assistant\n\n{message.text}"
            for call in message.calls:
                yield f"### Call of {call.name}\n\n{_fenced(call.arguments)}"
        case ToolResult():
            outcome = "Failure" if entry.failed else "Result"
            yield f"### {outcome} of {entry.tool}\n\n{_fenced(entry.text)}"


def _fenced(text: str) -> str:
    longest = max(map(len, _FENCE.findall(text)), default=2) if "```" in text else 2
    fence = "`" * (longest + 1)
    return f"{fence}\n{text.rstrip()}\n{fence}"
