"""Turns that have yet to happen: a retry, and the queue."""

from ..session.requests import Retry, Withdraw
from ..session.session import Session
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front


async def _retry(session: Session, front: Front, argument: Submission) -> None:
    await session.request(Retry())


async def _queue(session: Session, front: Front, argument: Submission) -> None:
    if not (waiting := session.status.waiting):
        raise MevedelError("No message is waiting.")
    options = tuple(
        Option(str(at), each.message.draft.text[:200], each.state)
        for at, each in enumerate(waiting)
    )
    if (key := await front.choose(Question("Waiting messages", options))) is None:
        return
    actions = (Option("edit", "Edit it"), Option("remove", "Remove it"))
    chosen = waiting[int(key)].message
    if action := await front.choose(Question("This message", actions, chosen.draft.text)):
        await session.request(Withdraw(chosen))
        if action == "edit":
            front.give_back(chosen)


COMMANDS = (
    Command("retry", "", "Ask again after a failure or an interrupt", _retry),
    Command("queue", "", "Edit or remove a waiting message", _queue, needs_terminal=True),
)
