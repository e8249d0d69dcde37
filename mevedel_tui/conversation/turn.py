"""The turn loop: deliver, request, run the calls, and again until the model has no more to do."""

import asyncio
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from ..providers.client import build_body
from ..providers.errors import ContextOverflowError, MediaRefusedError
from ..values.entries import Dropped, Notice, Reminder, Reply, ToolResult
from ..values.errors import MevedelError
from ..values.events import (
    CallDelta,
    ReasoningDelta,
    Retrying,
    TextDelta,
    TurnEnded,
    TurnStarted,
)
from ..values.messages import AssistantMessage
from ..values.text import well_formed
from ..workspace.log import SaveError
from .calls import run_calls
from .compaction import compact, is_due
from .context import looks_truncated
from .conversation import Conversation
from .delivery import commit_grants, deliver, retry
from .gather import request_for

Ending = Literal["done", "failed", "interrupted"]
MAX_STOP_BLOCKS = 3
_TRUNCATION_FLOOR = 4_000  # tokens; below this an estimate is too rough to accuse a server


async def run_turn(conversation: Conversation, again: bool = False) -> Ending:
    """Cancelling it interrupts the turn, and it still returns."""
    emit, name = conversation.services.emit, conversation.name
    emit(TurnStarted(conversation=name))
    ending: Ending = "failed"
    try:
        ending = await _steps(conversation, again)
    except asyncio.CancelledError:
        ending = "interrupted"
        _notice(conversation, Notice("Interrupted."))
    except MevedelError as error:
        _notice(conversation, Notice(str(error), "error"))
    finally:
        with suppress(SaveError):
            conversation.flush_notes()
        emit(TurnEnded(ending, conversation=name))
    return ending


async def _steps(conversation: Conversation, again: bool) -> Ending:
    await conversation.services.ready()
    first = None if again else conversation.inbox.next(turn_over=True)
    if again:
        await retry(conversation)
    elif not first or not await deliver(conversation, first):
        return "failed"
    await _steer(conversation)
    stop_blocks = 0
    while True:
        reply = await _reply(conversation)
        await run_calls(conversation, reply.message.calls)
        if await _steer(conversation):
            continue
        if not reply.message.calls:
            if stop_blocks == MAX_STOP_BLOCKS or not await _stop_is_blocked(conversation, reply):
                return "done"
            stop_blocks += 1
        await deliver(conversation, None)


async def _steer(conversation: Conversation) -> bool:
    """Deliver what the user has typed meanwhile. False if there was nothing."""
    steered = False
    while steering := conversation.inbox.next(turn_over=False):
        steered |= await deliver(conversation, steering)
    return steered


async def _reply(conversation: Conversation) -> Reply:
    """One answer, after making room or dropping media if the server insists."""
    if is_due(conversation, conversation.context.tokens):
        await compact(conversation)
    while True:
        try:
            return await _request(conversation)
        except ContextOverflowError:
            if not conversation.context.has_reply:
                raise
            await compact(conversation)
        except MediaRefusedError as error:
            if not _drop_media(conversation, error):
                raise


async def _request(conversation: Conversation) -> Reply:
    services, context, model = conversation.services, conversation.context, conversation.model
    services.log.save()  # after a full disk, nothing is sent until all of it is saved
    request = await request_for(conversation, context.entries)
    body = await asyncio.to_thread(build_body, model, request)
    stream = _Stream(conversation)
    try:
        reply = await services.client.stream(model, body, stream.hear)
    except asyncio.CancelledError:
        stream.keep("interrupted")
        raise
    except MevedelError:
        stream.keep("broken")
        raise
    commit_grants(conversation)
    conversation.record(reply)
    if reply.stop == "length":
        conversation.record(Notice("The reply stopped at the model's output limit.", "warning"))
    usage = reply.usage
    if usage and context.tokens > _TRUNCATION_FLOOR and looks_truncated(usage, context.tokens):
        services.warn_once(
            "The server counted far fewer tokens than were sent, so it may be cutting the "
            "conversation short. Raise its context length, and set MEVEDEL_CONTEXT to match."
        )
    return reply


class _Stream:
    """Passes a reply's deltas on, and keeps what the user has seen if the reply is cut short."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._text: list[str] = []

    def hear(self, event: TextDelta | ReasoningDelta | CallDelta | Retrying) -> None:
        if isinstance(event, TextDelta):
            self._text.append(event.text)
        self._conversation.services.emit(replace(event, conversation=self._conversation.name))

    def keep(self, stop: Literal["interrupted", "broken"]) -> None:
        if text := "".join(self._text):
            commit_grants(self._conversation)
            model = self._conversation.model.name
            self._conversation.record(Reply(AssistantMessage(well_formed(text)), model, stop=stop))


async def _stop_is_blocked(conversation: Conversation, reply: Reply) -> bool:
    if conversation.brief.literal:
        return False
    verdict = await conversation.services.hooks.run("stop", reply=reply.message.text)
    conversation.inbox.notes += verdict.context
    if verdict.block:
        text = f"The user's stop hook says that you are not done: {verdict.block}"
        conversation.inbox.notes.append(Reminder("hook", "stop hook", text))
    return bool(verdict.block)


def _drop_media(conversation: Conversation, error: MediaRefusedError) -> bool:
    """One refused image must not fail every later request. Suspect the newest first."""
    context = conversation.context
    for entries in (context.unanswered, context.entries):
        carriers = (entry for entry in entries if isinstance(entry, Reminder | ToolResult))
        if refused := tuple(entry.id for entry in carriers if entry.media):
            notice = Notice(f"{error} The turn goes on without it.", "warning")
            conversation.record(Dropped(refused), notice)
            return True
    return False


def _notice(conversation: Conversation, notice: Notice) -> None:
    """A turn that ends before its first entry leaves no session behind."""
    if not conversation.branch:
        conversation.services.say(notice.text, notice.level)
        return
    with suppress(SaveError):
        conversation.record(notice)
