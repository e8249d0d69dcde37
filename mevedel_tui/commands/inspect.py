"""Looking after what mentions and tools reach: skills, agents and jobs."""

from ..mentions.grammar import skill_mention
from ..session.context import ListAgents
from ..session.session import Session
from ..target.definitions import ListRoles, ListSkills
from ..target.inspection import ListJobs, ReadJobTail, StopJob
from ..values.entries import ROOT
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import fenced, one_line
from .base import Command, Front


async def _skills(session: Session, front: Front, argument: Submission) -> None:
    skills, problems = await session.target.call(ListSkills())
    for problem in problems:
        session.say(problem, "warning")
    usable = {skill.name: skill for skill in skills if skill.user_invocable}
    options = tuple(Option(name, f"${name}", skill.description) for name, skill in usable.items())
    if name := await front.choose(Question("Skills", options)):
        front.insert(skill_mention(usable[name]))


async def _agents(session: Session, front: Front, argument: Submission) -> None:
    states = await session.request(ListAgents())
    roles, _ = await session.target.call(ListRoles())
    lines = [
        *(f"history://{ROOT}/{name}  {each.role}, {each.state}" for name, each in states.items()),
        *(f"@agent:{role.name}  {one_line(role.description)}" for role in roles),
    ]
    session.say("\n".join(lines))


async def _jobs(session: Session, front: Front, argument: Submission) -> None:
    if not (jobs := await session.target.call(ListJobs())):
        raise MevedelError("No background job has been started.")
    options = tuple(
        Option(str(job.id), job.command, "running" if job.running else "ended") for job in jobs
    )

    async def output(key: str) -> str:
        return fenced(await session.target.call(ReadJobTail(int(key))))

    if key := await front.choose(Question("Jobs: pick one to stop it", options), output):
        await session.target.call(StopJob(int(key)))
        session.show(f"Job {key} has stopped.\n\n{await output(key)}")


COMMANDS = (
    Command("skills", "", "List the skills, and insert one", _skills),
    Command("agents", "", "List this session's agents, and the roles", _agents),
    Command("jobs", "", "Check or stop background commands", _jobs),
)
