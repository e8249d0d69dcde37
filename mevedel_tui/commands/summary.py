"""`/summary TEXT` replaces the model's summary. Alone, it puts that command in the composer."""

from ..session.session import Session
from ..session.summary import EditSummary, ReadSummary
from ..values.draft import Draft
from ..values.submission import Submission
from .base import Command, Front, text_of


async def _summary(session: Session, front: Front, argument: Submission) -> None:
    if text := text_of(argument):
        await session.request(EditSummary(text))
        session.say("The model now has your summary.")
        return
    summary = await session.request(ReadSummary())
    session.show("Edit the summary below, and send it.", plain=f"{summary}\n")
    front.give_back(Submission(Draft(f"/summary {summary}")))


COMMANDS = (Command("summary", "[TEXT]", "Edit the summary that the model has", _summary),)
