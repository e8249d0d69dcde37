"""`/agents` and `/jobs`: what runs beside the conversation."""

from ..session.session import Session
from ..target.shell import ListJobs
from ..values.errors import MevedelError
from ..values.submission import Submission
from .base import Command, Front, view


async def _jobs(session: Session, front: Front, argument: Submission) -> None:
    if not await session.target.call(ListJobs()):
        raise MevedelError("No background job has been started.")
    await front.perform("jobs")


COMMANDS = (
    view("agents", "Follow this session's agents, read their transcripts, or stop one"),
    Command("jobs", "", "Follow the output of background commands, or stop one", _jobs),
)
