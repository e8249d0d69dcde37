"""Looking after what mentions and tools reach: skills, agents and jobs."""

from ..mentions.grammar import skill_mention
from ..session.session import Session
from ..target.definitions import ListSkills
from ..target.inspection import ListJobs
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front, view


async def _skills(session: Session, front: Front, argument: Submission) -> None:
    skills, problems = await session.target.call(ListSkills())
    for problem in problems:
        session.say(problem, "warning")
    usable = {skill.name: skill for skill in skills if skill.user_invocable}
    options = tuple(Option(name, f"${name}", skill.description) for name, skill in usable.items())
    if name := await front.choose(Question("Skills", options)):
        front.insert(skill_mention(usable[name]))


async def _jobs(session: Session, front: Front, argument: Submission) -> None:
    if not await session.target.call(ListJobs()):
        raise MevedelError("No background job has been started.")
    await front.perform("jobs")


COMMANDS = (
    Command("skills", "", "List the skills, and insert one", _skills),
    view("agents", "Follow this session's agents, read their transcripts, or stop one"),
    Command("jobs", "", "Follow the output of background commands, or stop one", _jobs),
)
