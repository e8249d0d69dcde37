"""The request by which the user's own wording takes the place of the model's plan."""

from ..target.plans import SavePlan
from ..values.entries import Reminder
from ..values.questions import Plan
from .conversations import Conversations
from .requests import SessionRequest

_EDITED = "The user has edited the plan. {} now reads as follows, and only this version holds:"


class EditPlan(SessionRequest[None], frozen=True):
    """Save the user's plan and tell the model. It is logged at once, so a fork has it too."""

    plan: Plan

    async def carry_out(self, live: Conversations) -> None:
        await live.state.target.call(SavePlan(self.plan))
        text = f"{_EDITED.format(self.plan.address)}\n\n{self.plan.text}"
        live.open.inbox.notes.append(Reminder("note", "your edit of the plan", text))
        live.open.flush_notes()
        live.state.changed()
