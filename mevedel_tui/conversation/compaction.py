"""Compaction: a summary opens a new segment, and the earlier ones stay in the log.

`carry_over` says what crosses word for word. Messages that the model has not answered yet are
expanded afresh, because what they called "unchanged" has just left the context.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from ..providers.bodies import build_body
from ..providers.errors import ContextOverflowError, MediaRefusedError
from ..providers.wire import Json
from ..target.log import AddToJournal, WithoutWithdrawn
from ..values.draft import Draft
from ..values.entries import Entry, Notice, Prompt, Reminder, Reply, Segment, ToolResult
from ..values.errors import MevedelError, described
from ..values.messages import Request, UserMessage
from ..values.model import Model
from ..values.text import counted, reminder_block
from . import wording
from .carry_over import CarryOver, carry_over
from .context import Context, Visible, is_update, tokens_of
from .conversation import Conversation
from .delivery import deliver, deliver_again
from .gather import gather, request_for, usable_window
from .metering import charge_for_summary
from .step_budget import COMPACT_AT, room_for_a_step

_SUMMARISING = "Summarising the conversation to make room…"
_EXCERPT = 2_000  # characters of one result or call that the summariser gets
_REPLY_EXCERPT = 12_000  # so that one that ran away does not take dozens of requests
_LEAST_ROOM = 4_000  # tokens; a refusal of fewer is not the fault of what would be kept
_SMALLEST_PART = 250  # tokens


class NoSummaryError(MevedelError):
    pass


def is_due(conversation: Conversation, tokens: int) -> bool:
    """Whether a request of this size calls for a summary, and one would free enough room."""
    usable = usable_window(conversation.model)
    if tokens <= usable * COMPACT_AT or not can_compact(conversation):
        return False
    return _planned(conversation).freed_tokens > usable * (1 - COMPACT_AT)


def can_compact(conversation: Conversation) -> bool:
    return not all(map(is_update, conversation.context.history[1:]))


async def compact(conversation: Conversation, focus: str = "") -> None:
    if not can_compact(conversation):
        raise MevedelError("There is nothing to compact yet.")
    conversation.state.say(_SUMMARISING)
    plan = _planned(conversation)
    await _begin_segment(conversation, plan, await summarise(conversation, plan.summarised, focus))


async def make_room(conversation: Conversation, refused: bool) -> None:
    """Compact, even if the model will not summarise, since no request could go otherwise.

    If the server has `refused` the request, its window is smaller than was thought.
    """
    conversation.state.say(_SUMMARISING)
    plan = _planned(conversation, refused)
    try:
        summary = await (_summary_in_parts if refused else summarise)(conversation, plan.summarised)
    except NoSummaryError:
        conversation.state.warn("The model wrote no summary, so an excerpt stands in for it.")
        summary = _excerpt(await _transcript(conversation, plan.summarised))
    await _begin_segment(conversation, plan, summary)


def _planned(conversation: Conversation, refused: bool = False) -> CarryOver:
    room, context = room_for_a_step(conversation), conversation.context
    return carry_over(context, min(room, max(context.tokens, _LEAST_ROOM)) if refused else room)


async def _begin_segment(conversation: Conversation, plan: CarryOver, summary: str) -> None:
    segment, *_ = (await gather(conversation, Context(), None, summary=summary)).entries
    kept, latest = (tuple(entry.id for entry in part) for part in (plan.kept, plan.latest))
    opening: list[Entry] = [replace(segment, kept=kept, latest=latest)]
    gone = conversation.context.dropped.union(kept)
    if lost := sum(isinstance(e, Prompt) and e.id not in gone for e in plan.summarised):
        text = f"Only the summary stands for {counted(lost, 'message')} of yours, for lack of room."
        opening.append(Notice(text))
    await deliver_again(conversation, opening)
    await deliver(conversation, None)  # notes, and the agents' results that it has yet to see
    try:
        await journal(conversation, summary)
    except (MevedelError, OSError) as error:
        conversation.state.warn(f"The summary is not in the journal: {described(error)}")


async def journal(conversation: Conversation, digest: str) -> str:
    state = conversation.state
    return await state.target.call(AddToJournal(state.gate.strict.mask(digest)))


async def summarise(conversation: Conversation, entries: Sequence[Visible], focus: str = "") -> str:
    """Summarise the start of the context. It goes as it is if it can, since that is cached."""
    state, context = conversation.state, conversation.context
    await state.ready()
    focus = (await state.gate.refresh()).mask(focus)
    if await _can_go_whole(conversation, entries):
        ask = Prompt(Draft(), reminder_block(wording.summary_instruction(focus)))
        with suppress(ContextOverflowError, MediaRefusedError, NoSummaryError):
            built = await request_for(conversation, context.holding([*entries, ask]))
            return await _ask(conversation, built.model, built.body, context.tokens)
    return await _summary_in_parts(conversation, entries, focus)


async def _can_go_whole(conversation: Conversation, entries: Sequence[Visible]) -> bool:
    """Whether they fit, end with every call answered, and hold nothing that is withdrawn."""
    context, last = conversation.context, entries[-1]
    tokens = context.tokens - sum(
        tokens_of(e, context.estimator) for e in context.entries[len(entries) :]
    )
    if tokens > usable_window(conversation.model) or (
        isinstance(last, Reply) and last.message.calls
    ):
        return False
    held = [entry for entry in entries if entry.id not in context.dropped]
    return held == await conversation.state.target.call(WithoutWithdrawn(tuple(held)))


async def _summary_in_parts(
    conversation: Conversation, entries: Sequence[Visible], focus: str = ""
) -> str:
    """Summarise a shortened transcript a part at a time, so that its size does not matter."""
    rest = await _transcript(conversation, entries)
    estimator, size, summary = conversation.estimator, usable_window(conversation.model) // 2, ""
    while rest:
        part = estimator.start_of(rest, size)
        try:
            text = wording.summary_request(summary, part, focus)
            request = Request(wording.SUMMARISER, (UserMessage((text,)),))
            model = conversation.model
            body = build_body(model, request)
            summary = await _ask(conversation, model, body, estimator.count(text))
            rest = rest[len(part) :]
        except ContextOverflowError:
            size = estimator.count(part) // 2
            if size < _SMALLEST_PART:
                raise
    return summary


async def _ask(conversation: Conversation, model: Model, body: Json, tokens: int) -> str:
    reply = await conversation.state.models.client.stream(model, body, lambda event: None)
    charge_for_summary(conversation, model, reply, tokens)
    if reply.message.calls or not reply.message.text.strip():
        raise NoSummaryError("The model wrote no summary, so nothing has changed. Try again.")
    # A summary that rambles is cut to a quarter of the window.
    summary = reply.message.text.strip()
    most = len(conversation.estimator.start_of(summary, usable_window(model) // 4))
    return _excerpt(summary, most)


async def _transcript(conversation: Conversation, entries: Sequence[Visible]) -> str:
    """The entries as text, less what is withdrawn, which nothing could take out of a summary."""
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
            return "\n".join([f"Assistant: {_excerpt(message.text, _REPLY_EXCERPT)}", *calls])
        case ToolResult():
            return f"Result of {entry.tool}: {_excerpt(entry.text)}"
        case Reminder():
            return f"Attached {entry.label}: {_excerpt(entry.text)}"
    return ""


def _excerpt(text: str, size: int = _EXCERPT) -> str:
    half = size // 2
    return text if len(text) <= size else f"{text[:half]}\n[…]\n{text[-half:]}"
