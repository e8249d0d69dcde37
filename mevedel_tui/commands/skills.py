"""`/skills`: list the skills, and put one in the draft."""

from ..mentions.grammar import skill_mention
from ..session.session import Session
from ..target.definitions import ListSkills
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front


async def _skills(session: Session, front: Front, argument: Submission) -> None:
    skills, problems = await session.target.call(ListSkills())
    for problem in problems:
        session.say(problem, "warning")
    usable = {skill.name: skill for skill in skills if skill.user_invocable}
    options = tuple(Option(name, f"${name}", skill.description) for name, skill in usable.items())
    if name := await front.choose(Question("Skills", options)):
        front.insert(skill_mention(usable[name]))


COMMANDS = (Command("skills", "", "List the skills, and insert one", _skills),)
