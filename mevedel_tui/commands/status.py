"""`/status`: all that the status line has too little room for."""

from ..session.costs import ListCosts
from ..session.session import Session
from ..session.working_set import ListWorkingSet
from ..target.shell import UnconfinedReason
from ..target.watching import ReadBranch
from ..values.submission import Submission
from ..values.text import abridged, counted, fenced, one_line
from .base import Command, Front

_TITLE_LENGTH = 60  # so that its row fits 80 columns


async def _status(session: Session, front: Front, argument: Submission) -> None:
    bill = (await session.request(ListCosts())).session
    held = await session.request(ListWorkingSet())
    unconfined = await session.target.call(UnconfinedReason())
    branch = await session.target.call(ReadBranch())
    await session.name()
    status, model = session.status, session.status.model
    rows = {
        "Model": _joined(model.name or "none yet", model.effort and f"effort {model.effort}"),
        "Mode": _joined(status.mode, "Plan" * status.plan),
        "Folder": _joined(_folder(session), branch and f"on {branch}"),
        "Session": session.id if status.saved else "no message yet",
        "Title": abridged(status.title, _TITLE_LENGTH),
        "Sandbox": f"off, since {unconfined}" if unconfined else "on",
        "Context": held.use,
        "Cost": f"{bill}, for {counted(bill.requests, 'request')}" if bill.requests else "nothing",
        "MCP": ", ".join(f"{each.name} ({each.state})" for each in session.servers),
    }
    text = "\n".join(f"{name:<8} {one_line(value)}" for name, value in rows.items() if value)
    session.show(fenced(text), plain=f"{text}\n")


def _joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def _folder(session: Session) -> str:
    cwd, home, host = session.places.cwd, session.places.home, session.places.host
    path = "~" / cwd.relative_to(home) if cwd.is_relative_to(home) else cwd
    return f"{host}:{path}" if host else str(path)


COMMANDS = (
    Command("status", "", "Show the model, mode, folder, session, sandbox and context", _status),
)
