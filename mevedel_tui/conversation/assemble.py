"""Entries to a request. Pure, and valid whatever the entries are: each call has one result.

A longer list of entries gives a request that extends the shorter one's, so prompt caches hit.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from ..values.entries import Prompt, Reminder, Reply, Segment, ToolResult
from ..values.messages import Media, Message, Request, ToolCall, ToolMessage, ToolSpec, UserMessage
from ..values.text import inert, reminder_block
from . import wording
from .context import Visible, label_of
from .folded_steps import is_folded


def assemble(
    entries: Sequence[Visible],
    tools: tuple[ToolSpec, ...],
    blobs: Mapping[str, bytes],
    cache_key: str = "",
    earlier: tuple[Sequence[Visible], Request] | None = None,
) -> Request:
    """The request for these entries. It reuses the messages of an `earlier` one where it can."""
    system = entries[0].system if entries and isinstance(entries[0], Segment) else ""
    done = earlier[1].messages if earlier and _continues(entries, earlier[0]) else ()
    rest = entries[len(earlier[0]) :] if earlier and done else _in_order(entries)
    return Request(system, done + tuple(_messages(rest)), tools, blobs, cache_key)


def _continues(entries: Sequence[Visible], old: Sequence[Visible]) -> bool:
    """Whether they are the old ones and then a reply, so that no old message can change."""
    new = entries[len(old) :]
    replied = bool(new) and isinstance(new[0], Reply) and not any(map(is_folded, new))
    return replied and entries[: len(old)] == old


def _messages(entries: Sequence[Visible]) -> list[Message]:
    messages: list[Message] = []
    for reply, after in _exchanges(_with_folds_joined(entries)):
        calls = reply.message.calls if reply else ()
        if reply:
            messages += [reply.message, *_results(calls, after)]
        asked = {call.id for call in calls}
        for entry in after:
            if isinstance(entry, ToolResult) and entry.call_id in asked:
                asked.remove(entry.call_id)
            else:
                _add(messages, entry)
    return messages


def _in_order(entries: Sequence[Visible]) -> Sequence[Visible]:
    """Put the summary after the kept messages, or the model would take those for new work."""
    if not (entries and isinstance(segment := entries[0], Segment)):
        return entries
    end = 1 + sum(entry.id in segment.kept for entry in entries[1 : 1 + len(segment.kept)])
    return [*entries[1:end], segment, *entries[end:]]


def _exchanges(entries: Iterable[Visible]) -> Iterator[tuple[Reply | None, list[Visible]]]:
    """Each reply, with all that follows it up to the next."""
    reply: Reply | None = None
    after: list[Visible] = []
    for entry in entries:
        if isinstance(entry, Reply):
            yield reply, after
            reply, after = entry, []
        else:
            after.append(entry)
    yield reply, after


def _with_folds_joined(entries: Sequence[Visible]) -> Iterator[Visible]:
    """The entries, with one reminder for each run of folded steps. The first explains them."""
    heading: tuple[str, ...] = (wording.FOLDED_STEPS,)
    for folded, run in groupby(entries, is_folded):
        if folded:
            lines = (each.text for each in run if isinstance(each, Reminder))
            yield Reminder("folded", "", "\n".join([*heading, *lines]))
            heading = ()
        else:
            yield from run


def _results(calls: Sequence[ToolCall], after: Sequence[Visible]) -> Iterator[ToolMessage]:
    """A result for each call. Of those that lack one, only the first may have begun to run."""
    results = {entry.call_id: entry for entry in after[::-1] if isinstance(entry, ToolResult)}
    missing = wording.CALL_LOST
    for call in calls:
        if result := results.get(call.id):
            yield ToolMessage(call.id, (inert(result.text), *result.media), result.failed)
        else:
            yield ToolMessage(call.id, (missing,), failed=True)
            missing = wording.CALL_NOT_RUN


def _add(messages: list[Message], entry: Visible) -> None:
    match entry:
        case Segment(summary=summary) if summary:
            messages.append(UserMessage((reminder_block(wording.summary_note(summary)),)))
        case Prompt():
            messages.append(UserMessage((entry.text,)))
        case ToolResult():  # it crossed a compaction without its call
            text = f"Result of {label_of(entry)}:\n{entry.text}"
            _add(messages, Reminder("note", "", text, entry.media))
        case Reminder():
            parts: tuple[str | Media, ...] = (reminder_block(entry.text), *entry.media)
            last = messages[-1] if messages else None
            if isinstance(last, UserMessage | ToolMessage):
                messages[-1] = replace(last, parts=(*last.parts, *parts))
            else:
                messages.append(UserMessage(parts))
