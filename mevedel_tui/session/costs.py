"""What a session has spent, and on what."""

from collections import defaultdict

from msgspec import Struct

from ..conversation.ledger import bill_of
from ..values.bill import Bill
from ..values.entries import Reply, Spent, is_agent
from ..values.price import Price
from .conversations import Conversations
from .requests import SessionRequest


class Costs(Struct, frozen=True):
    turn: Bill
    session: Bill
    parts: dict[str, Bill]  # of the session, by who asked and which model answered
    price: Price | None  # of the model in use


class ListCosts(SessionRequest[Costs], frozen=True):
    async def carry_out(self, live: Conversations) -> Costs:
        state = live.state
        await state.models.ready()  # its server may know the price
        parts: dict[str, Bill] = defaultdict(Bill)
        for entry in state.log.entries:
            if isinstance(entry, Reply | Spent):
                parts[_part(entry)] += bill_of(entry)
        price = state.model.price if state.model else None
        return Costs(state.ledger.turn(live.open.name), state.ledger.session, dict(parts), price)


def _part(entry: Reply | Spent) -> str:
    if isinstance(entry, Spent) and entry.on == "summary":
        return f"{entry.model}, summaries"
    return f"{entry.model}, agents" if is_agent(entry.conversation) else entry.model
