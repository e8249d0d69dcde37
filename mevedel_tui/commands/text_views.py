"""The views as text, for a front that has no screen of ours."""

import asyncio
from collections.abc import Awaitable, Callable

from ..session.agents import ListAgents
from ..session.session import Session
from ..session.working_set import ListWorkingSet
from ..target.definitions import ListRoles
from ..target.inspection import ListJobs, ReadJobTail, StopJob
from ..values.questions import Option, Question
from ..values.text import compact_number, fenced, one_line
from .base import Front


async def _context(session: Session, front: Front) -> None:
    held = await session.request(ListWorkingSet())
    shares = ", ".join(f"{kind} {compact_number(size)}" for kind, size in held.shares().items())
    rows = [("TOKENS", "STATE", "KIND", "SOURCE", "ITEM")]
    rows += ((f"{i.tokens:,}", i.condition, i.kind, i.source, i.label) for i in held.items)
    table = ("{:>7}  {:<13} {:<12} {:<15.15} {}".format(*map(one_line, row)) for row in rows)
    text = "\n".join([f"{held.use}: {shares}", "", *table, ""])
    session.show(fenced(text), text)


async def _diff(session: Session, front: Front) -> None:
    from ..session.rewind import DiffSession
    from ..tools.patch.diffs import unified

    if diff := await asyncio.to_thread(unified, await session.request(DiffSession())):
        session.show(fenced(diff, "diff"), plain=diff)
    else:
        session.say("This session has changed nothing.")


async def _agents(session: Session, front: Front) -> None:
    agents = await session.request(ListAgents())
    roles, _ = await session.target.call(ListRoles())
    lines = [
        *(f"history://{a.conversation}  {a.role}, {a.state} · {a.effort}" for a in agents),
        *(f"@agent:{role.name}  {one_line(role.description)}" for role in roles),
    ]
    session.say("\n".join(lines))


async def _jobs(session: Session, front: Front) -> None:
    call = session.target.call
    jobs = await call(ListJobs())
    for job in jobs:
        heading = f"Job {job.id}: {job.state}\n$ {job.command}\n"
        session.show(fenced(heading + await call(ReadJobTail(job.id))))
    stops = [Option(str(job.id), f"Stop {job.command}") for job in jobs if job.running]
    question = Question("Stop a job?", (Option("", "Keep them running"), *stops))
    if stops and (key := await front.choose(question)):
        await call(StopJob(int(key)))
        session.say(f"Job {key} has stopped.")


TEXT_VIEWS: dict[str, Callable[[Session, Front], Awaitable[None]]] = {
    "context": _context,
    "diff": _diff,
    "agents": _agents,
    "jobs": _jobs,
}
