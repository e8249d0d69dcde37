"""Getting one reply. A request that does not fit is made smaller, a bounded number of times.

What can never fit leaves the conversation, so that it does not fail every later request too.
"""

import asyncio
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from ..providers.errors import (
    ContextOverflowError,
    MediaRefusedError,
    ProviderError,
    ResponsesOnlyError,
    TransientError,
)
from ..values.entries import Carrier, Dropped, Notice, Reply, Spent, ToolResult
from ..values.errors import MevedelError
from ..values.events import CallDelta, ReasoningDelta, Retrying, Said, TextDelta
from ..values.log import SaveError
from ..values.messages import AssistantMessage
from ..values.model import Model
from ..values.text import well_formed
from .calls import forgo
from .compaction import can_compact, is_due, make_room
from .context import tokens_of
from .conversation import Conversation
from .delivery import commit_grants, take_back
from .folding import fold
from .gather import request_for
from .media import carriers, surplus
from .metering import cost_of, require_budget
from .server_tools import refused_tool
from .system_parts import TOOL

_TRUNCATION_FLOOR = 4_000  # tokens; below this an estimate is too rough to accuse a server
_SMALL_RESULT = 250  # tokens
_UNFITTING = (
    "The server has no room for the largest new results, so they are dropped. "
    "Set MEVEDEL_CONTEXT to this model's real window."
)
_TOO_MUCH_MEDIA = "One request cannot hold so many images and PDFs, so the oldest are dropped."
_SOME_TOOL = "It may be about an MCP tool: `/drop tool mcp__SERVER` takes a server's tools out."
_TRUNCATED = (
    "The server counted far fewer tokens than were sent, so it may be cutting the "
    "conversation short. Raise its context length, and set MEVEDEL_CONTEXT to match."
)


async def next_reply(conversation: Conversation) -> Reply:
    await conversation.state.ready()  # the model may have been changed during the turn
    require_budget(conversation)
    await _confirm_window(conversation)
    assumed = conversation.model
    try:
        return await _within_window(conversation)
    except ContextOverflowError:
        take_back(conversation)
        raise
    finally:  # only now, since a compaction draws the transcript anew
        _tell_of_smaller_window(conversation, assumed)


def _tell_of_smaller_window(conversation: Conversation, assumed: Model) -> None:
    model = conversation.brief.model or conversation.state.models.current
    if model and model.name == assumed.name and model.window < assumed.window:
        size = f"a window of {model.window:,} tokens, not {assumed.window:,}"
        conversation.state.warn(
            f"The server says that {model.name} has {size}, so that counts now."
        )


async def _confirm_window(conversation: Conversation) -> None:
    models, brief = conversation.state.models, conversation.brief
    if brief.model:
        conversation.brief = replace(brief, model=await models.confirmed(brief.model))
    else:
        await models.confirm_window()


async def _within_window(conversation: Conversation) -> Reply:
    await fold(conversation)
    while not (due := is_due(conversation, conversation.context.tokens)):
        try:
            return await _with_accepted_media(conversation)
        except ContextOverflowError:
            if await fold(conversation, needs_room=True):
                continue
            if not can_compact(conversation):
                raise
            break
    await make_room(conversation, refused=not due)
    return await _without_unfitting_results(conversation)


