"""Starting, finding, naming, exporting and deleting sessions."""

import asyncio
from functools import partial

from ..session.export import Export
from ..session.session import Session
from ..target.saved_sessions import (
    AdoptWorkspace,
    DeleteSession,
    FindSession,
    ListMovedWorkspaces,
    ListSessions,
    PreviewSession,
    ReadTitle,
    SearchSessions,
)
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import counted
from .base import (
    Command,
    Front,
    SearchablePreview,
    Suggestions,
    ago,
    interface_action,
    standstill,
    text_of,
)
from .worktrees import fork_into_worktree, worktree_option

_ADOPT = "adopt "
_ADOPTION = (
    "That folder is gone. If it became this workspace, its sessions can move here, with "
    "its references, directives, history and the rules that you allowed there."
)


async def _new(session: Session, front: Front, argument: Submission) -> None:
    async with standstill(front, leaving=True):
        await front.switch(await session.new())


async def _fork(session: Session, front: Front, argument: Submission) -> None:
    _require_saved(session)
    rest, worktree = worktree_option(text_of(argument))
    if rest.startswith("-"):  # a slip here would leave both sessions on the same files
        raise MevedelError("Use /fork, or /fork --worktree NAME.")
    if worktree is not None:
        await fork_into_worktree(session, front, worktree)
        return
    async with standstill(front, leaving=True):
        await front.switch(fork := await session.fork())
        where = "is still there" if session.left else "goes on in the background"
        fork.say(f"This is a fork. The original {where}: /resume {session.id}")


async def _resume(session: Session, front: Front, argument: Submission) -> None:
    async with standstill(front, leaving=True):
        name = await _chosen(session, front, text_of(argument), "Resume a session")
        if name and name != session.id:
            await front.switch(await session.resume(name))


async def _chosen(session: Session, front: Front, typed: str, title: str) -> str | None:
    """The id of the saved session that was typed, or else of the one that the user picks."""
    call = session.target.call
    if typed:
        return await call(FindSession(typed))
    saved, moved = await asyncio.gather(call(ListSessions()), call(ListMovedWorkspaces()))
    options = (
        *(
            Option(
                summary.id, summary.title or summary.id, _note(summary.updated, summary.checkout)
            )
            for summary in saved
            if summary.id != session.id
        ),
        *(
            Option(_ADOPT + root, f"Adopt {counted(count, 'session')} of {root}", "moved?")
            for root, count in moved.items()
        ),
    )
    if not options:
        raise MevedelError("This workspace has no other saved session.")
    preview = SearchablePreview(partial(_preview, session), lambda text: call(SearchSessions(text)))
    key = await front.choose(Question(title, options), preview)
    if not (key and key.startswith(_ADOPT)):
        return key
    await call(AdoptWorkspace(key.removeprefix(_ADOPT)))
    return await _chosen(session, front, typed, title)


def _note(updated: float, checkout: str) -> str:
    return ago(updated) + (f" · in {checkout}" if checkout else "")


async def _preview(session: Session, key: str) -> str:
    try:
        return (
            _ADOPTION if key.startswith(_ADOPT) else await session.target.call(PreviewSession(key))
        )
    except MevedelError as error:
        return str(error)


async def _saved_sessions(session: Session) -> Suggestions:
    return [(summary.id, summary.title) for summary in await session.target.call(ListSessions())]


async def _rename(session: Session, front: Front, argument: Submission) -> None:
    _require_saved(session)
    current = await session.target.call(ReadTitle(session.id))
    if title := text_of(argument) or await front.enter("Name this session", current):
        await session.name(title)
        session.say(f"This session is now called {title!r}.")


async def _export(session: Session, front: Front, argument: Submission) -> None:
    _require_saved(session)
    session.say(f"Exported to {await session.request(Export(text_of(argument)))}.")


async def _delete(session: Session, front: Front, argument: Submission) -> None:
    if not (name := await _chosen(session, front, text_of(argument), "Delete a session")):
        return
    if name != session.id and session.is_open(name):
        raise MevedelError("That session is open. /sessions shows it, and /close then closes it.")
    title = await session.target.call(ReadTitle(name))
    options = (Option("", "Keep it"), Option("delete", "Delete it", "this cannot be undone"))
    body = f"{title}\n\nIts log, artifacts, digests and work:// files go. work://shared/ stays."
    if not await front.choose(Question(f"Delete session {name}?", options, body)):
        return
    if name == session.id:
        async with standstill(front):
            await front.switch(await session.new())
    await front.session.target.call(DeleteSession(name))
    front.session.say(f"Deleted session {name}.")


def _require_saved(session: Session) -> None:
    if not session.status.saved:
        raise MevedelError("This session is still empty. Send a message first.")


COMMANDS = (
    Command("new", "", "Start a new session", _new, needs_terminal=True),
    Command(
        "resume", "[ID]", "Open a saved session", _resume, _saved_sessions, needs_terminal=True
    ),
    Command(
        "fork",
        "[--worktree NAME]",
        "Continue in a copy of this session",
        _fork,
        needs_terminal=True,
    ),
    interface_action("sessions", "Switch between the open sessions"),
    interface_action("close", "Close this session, and show another open one"),
    Command("rename", "[TITLE]", "Name this session", _rename),
    Command(
        "export",
        "[PATH]",
        "Write this conversation to a new file: Markdown, or a page if PATH ends in .html",
        _export,
    ),
    Command(
        "delete", "[ID]", "Delete a saved session", _delete, _saved_sessions, needs_terminal=True
    ),
)
