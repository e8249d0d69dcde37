"""Compaction: a summary opens a new segment, and the earlier ones stay in the log.

Messages that the model has not answered yet cross over and are expanded afresh, because what
they called "unchanged" has just left the context.
"""

import asyncio
from collections.abc import Sequence

from ..providers.client import build_body
from ..providers.errors import ContextOverflowError
from ..target.log import AddToJournal, WithoutWithdrawn
from ..values.entries import Entry, Prompt, Reminder, Reply, Segment, ToolResult
from ..values.errors import MevedelError, described
from ..values.messages import Request, UserMessage
from . import prompts as wording
from .context import Context, Visible, is_update, tokens_of
from .conversation import Conversation
from .delivery import deliver, deliver_again
from .gather import usable_window
from .metering import charge_for_summary

DUE_AT = 0.9  # of the usable window
_EXCERPT = 2_000  # characters of one result or call that the summariser gets
_SMALLEST_PART = 1_000


class NoSummaryError(MevedelError):
    pass


def is_due(conversation: Conversation, tokens: int) -> bool:
    """Not for a short history: a summary of it would lose detail and free no room."""
    usable = usable_window(conversation.model)
    return tokens > usable * DUE_AT and _compactable_tokens(conversation) > usable * (1 - DUE_AT)


def can_compact(conversation: Conversation) -> bool:
    return _compactable_tokens(conversation) > 0


def room_for_a_step(conversation: Conversation) -> int:
    """The tokens that can follow a compaction before the next one is due."""
    return int(usable_window(conversation.model) * DUE_AT) - conversation.fixed_tokens


async def compact(conversation: Conversation, focus: str = "") -> None:
    if not can_compact(conversation):
        raise MevedelError("There is nothing to compact yet.")
    conversation.state.say("Summarising the conversation to make room…")
    summary = await summarise(conversation, conversation.context.history, focus)
    await _begin_segment(conversation, summary)


async def make_room(conversation: Conversation) -> None:
    """Compact, even if the model will not summarise, since no request could go otherwise."""
    try:
        await compact(conversation)
    except NoSummaryError:
        conversation.state.warn("The model wrote no summary, so an excerpt stands in for it.")
        transcript = await _transcript(conversation, conversation.context.history)
        await _begin_segment(conversation, _excerpt(transcript))


async def _begin_segment(conversation: Conversation, summary: str) -> None:
    await deliver_again(conversation, Context(), summary)
    await deliver(conversation, None)  # the agents' results that the model has yet to see
    try:
        await journal(conversation, summary)
    except (MevedelError, OSError) as error:
        conversation.state.warn(f"The summary is not in the journal: {described(error)}")


async def journal(conversation: Conversation, digest: str) -> str:
    state = conversation.state
    return await state.target.call(AddToJournal(state.gate.strict.mask(digest)))


async def summarise(conversation: Conversation, entries: Sequence[Visible], focus: str = "") -> str:
    """Fold the transcript into a summary a part at a time, so that its size does not matter."""
    await conversation.state.ready()
    rest = await _transcript(conversation, entries)
    focus = conversation.state.gate.masker.mask(focus)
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


def _compactable_tokens(conversation: Conversation) -> int:
    after_segment = conversation.context.history[1:]
    return sum(tokens_of(entry) for entry in after_segment if not is_update(entry))


async def _ask(conversation: Conversation, text: str) -> str:
    model = conversation.model
    body = build_body(model, Request(wording.SUMMARISER, (UserMessage((text,)),)))
    reply = await conversation.state.models.client.stream(model, body, lambda event: None)
    charge_for_summary(conversation, model, reply, conversation.estimator.count(text))
    if not reply.message.text.strip():
        raise NoSummaryError("The model wrote no summary, so nothing has changed. Try again.")
    # Nothing can drop a summary, so one that rambles is cut to a quarter of the window.
    return _excerpt(reply.message.text.strip(), usable_window(model))


async def _transcript(conversation: Conversation, entries: Sequence[Visible]) -> str:
    """Without what is withdrawn, since nothing could take that out of a summary."""
    state = conversation.state
    masker = await state.gate.refresh()
    kept = await state.target.call(WithoutWithdrawn(tuple(entries)))
    return await asyncio.to_thread(masker.mask, "\n\n".join(filter(None, map(_retold, kept))))


def _retold(entry: Entry) -> str:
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
    return ""


def _excerpt(text: str, size: int = _EXCERPT) -> str:
    half = size // 2
    return text if len(text) <= size else f"{text[:half]}\n[…]\n{text[-half:]}"
