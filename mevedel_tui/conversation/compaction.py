"""Compaction: a summary opens a new segment, and the earlier ones stay in the log.

Messages that the model has not answered yet cross over and are expanded afresh, because what
they called "unchanged" has just left the context.
"""

import asyncio
from collections.abc import Sequence

from ..providers.client import build_body
from ..providers.errors import ContextOverflowError
from ..values.entries import Prompt, Reminder, Reply, Segment, ToolResult
from ..values.errors import MevedelError
from ..values.messages import Request, UserMessage
from ..workspace.journal import Journal
from . import wording
from .context import Context, Visible
from .conversation import Conversation
from .delivery import deliver_again, unanswered_prompts
from .gather import usable_window

DUE_AT = 0.9  # of the usable window
_EXCERPT = 2_000  # characters of one result or call that the summariser gets
_SMALLEST_PART = 1_000


def is_due(conversation: Conversation, tokens: int) -> bool:
    return tokens > usable_window(conversation.model) * DUE_AT and conversation.context.has_reply


async def compact(conversation: Conversation, focus: str = "") -> None:
    context = conversation.context
    if not context.has_reply:
        raise MevedelError("There is nothing to compact yet.")
    conversation.services.say("Summarising the conversation to make room…")
    carried = unanswered_prompts(context)
    earlier = [
        entry
        for entry in context.entries
        if not carried or entry.id < carried[0].id or getattr(entry, "kind", "") == "update"
    ]
    summary = await summarise(conversation, earlier, focus)
    await deliver_again(conversation, Context(), summary)
    try:
        await journal(conversation, summary)
    except (MevedelError, OSError) as error:
        conversation.services.warn(f"The summary is not in the journal: {error}")


async def journal(conversation: Conversation, digest: str) -> str:
    services = conversation.services
    title = await asyncio.to_thread(services.sessions.title, services.log.id)
    return await asyncio.to_thread(Journal(services.places).add, title, digest, services.log.id)


async def summarise(conversation: Conversation, entries: Sequence[Visible], focus: str = "") -> str:
    """Fold the transcript into a summary a part at a time, so that its size does not matter."""
    rest = await asyncio.to_thread(lambda: "\n\n".join(filter(None, map(_retold, entries))))
    size, summary = usable_window(conversation.model) * 2, ""
    while rest:
        try:
            summary = await _ask(conversation, wording.summary_request(summary, rest[:size], focus))
            rest = rest[size:]
        except ContextOverflowError:
            size = min(size, len(rest)) // 2
            if size < _SMALLEST_PART:
                raise
    return summary


async def _ask(conversation: Conversation, text: str) -> str:
    await conversation.services.ready()
    model = conversation.model
    body = build_body(model, Request(wording.SUMMARISER, (UserMessage((text,)),)))
    reply = await conversation.services.client.stream(model, body, lambda event: None)
    if not reply.message.text.strip():
        raise MevedelError("The model wrote no summary, so nothing was compacted. Try again.")
    return reply.message.text.strip()


def _retold(entry: Visible) -> str:
    match entry:
        case Segment():
            return entry.summary and f"Summary of what came before:\n{entry.summary}"
        case Prompt():
            return f"User: {entry.text}"
        case Reply(message=message):
            calls = (f"Call {call.name}: {_excerpt(call.arguments)}" for call in message.calls)
            return "\n".join([f"Assistant: {message.text}", *calls])
        case ToolResult():
            return f"Result of {entry.tool}: {_excerpt(entry.text)}"
        case Reminder():
            return f"Attached {entry.label}: {_excerpt(entry.text)}"


def _excerpt(text: str) -> str:
    half = _EXCERPT // 2
    return text if len(text) <= _EXCERPT else f"{text[:half]}\n[…]\n{text[-half:]}"
