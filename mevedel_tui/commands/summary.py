"""/summary: alone it hands the summary to the composer, as the command that would save it."""

from ..session.session import Session
from ..session.summary import EditSummary, ReadSummary
from ..values.draft import Draft
from ..values.submission import Submission
from .base import Command, Front, text_of


async def _summary(session: Session, front: Front, argument: Submission) -> None:
    if text := text_of(argument):
        await session.request(EditSummary(text))
    else:
        front.give_back(Submission(Draft(f"/summary {await session.request(ReadSummary())}")))


COMMANDS = (Command("summary", "[TEXT]", "Edit the summary that the model has", _summary),)
