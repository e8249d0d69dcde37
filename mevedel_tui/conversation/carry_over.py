"""What crosses a compaction word for word. A segment names those entries, and copies none.

So each keeps its id, and with it its pin, its drop and its one place in the transcript.
"""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from ..values.entries import Prompt, Reply, ToolResult
from ..values.estimator import Estimator
from .context import Context, Visible, as_typed, is_update, tokens_of

MAX_LATEST_STEPS = 10
MAX_LATEST_TOKENS = 20_000

_Weigher = Callable[[Sequence[Visible]], int]


class CarryOver(Struct, frozen=True):
    summarised: Sequence[Visible]  # the history up to `latest`
    kept: Sequence[Visible]  # the pins and the user's messages among those
    latest: Sequence[Visible]
    freed_tokens: int


def carry_over(context: Context, room: int) -> CarryOver:
    """Fill half of `room`: with pins and unread results, then messages, then the latest steps.

    Pins and unread results stay whatever their size, and messages get a quarter in any case.
    """
    history, pins = context.history, _pins(context)
    weight = partial(_weight, context.estimator)
    unread = len(history) - len(Context(history).unanswered)
    spare = room // 2 - weight([e for e in history[:unread] if e.id in pins])
    spare -= weight(history[unread:])
    prompts = [e for e in history if isinstance(e, Prompt) and e.id not in context.dropped]
    messages = _fitting([e for e in prompts if e.id not in pins], max(spare, room // 4), weight)
    spare = min(spare - weight(messages), room // 4, MAX_LATEST_TOKENS)
    start = _start_of_latest(history, unread, spare, room // 4, weight)
    staying = pins | {entry.id for entry in messages}
    kept = [entry for entry in history[1:start] if entry.id in staying]
    latest = [entry for entry in history[start:] if not is_update(entry)]
    return CarryOver(history[:start], kept, latest, weight(history[1:start]) - weight(kept))


def _pins(context: Context) -> set[int]:
    """The ids of what is pinned, with each pinned reply's results, which its calls need."""
    pins, in_pinned_step = set(context.pinned), False
    for entry in context.entries:
        if isinstance(entry, Reply):
            in_pinned_step = entry.id in pins
        elif in_pinned_step and isinstance(entry, ToolResult):
            pins.add(entry.id)
    return pins


def _fitting(messages: Sequence[Prompt], room: int, weight: _Weigher) -> list[Prompt]:
    """The messages that fit: the first, which tends to state the task, and then the newest."""
    fitting = []
    for message in (*messages[:1], *reversed(messages[1:])):
        if (size := weight([typed := as_typed(message)])) <= room:
            fitting.append(typed)
            room -= size
    return fitting


def _start_of_latest(
    history: Sequence[Visible], unread: int, spare: int, for_calls: int, weight: _Weigher
) -> int:
    """Where the whole steps that fit begin. Unread results may spend `for_calls` on their reply.

    At least half of what the model has read is summarised, or little would be gained.
    """
    start, spare = unread, min(spare, weight(history[1:unread]) // 2)
    replies = [at for at in range(unread) if isinstance(history[at], Reply)]
    for at in reversed(replies[-MAX_LATEST_STEPS:]):
        size = weight(history[at:start])
        if size > (max(spare, for_calls) if start == unread < len(history) else spare):
            break
        start, spare = at, spare - size
    return start


def _weight(estimator: Estimator, entries: Sequence[Visible]) -> int:
    return sum(tokens_of(entry, estimator) for entry in entries if not is_update(entry))
