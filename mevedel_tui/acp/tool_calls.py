"""Tool calls as an editor shows them: a kind, a title, the places that they touch, and diffs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from acp import schema

from ..host.places import Places
from ..resolver.addresses import is_address
from ..tools.habits import tool_named
from ..values.approvals import FileDiff, Hunk
from ..values.entries import ROOT, ToolResult
from ..values.messages import ToolCall
from ..values.text import fenced, one_line, printable
from .channel import text_block

_KINDS: dict[str, schema.ToolKind] = {
    "Read": "read",
    "Glob": "search",
    "Grep": "search",
    "Edit": "edit",
    "Write": "edit",
    "ApplyPatch": "edit",
    "Bash": "execute",
    "Job": "execute",
    "WebFetch": "fetch",
    "Tasks": "think",
}
_FILE_HEAD = re.compile(r"^--- (?:a/(.*)|/dev/null)\n\+\+\+ (?:b/(.*)|/dev/null)\n", re.MULTILINE)
_HUNK_HEAD = re.compile(r"^@@ -(\d+),\d+ \+(\d+),\d+ @@\n", re.MULTILINE)


def kind_of(tool: str) -> schema.ToolKind:
    return _KINDS.get(tool, "other")


def title_of(tool: str, title: str, conversation: str) -> str:
    agent = "" if conversation == ROOT else f"{conversation.removeprefix(f'{ROOT}/')}: "
    return one_line(f"{agent}{tool} {title}".strip())


def announced(key: str, call: ToolCall, conversation: str, places: Places) -> schema.ToolCallStart:
    tool, arguments = tool_named(call.name), dict[str, Any]()
    with suppress(msgspec.DecodeError, RecursionError):  # the call's result will say so
        arguments = msgspec.json.decode(call.arguments, type=dict[str, Any])
    path, offset = arguments.get("file_path") or arguments.get("path"), arguments.get("offset")
    line = offset if tool == "Read" and type(offset) is int and 0 < offset < 2**31 else None
    named = tool in _KINDS and isinstance(path, str)  # a server's `path` may be anywhere
    return schema.ToolCallStart(
        tool_call_id=key,
        title=title_of(tool, "", conversation),
        kind=kind_of(tool),
        status="pending",
        locations=_located(str(path), line, places) if named else [],
        raw_input=arguments,
    )


def finished(key: str, result: ToolResult, places: Places) -> schema.ToolCallProgress:
    diffs = list(_parsed(result.diff))
    diff_says_all = diffs and kind_of(result.tool) == "edit" and not result.failed
    return schema.ToolCallProgress(
        tool_call_id=key,
        title=title_of(result.tool, result.title, result.conversation),
        status="failed" if result.failed else "completed",
        content=[*([] if diff_says_all else [verbatim(result.text)]), *shown_diffs(diffs, places)],
        locations=locations_of(diffs, places) or None,
    )


def verbatim(text: str) -> schema.ContentToolCallContent:
    """Outside text, which the editor must not read as Markdown."""
    return schema.ContentToolCallContent(content=text_block(fenced(printable(text))))


def shown_diffs(diffs: Sequence[FileDiff], places: Places) -> list[schema.FileEditToolCallContent]:
    """One for each hunk, so that a small change to a large file stays small."""
    return [
        schema.FileEditToolCallContent(
            path=_absolute(diff.destination or diff.path, places),
            old_text=None if diff.action == "add" else _side(hunk, "+"),
            new_text=_side(hunk, "-"),
        )
        for diff in diffs
        for hunk in diff.hunks
    ]


def locations_of(diffs: Sequence[FileDiff], places: Places) -> list[schema.ToolCallLocation]:
    return [
        location
        for diff in diffs
        for hunk in diff.hunks
        for location in _located(diff.destination or diff.path, _first_change(hunk), places)
    ]


def _located(path: str, line: int | None, places: Places) -> list[schema.ToolCallLocation]:
    if is_address(path):
        return []
    return [schema.ToolCallLocation(path=_absolute(path, places), line=line)]


def _absolute(path: str, places: Places) -> str:
    return path if is_address(path) else str(places.unprobed(path))


def _side(hunk: Hunk, without: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.lines if not line.startswith(without))


def _first_change(hunk: Hunk) -> int:
    context = next((n for n, line in enumerate(hunk.lines) if not line.startswith(" ")), 0)
    return max(hunk.new_start + context, 1)


def _parsed(unified: str) -> Iterator[FileDiff]:
    """The log keeps a result's diff only as text."""
    for old, new, body in _sections(_FILE_HEAD, unified):
        hunks = tuple(
            Hunk(int(was), int(now), tuple(lines.split("\n")[:-1]))
            for was, now, lines in _sections(_HUNK_HEAD, body)
        )
        yield FileDiff("update" if old else "add", new or old, hunks or (Hunk(1, 1, ()),))


def _sections(head: re.Pattern[str], text: str) -> Iterator[tuple[str, str, str]]:
    """The two groups of each head, and the text up to the next one."""
    parts = head.split(text)
    return zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