async def _without_unfitting_results(conversation: Conversation) -> Reply:
    """Ask after a compaction, and drop the largest unread results while they still overflow."""
    while True:
        try:
            return await _with_accepted_media(conversation)
        except ContextOverflowError:
            unread = sorted(conversation.context.unanswered, key=tokens_of, reverse=True)
            if not (unread and isinstance(unread[0], ToolResult)):
                raise
            least = max(tokens_of(unread[0]) // 2, _SMALL_RESULT)
            if not (
                large := [e for e in unread if isinstance(e, Carrier) and tokens_of(e) > least]
            ):
                raise
            _drop(conversation, large, _UNFITTING)


async def _with_accepted_media(conversation: Conversation) -> Reply:
    """Ask, and drop the media that is refused: the unanswered first, and then all the rest."""
    if going := await surplus(conversation.state.target, conversation.context.outline):
        _drop(conversation, going, _TOO_MUCH_MEDIA)
    while True:
        try:
            return await _with_accepted_tools(conversation)
        except MediaRefusedError as error:
            context = conversation.context
            if not (suspects := carriers(context.unanswered) or carriers(context.entries)):
                raise
            _drop(conversation, suspects, f"{error} The turn goes on without it.")


async def _with_accepted_tools(conversation: Conversation) -> Reply:
    """Ask, and drop an MCP tool whose definition is refused, which would fail every request."""
    while True:
        sent, of_servers = list(conversation.toolbox.defined), conversation.state.mcp_tools.by_name
        try:
            return await _request(conversation)
        except (ContextOverflowError, TransientError):
            raise
        except ProviderError as error:
            name = refused_tool(str(error), sent)
            if name == "" and not of_servers.keys().isdisjoint(sent):
                raise ProviderError(f"{error} {_SOME_TOOL}") from error
            if name not in of_servers:
                raise
            why = f"The model's server refuses the definition of {name}, so that tool is dropped. "
            why += f"`/restore {name}` brings it back. {error}"
            conversation.record(Dropped(parts=(f"{TOOL}{name}",)), Notice(why, "warning"))


def _drop(conversation: Conversation, entries: Sequence[Carrier], why: str) -> None:
    conversation.record(Dropped(tuple(entry.id for entry in entries)), Notice(why, "warning"))


async def _request(conversation: Conversation) -> Reply:
    state, context = conversation.state, conversation.context
    state.save()  # after a full disk, nothing is sent until all of it is saved
    built = conversation.last_request = await request_for(conversation, context)
    model = built.model
    stream = _Stream(conversation, model, context.tokens)
    try:
        reply = await state.models.client.stream(model, built.body, stream.hear)
    except asyncio.CancelledError:
        stream.keep("interrupted")
        raise
    except ResponsesOnlyError:
        if not state.models.switch_to_responses(model):
            raise
        return await _request(conversation)
    except MevedelError as error:
        if isinstance(error, ContextOverflowError) and error.window:
            state.models.narrow(model, error.window)
        stream.keep("broken")
        raise
    usage, before = reply.usage, conversation.estimator
    estimator = usage and before.corrected(built.weight, usage.input, exact=built.is_text)
    cost = cost_of(conversation, model, reply, context.tokens)
    reply = replace(reply, cost=cost, estimator=estimator)
    commit_grants(conversation)
    try:
        conversation.record(reply)
    except SaveError:
        forgo(conversation, reply.message.calls)
        raise
    if reply.usage and not estimator and context.tokens > _TRUNCATION_FLOOR:
        state.warn_once(_TRUNCATED)
    return reply


class _Stream:
    """Passes a reply's deltas on, and keeps what the user has seen if the reply is cut short."""

    def __init__(self, conversation: Conversation, model: Model, sent: int) -> None:
        self._conversation = conversation
        self._model = model
        self._sent = sent  # tokens, by estimate
        self._text: list[str] = []
        self._began = False

    def hear(self, event: TextDelta | ReasoningDelta | CallDelta | Retrying | Said) -> None:
        if isinstance(event, Said):
            return self._conversation.state.say(event.text, event.level)
        self._began |= not isinstance(event, Retrying)
        if isinstance(event, TextDelta):
            self._text.append(event.text)
        elif isinstance(event, CallDelta):
            self._conversation.state.expect_call()
        self._conversation.state.emit(replace(event, conversation=self._conversation.name))

    def keep(self, stop: Literal["interrupted", "broken"]) -> None:
        """Log the text so far. With none, log the cost, since a reply that has begun is billed."""
        conversation, name = self._conversation, self._model.name
        reply = Reply(AssistantMessage(well_formed("".join(self._text))), name, stop=stop)
        cost = cost_of(conversation, self._model, reply, self._sent)
        if reply.message.text:
            commit_grants(conversation)
            conversation.record(replace(reply, cost=cost))
        elif self._began and cost:
            conversation.record(Spent("unfinished", name, cost=cost))
