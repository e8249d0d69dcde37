"""Looking after what mentions and tools reach: references, skills, agents, servers and jobs."""

import asyncio

from ..conversation.inbox import Submission
from ..mentions.grammar import skill_mention
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.entries import ROOT
from ..values.errors import MevedelError
from ..values.text import counted, fenced, one_line
from .base import Choices, Command, show, text_of


async def _skills(controller: Controller, argument: Submission) -> None:
    catalog = controller.services.world.skills
    skills = await asyncio.to_thread(catalog.all)
    for problem in catalog.problems:
        controller.services.warn(problem)
    usable = {skill.name: skill for skill in skills if skill.user_invocable}
    options = tuple(Option(name, f"${name}", skill.description) for name, skill in usable.items())
    if name := await controller.front.choose(Question("Skills", options)):
        controller.composer.insert(skill_mention(usable[name]))


async def _agents(controller: Controller, argument: Submission) -> None:
    states = controller.agents.states()
    roles = await asyncio.to_thread(controller.services.world.roles.all)
    lines = [
        *(f"history://{ROOT}/{name}  {each.role}, {each.state}" for name, each in states.items()),
        *(f"@agent:{role.name}  {one_line(role.description)}" for role in roles),
    ]
    controller.services.say("\n".join(lines))


async def _mcp(controller: Controller, argument: Submission) -> None:
    hub = controller.services.mcp
    verb, _, name = text_of(argument).partition(" ")
    if verb == "reconnect" and name:
        await hub.reconnect(name)
    elif verb:
        raise MevedelError("Use /mcp, or /mcp reconnect SERVER.")
    lines = [
        f"{each.name}: {each.state}, {counted(each.tools, 'tool')}, "
        f"{counted(each.resources, 'resource')}. {each.detail}"
        for each in hub.statuses()
    ]
    controller.services.say("\n".join(lines) or "No MCP server is set up. See mevedel://mcp.md")


async def _servers(controller: Controller) -> Choices:
    return [(f"reconnect {each.name}", each.state) for each in controller.services.mcp.statuses()]


async def _jobs(controller: Controller, argument: Submission) -> None:
    shell = controller.services.shell
    jobs = {str(job.id): job for job in shell.jobs}
    if not jobs:
        raise MevedelError("No background job has been started.")
    options = tuple(
        Option(key, job.command, "running" if job.running else "ended") for key, job in jobs.items()
    )

    async def output(key: str) -> str:
        return fenced(jobs[key].tail())

    question = Question("Jobs: pick one to stop it", options, preview=output)
    if key := await controller.front.choose(question):
        await shell.stop(jobs[key].id)
        show(controller, f"Job {key} has stopped.\n\n{await output(key)}")


COMMANDS = (
    Command("skills", "", "List the skills, and insert one", _skills),
    Command("agents", "", "List this session's agents, and the roles", _agents),
    Command("mcp", "[reconnect SERVER]", "Show the MCP servers, or reconnect one", _mcp, _servers),
    Command("jobs", "", "Check or stop background commands", _jobs),
)
