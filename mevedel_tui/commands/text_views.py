"""The views as text, for a front that has no screen of ours."""

import asyncio

from ..session.agents import ListAgents
from ..session.session import Session
from ..session.working_set import ListWorkingSet
from ..target.definitions import ListRoles
from ..target.shell import ListJobs, ReadJobTail, StopJob
from ..values.questions import Option, Question
from ..values.text import compact_number, fenced, one_line
from ..values.working_set import WorkingSet
from .base import Front


async def show_as_text(session: Session, front: Front, action: str) -> bool:
    """Give the text of the view that an action opens. False if it has none."""
    match action.split(" ", 1):
        case ["context"]:
            await _context(session)
        case ["diff"]:
            await _diff(session)
        case ["worktree", name]:
            await _worktree(session, name)
        case ["agents"]:
            await _agents(session)
        case ["jobs"]:
            await _jobs(session, front)
        case _:
            return False
    return True


async def _context(session: Session) -> None:
    text = await asyncio.to_thread(_table, await session.request(ListWorkingSet()))
    session.show(fenced(text), text)


def _table(held: WorkingSet) -> str:
    shares = ", ".join(f"{kind} {compact_number(size)}" for kind, size in held.shares().items())
    rows = [("TOKENS", "STATE", "KIND", "SOURCE", "ITEM")]
    rows += ((f"{i.tokens:,}", i.condition, i.kind, i.source, i.label) for i in held.items)
    table = ("{:>7}  {:<13} {:<12} {:<15.15} {}".format(*map(one_line, row)) for row in rows)
    return "\n".join([f"{held.use}: {shares}", "", *table, ""])


async def _diff(session: Session) -> None:
    from ..session.rewind import DiffSession
    from ..tools.patch.diffs import unified

    if diff := await asyncio.to_thread(unified, await session.request(DiffSession())):
        session.show(fenced(diff, "diff"), plain=diff)
    else:
        session.say("This session has changed nothing.")


async def _worktree(session: Session, name: str) -> None:
    from ..target.worktrees import DiffWorktree

    if text := (await session.target.call(DiffWorktree(name))).text:
        session.show(fenced(text, "diff"), plain=text)
    else:
        session.say("That worktree has nothing to merge.")


async def _agents(session: Session) -> None:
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
