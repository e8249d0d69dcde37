"""The turn loop: deliver, request, run the calls, and again until the model has no more to do."""

import asyncio
from contextlib import suppress

from ..target.lifecycle import UserIsFree
from ..values.entries import Notice, Reminder, Reply
from ..values.errors import MevedelError, described
from ..values.events import Ending, Retrying
from ..values.log import SaveError
from .brakes import Brakes
from .calls import run_calls
from .conversation import Conversation
from .delivery import RefusedError, deliver, retry
from .model_request import next_reply

MAX_STOP_BLOCKS = 3
MAX_COMPACTIONS_IN_A_ROW = 3
_EMPTY = "The model's reply is empty"


async def run_turn(conversation: Conversation, again: bool = False) -> Ending:
    """Take one turn, and say how it ended, even if it was cancelled."""
    try:
        if await _open(conversation, again):
            conversation.state.look_ahead(conversation.boundary == "open")
            await _steps(conversation)
            await conversation.catch_up_with_files()
            return "done"
    except asyncio.CancelledError:
        if not _ends_in_an_interrupted_reply(conversation):
            _notice(conversation, Notice("Interrupted."))
        return "interrupted"
    except (MevedelError, OSError) as error:
        _notice(conversation, Notice(described(error), "error"))
    finally:
        conversation.flush_changes()
        conversation.state.target.post(UserIsFree())
        with suppress(SaveError):
            conversation.flush_notes()
    return "failed"


async def _open(conversation: Conversation, again: bool) -> bool:
    """Deliver the turn's first message. False if the user has taken it back."""
    try:
        await conversation.state.ready()
        await conversation.catch_up_with_files()  # what came before this turn is no part of it
    except MevedelError:
        if conversation.state.link == "up":  # else the delivery fails too, and returns the message
            raise
    await conversation.derived()
    if again:
        await retry(conversation)
        return True
    first = conversation.inbox.next(turn_over=True)
    return first is not None and await deliver(conversation, first)


async def _steps(conversation: Conversation) -> None:
    await _steer(conversation)
    stop_blocks = compactions = 0
    brakes = Brakes(conversation)
    while True:
        segment = conversation.context.entries[0].id
        reply = await _reply_with_content(conversation)
        compactions = 0 if conversation.context.entries[0].id == segment else compactions + 1
        await run_calls(conversation, reply.message.calls)
        if await _steer(conversation):
            brakes.release()  # the user may have mended the cause
            brakes.before_another_step()
            continue
        if reply.message.calls:
            brakes.check_repeats(reply.message.calls)
        else:
            if stop_blocks == MAX_STOP_BLOCKS or not await _stop_is_blocked(
                conversation, reply, stop_blocks > 0
            ):
                return
            stop_blocks += 1
        if compactions >= MAX_COMPACTIONS_IN_A_ROW:
            raise MevedelError(
                "The window fills again at every step, so the turn stops here. Use a model with "
                "a larger one, or set MEVEDEL_CONTEXT to this model's real window."
            )
        brakes.before_another_step()
        await deliver(conversation, None)


async def _reply_with_content(conversation: Conversation) -> Reply:
    """The next reply. An empty one is asked for once more, unless it hit the output limit."""
    reply = await next_reply(conversation)
    if reply.message.is_empty and reply.stop != "length":
        conversation.state.emit(Retrying(_EMPTY, 0, conversation=conversation.name))
        reply = await next_reply(conversation)
    if reply.message.is_empty:
        raise MevedelError(f"{_EMPTY}. /retry asks again.")
    return reply


async def _steer(conversation: Conversation) -> bool:
    """Deliver what the user has typed meanwhile. False if there was nothing."""
    steered = False
    while steering := conversation.inbox.next(turn_over=False):
        try:
            steered |= await deliver(conversation, steering, steers=True)
        except RefusedError as error:
            conversation.state.say(str(error), "error")
    return steered


def _ends_in_an_interrupted_reply(conversation: Conversation) -> bool:
    """Whether the last entry already shows that the turn was interrupted."""
    return any(isinstance(e, Reply) and e.stop == "interrupted" for e in conversation.branch[-1:])


async def _stop_is_blocked(conversation: Conversation, reply: Reply, again: bool) -> bool:
    if conversation.brief.literal:
        return False
    verdict = await conversation.state.run_hooks(
        "stop", reply=reply.message.text, stop_hook_active=again
    )
    conversation.inbox.notes += verdict.context
    if verdict.block:
        text = f"The user's stop hook says that you are not done: {verdict.block}"
        conversation.inbox.notes.append(Reminder("hook", "stop hook", text))
    return bool(verdict.block)


def _notice(conversation: Conversation, notice: Notice) -> None:
    """Log a notice. Before the first entry it is only shown, so that no session is saved."""
    if not conversation.branch:
        conversation.state.say(notice.text, notice.level)
        return
    with suppress(SaveError):
        conversation.record(notice)
