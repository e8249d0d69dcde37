"""Folding a conversation's old steps before a request. The preview asks the same question."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from itertools import compress, count
from operator import is_not

from msgspec.structs import replace

from ..values.entries import Folded
from ..values.log import is_dropped
from ..values.model import Model
from .compaction import is_due
from .context import Context, Visible, after_fold, tokens_of
from .conversation import Conversation
from .fold_policy import Rates, foldable, worth_folding
from .metering import is_cached

SHORT_SESSION_TOKENS = 16_000  # a request of fewer is folded only to make room
_MANY_ENTRIES = 1_000  # whose fold takes too long to plan on the event loop


async def fold(conversation: Conversation, *, needs_room: bool = False) -> bool:
    """Fold what is due before the next request. False if that is nothing."""
    before = conversation.context
    entry, after = await _planned(conversation, before, needs_room)
    if entry:
        conversation.record_fold(entry, before, after)
    return entry is not None


def stop_cache_clock(conversation: Conversation) -> None:
    """Have the next send judge the cache as of now, so that a pause cannot make a preview wrong."""
    if last := conversation.context.last_reply:
        conversation.previewed = last.id, time.time()


async def pending_fold(
    conversation: Conversation, coming: Sequence[Visible], tokens: int
) -> tuple[Folded | None, Context]:
    """What a send of `coming` would fold, and the context that it would send."""
    context = conversation.context
    entries, outline = (*context.entries, *coming), (*context.outline, *coming)
    context = replace(context, entries=entries, outline=outline, tokens=tokens)
    return await _planned(conversation, context, needs_room=False)


async def _planned(
    conversation: Conversation, before: Context, needs_room: bool
) -> tuple[Folded | None, Context]:
    """The fold to make, if any, and the context after it. A pin that comes meanwhile holds."""
    is_full = is_due(conversation, before.tokens)
    plan = partial(_plan, conversation, before, conversation.tool_tokens, needs_room or is_full)
    entry, after = await asyncio.to_thread(plan) if len(before.outline) > _MANY_ENTRIES else plan()
    if entry and is_full and is_due(conversation, after.tokens):
        return None, before  # a summary must be made anyway, and is better made of the whole
    return entry, after


def _plan(
    conversation: Conversation, before: Context, tool_tokens: int, needs_room: bool
) -> tuple[Folded | None, Context]:
    """Choose the fold and apply it to a copy. It changes nothing, so it may run in a thread."""
    if not (results := _chosen(conversation, before, needs_room)):
        return None, before
    entry = Folded(results, 0, id=conversation.state.log.newest + 1)
    after = after_fold(before, entry, tool_tokens)
    saved = _own_tokens(before, after) - _own_tokens(after, before)
    return replace(entry, saved=max(saved, 0)), after


def _own_tokens(context: Context, other: Context) -> int:
    """The tokens of `context`, after the entries that it and `other` both begin with."""
    differing = map(is_not, context.entries, other.entries)
    start = next(compress(count(), differing), 0)
    return sum(tokens_of(entry, context.estimator) for entry in context.entries[start:])


def _chosen(conversation: Conversation, context: Context, needs_room: bool) -> tuple[int, ...]:
    if not conversation.state.settings.context.fold:
        return ()
    kept = {key for key in context.marks if not is_dropped(key, context.marks)}
    if needs_room:
        return foldable(context.outline, context.folded, kept)
    if context.tokens < SHORT_SESSION_TOKENS:
        return ()
    rates = _rates(conversation.model) if _is_cached(conversation, context) else None
    return worth_folding(context.outline, context.folded, kept, rates)


def _rates(model: Model) -> Rates:
    """The model's prices, or else the usual ratios, since a broken cache also costs time."""
    price = model.price
    return (
        Rates(price.cached, price.cache_write, price.output) if price and price.input else Rates()
    )


def _is_cached(conversation: Conversation, context: Context) -> bool:
    if not (last := context.last_reply):
        return False
    reply, previewed_at = conversation.previewed
    return is_cached(last, conversation.model, previewed_at if reply == last.id else time.time())
