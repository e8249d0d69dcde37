"""Working in git worktrees: /worktree, and the way there for a fork and for an accepted plan."""

import re
from typing import TYPE_CHECKING

from ..session.session import Session
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import fenced
from .base import Command, Front, Suggestions, standstill, text_of

if TYPE_CHECKING:
    from ..target.worktrees import Entrance

_USAGE = (
    "Use /worktree, /worktree open NAME, /worktree diff [NAME], "
    "/worktree merge [NAME] [-m MESSAGE] or /worktree discard [NAME]."
)
_OFFERED_CHARACTERS = 32  # so that a title with no spaces, as in Chinese, gives a name that fits
_VERBS = {
    "open": "start a session there",
    "diff": "review its whole change",
    "merge": "merge it into the branch that it started from",
    "discard": "remove it",
}


def worktree_option(typed: str) -> tuple[str, str | None]:
    """The rest of an argument, and the NAME of its `--worktree NAME`."""
    if not (found := re.search(r"(?:^|\s)--worktree(?:[\s=]+(\S+)|$)", typed)):
        return typed, None
    return (typed[: found.start()] + typed[found.end() :]).strip(), found[1] or ""


async def fork_into_worktree(session: Session, front: Front, name: str) -> Session | None:
    """Show a copy of the session in a new worktree. None if the user gives it no name."""
    from ..target.worktrees import ForkIntoWorktree

    if not session.status.saved:
        raise MevedelError("This session is still empty. /worktree open NAME starts one there.")
    if not (name := name or await _ask_for_a_name(front, session.status.title)):
        return None
    async with standstill(front, leaving=True):
        return await _enter(session, front, await session.target.call(ForkIntoWorktree(name)))


async def _ask_for_a_name(front: Front, title: str) -> str:
    """It offers the first words of the session's title. Hyphens join words, as git needs."""
    offered = "-".join(re.findall(r"\w+", title.lower()[:_OFFERED_CHARACTERS])[:3])
    try:
        typed = await front.enter("Name the worktree and its branch", offered)
        return "-".join((typed or "").split())
    except MevedelError as error:  # this front cannot ask
        raise MevedelError("Name the worktree, as in /accept --worktree NAME.") from error


async def _enter(session: Session, front: Front, entrance: "Entrance") -> Session:
    await front.switch(there := await session.beside(entrance.session, entrance.folder))
    there.say(entrance.said or f"This session works in {entrance.folder}.")
    return there


async def _worktree(session: Session, front: Front, argument: Submission) -> None:
    from ..target.worktrees import EnterWorktree

    typed, _, message = text_of(argument).partition(" -m ")
    verb, _, name = typed.partition(" ")
    name = name.strip()
    if verb == "merge":
        await _merge(session, name, re.sub(r"""(?s)^(['"])(.*)\1$""", r"\2", message.strip()))
    elif message or verb not in ("", *_VERBS) or (verb == "open" and not name):
        raise MevedelError(_USAGE)
    elif verb == "open":
        async with standstill(front, leaving=True):
            await _enter(session, front, await session.target.call(EnterWorktree(name)))
    elif verb == "discard":
        await _discard(session, front, name)
    elif verb == "diff":
        await front.perform(f"worktree {name}")
    else:
        await _list(session)


async def _list(session: Session) -> None:
    from ..target.worktrees import ListWorktrees

    rows = [
        f"{each.name}: {each.unmerged or 'nothing'} to merge, in {each.path}\n"
        for each in await session.target.call(ListWorktrees())
    ]
    if rows:
        session.show(fenced("".join(rows)), plain="".join(rows))
        session.say("/worktree open, diff, merge or discard, with a name, acts on one.")
    else:
        session.say("This repository has no worktree. /worktree open NAME makes one.")


async def _merge(session: Session, name: str, message: str) -> None:
    from ..target.worktrees import DescribeWorktree, MergeWorktree

    tree = await session.target.call(DescribeWorktree(name))
    said = await session.target.call(MergeWorktree(str(tree.path), message))
    session.say(f"{said} /worktree discard {tree.name} removes the worktree.")


async def _discard(session: Session, front: Front, name: str) -> None:
    from ..target.worktrees import DescribeWorktree, DiscardWorktree

    tree = await session.target.call(DescribeWorktree(name))
    options = (Option("", "Keep it"), Option("discard", "Discard it"))
    lost = f"Not merged: {tree.unmerged}." if tree.unmerged else "It has nothing to merge."
    body = f"{tree.path}\n\n{lost} Its ignored files go too."
    if not await front.choose(Question(f"Discard {tree.name}?", options, body, default="discard")):
        return
    if tree.path == session.places.root and (main := session.places.main):
        async with standstill(front):
            await front.switch(session.leave_for(await session.beside(folder=main)))
    front.session.say(await front.session.target.call(DiscardWorktree(str(tree.path))))


async def _arguments(session: Session) -> Suggestions:
    from ..target.worktrees import ListWorktrees

    try:
        trees = await session.target.call(ListWorktrees(names_only=True))
    except MevedelError:
        return []
    names = ["", *(f" {each.name}" for each in trees)]
    return [(verb + name, note) for name in names for verb, note in _VERBS.items()]


COMMANDS = (
    Command(
        "worktree",
        "[open|diff|merge|discard] [NAME]",
        "List the git worktrees, or open, review, merge or discard one",
        _worktree,
        _arguments,
        needs_terminal=True,
    ),
)
