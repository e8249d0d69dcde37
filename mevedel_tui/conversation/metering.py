"""What a request costs, before it is sent and after."""

import time

from ..values.bill import money
from ..values.entries import Reply, Spent
from ..values.errors import MevedelError
from ..values.messages import Usage
from ..values.model import Model
from .context import tokens_of
from .conversation import Conversation

_CLAUDE_CACHE_SECONDS = 5 * 60
_CACHE_SECONDS = 60 * 60  # other servers name no time, and often keep a cache this long


def require_budget(conversation: Conversation) -> None:
    """Raise if the turn has reached `--max-cost`. What the next reply will cost is unknown."""
    state = conversation.state
    if (limit := state.max_cost) is None:
        return
    if not conversation.model.price:
        name = conversation.model.name
        state.warn_once(
            f"The price of {name} is unknown, so --max-cost cannot count its requests. "
            f'Set `price` under [models."{name}"] in config.toml.'
        )
    if (spent := state.ledger.turn(conversation.name).dollars) >= limit:
        raise MevedelError(
            f"The turn stops here: it has cost {money(spent)}, and --max-cost is {money(limit)}. "
            "/retry goes on."
        )


def is_cached(reply: Reply, model: Model, now: float) -> bool:
    """Whether the model's server may still hold the request that `reply` answered."""
    lifetime = _CLAUDE_CACHE_SECONDS if "claude" in model.name else _CACHE_SECONDS
    return reply.model == model.name and now - reply.time < lifetime


def expected_cost(
    conversation: Conversation, model: Model, sent: int, written: int = 0, rewritten: int = 0
) -> float | None:
    """The cost of a request that continues a conversation. None if the price is unknown.

    `rewritten` is how many tokens at its end follow a change, and so miss the cache.
    """
    if not model.price:
        return None
    last, cached = conversation.context.last_reply, 0
    usage = last.usage if last and is_cached(last, model, time.time()) else None
    if usage and usage.fresh < usage.input:
        cached = min(usage.input, max(sent - rewritten, 0))
    return model.price.cost(Usage(sent, written, cached, cache_write=sent - cached))


def cost_of(conversation: Conversation, model: Model, reply: Reply, sent: int) -> float | None:
    """What a reply has cost. `sent` estimates the request, in case its server gave no count."""
    if model.price and reply.usage:
        return model.price.cost(reply.usage)
    return expected_cost(conversation, model, sent, tokens_of(reply, conversation.estimator))


def charge_for_summary(conversation: Conversation, model: Model, reply: Reply, sent: int) -> None:
    """Log a summary's cost as an entry of its own, since its reply joins no conversation."""
    cost = cost_of(conversation, model, reply, sent)
    conversation.record(Spent("summary", model.name, reply.usage, cost))
