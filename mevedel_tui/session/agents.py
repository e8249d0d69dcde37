"""Requests by which the user looks after the model's agents."""

from msgspec import Struct

from ..conversation.ledger import bill_of
from ..values.bill import Bill
from ..values.entries import ROOT, Entry, Reminder, Reply
from ..values.text import compact_number, counted
from .conversations import Conversations
from .requests import SessionRequest


class AgentSummary(Struct, frozen=True):
    name: str
    role: str
    state: str
    bill: Bill  # of its replies

    @property
    def conversation(self) -> str:
        return f"{ROOT}/{self.name}"

    @property
    def effort(self) -> str:
        """Its steps, and the tokens that they read and wrote."""
        tokens = self.bill.usage.input + self.bill.usage.output
        return f"{counted(self.bill.requests, 'step')} · {compact_number(tokens)} tokens"


class ListAgents(SessionRequest[list[AgentSummary]], frozen=True):
    async def carry_out(self, live: Conversations) -> list[AgentSummary]:
        def bill(name: str) -> Bill:
            branch = live.state.log.branch(f"{ROOT}/{name}")
            return sum((bill_of(each) for each in branch if isinstance(each, Reply)), Bill())

        states = live.agents.states().items()
        return [AgentSummary(name, each.role, each.state, bill(name)) for name, each in states]


class ReadAgent(SessionRequest[tuple[Entry, ...]], frozen=True):
    name: str

    async def carry_out(self, live: Conversations) -> tuple[Entry, ...]:
        return tuple(live.state.log.branch(f"{ROOT}/{self.name}"))


class StopAgent(SessionRequest[None], frozen=True):
    """Interrupt one agent. The turn goes on, and the model is told who stopped it."""

    name: str

    async def carry_out(self, live: Conversations) -> None:
        if self.name in live.agents.active:
            text = f"The user stopped /{ROOT}/{self.name}. Do not start it again unless asked."
            live.state.tell_model(Reminder("note", f"you stopped {self.name}", text))
            await live.agents.interrupt(self.name)
