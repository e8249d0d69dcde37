"""Tool calls as an editor shows them: a kind, a title, the places that they touch, and diffs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from acp import schema

from ..host.places import Places
from ..resolver.addresses import is_address
from ..tools.habits import tool_named
from ..values.approvals import FileDiff, Hunk
from ..values.entries import ROOT, ToolResult, split_by_reader
from ..values.messages import ToolCall
from ..values.text import fenced, one_line, printable
from ..values.unified_diff import parse_unified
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
    diffs = list(_logged_diffs(result.diff))
    is_applied_edit = diffs and kind_of(result.tool) == "edit" and not result.failed
    remarks = result.summary.partition("; ")[2]  # what a diff does not show, such as a syntax error
    said = [*filter(None, [remarks])] if is_applied_edit else [_output(result)]
    return schema.ToolCallProgress(
        tool_call_id=key,
        title=title_of(result.tool, result.title, result.conversation),
        status="failed" if result.failed else "completed",
        content=[*map(verbatim, said), *shown_diffs(diffs, places)],
        locations=locations_of(diffs, places) or None,
    )


def verbatim(text: str) -> schema.ContentToolCallContent:
    """Outside text as a code block, so that the editor does not read it as Markdown."""
    return schema.ContentToolCallContent(content=text_block(fenced(printable(text))))


def shown_diffs(diffs: Sequence[FileDiff], places: Places) -> list[schema.FileEditToolCallContent]:
    """A diff for each hunk, so that a small change to a large file stays small."""
    return [
        schema.FileEditToolCallContent(
            path=_absolute(diff.destination or diff.path, places),
            old_text=None if diff.action == "add" else _text(hunk.old),
            new_text=_text(hunk.new),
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


def _first_change(hunk: Hunk) -> int:
    context = next((n for n, line in enumerate(hunk.lines) if not line.startswith(" ")), 0)
    return max(hunk.new_start + context, 1)


def _logged_diffs(unified: str) -> Iterator[FileDiff]:
    """A result's diff, which the log keeps only as text, with each hunk on its own."""
    for name, hunk in parse_unified(unified):
        yield FileDiff("update" if hunk.old else "add", name, (hunk,))


def _text(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _output(result: ToolResult) -> str:
    """The user's part of a result. Words for the model show only where they explain a failure."""
    output, to_model = split_by_reader(result.text, result.for_user)
    if not output.strip():
        output = f"To the model: {to_model}" if result.failed else result.summary
    return f"{result.summary}\n{output}".lstrip("\n") if result.failed else output
