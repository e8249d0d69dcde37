"""Taking turns back, and seeing what they changed: /undo, /rewind and /diff."""

from itertools import takewhile
from typing import TYPE_CHECKING, cast

from ..session.session import Session
from ..values.entries import Prompt
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import abridged, counted
from .base import Command, Front, ago, fixed, standstill, text_of, view

if TYPE_CHECKING:
    from ..session.rewind import RewindPlan

_PARTS = ("both", "conversation", "files")
_PREVIEWED_FILES = 200
_USAGE = "Use /rewind, /rewind N (messages back) or /rewind undo, then any of: " + ", ".join(_PARTS)
_NOT_HELD = "What commands did in ignored folders or outside the workspace is not undone."


async def _undo(session: Session, front: Front, argument: Submission) -> None:
    if text_of(argument):
        raise MevedelError("/undo takes no argument. /rewind goes further back.")
    async with standstill(front):
        prompts = _prompts(session)
        steering = [*takewhile(lambda each: each.steers, prompts[:-1])]
        prompt = prompts[len(steering)]
        if await _go_back(session, front, prompt.id, "both"):
            for each in (*steering, prompt):
                front.give_back(Submission(each.draft))
            said = abridged(prompt.draft.text, 60)
            session.say(f"Took back “{said}”. /rewind undo reverses this.")


async def _rewind(session: Session, front: Front, argument: Submission) -> None:
    where, _, part = " ".join(text_of(argument).split()).partition(" ")
    if part not in ("", *_PARTS) or not (where in ("", "undo") or where.isdecimal()):
        raise MevedelError(f"{_USAGE}.")
    async with standstill(front):
        if where == "undo":
            await _go_back(session, front, None, part)
            return
        prompt = await _chosen_prompt(session, front, where)
        if prompt and await _go_back(session, front, prompt.id, part):
            front.give_back(Submission(prompt.draft))


def _prompts(session: Session) -> list[Prompt]:
    """The user's messages, the newest first."""
    prompts = [e for e in reversed(session.transcript.entries) if isinstance(e, Prompt)]
    if not prompts:
        raise MevedelError("There is no message to go back to. /rewind undo reverses a rewind.")
    return prompts


async def _chosen_prompt(session: Session, front: Front, number: str) -> Prompt | None:
    prompts = _prompts(session)
    if number:
        if len(number) > 9 or not 0 < int(number) <= len(prompts):
            raise MevedelError(f"This conversation has {counted(len(prompts), 'message')}.")
        return prompts[int(number) - 1]
    options = tuple(Option(str(e.id), e.draft.text[:200], ago(e.time)) for e in prompts)
    key = await front.choose(Question("Rewind to before which message?", options))
    return next((prompt for prompt in prompts if str(prompt.id) == key), None)


async def _go_back(session: Session, front: Front, prompt: int | None, part: str | None) -> bool:
    """Rewind. True if the conversation went back. With no `part`, the user is asked which."""
    from ..session.rewind import GoBack, PlanRewind, RewindPart

    plan = await session.request(PlanRewind(prompt, diffs=0 if part else _PREVIEWED_FILES))
    title = "Undo the last rewind" if prompt is None else "Rewind"
    part = part or await front.choose(_which_part(title, plan))
    overwrite = await _may_overwrite(front, plan) if part in ("both", "files") else False
    if not part or overwrite is None:
        return False
    await session.request(GoBack(plan, cast(RewindPart, part), overwrite))
    return part != "files"


def _which_part(title: str, plan: "RewindPlan") -> Question:
    changes = len(plan.restore.steps)
    count = counted(plan.files, "file") if plan.files else counted(changes, "path")
    options = (
        Option("both", "The conversation and the files", f"restores {count}"),
        Option("conversation", "Only the conversation", "files stay as they are"),
        Option("files", "Only the files", "the model still remembers changing them"),
    )
    lines = [_NOT_HELD, "/rewind undo reverses this.", *plan.troubles]
    if plan.files > _PREVIEWED_FILES:
        lines.append(f"The first {_PREVIEWED_FILES} files are shown.")
    offered = options if changes else options[1:2]
    return Question(title, offered, "\n".join(lines), plan.diffs, default=offered[0].key)


async def _may_overwrite(front: Front, plan: "RewindPlan") -> bool | None:
    """Whether files edited outside since may be overwritten. None if the user backs out."""
    if not plan.conflicts:
        return False
    options = (Option("keep", "Leave those files alone"), Option("overwrite", "Overwrite them"))
    body = "\n".join(plan.conflicts)
    title = "These files may hold later edits, by you or another program"
    choice = await front.choose(Question(title, options, body, default="keep"))
    return None if choice is None else choice == "overwrite"


COMMANDS = (
    Command("undo", "", "Take back the last turn, with its changes to files", _undo),
    Command(
        "rewind",
        "[N|undo]",
        "Take the conversation, the files or both back to a message",
        _rewind,
        fixed({"undo": "reverse the last rewind"}),
    ),
    view("diff", "Go through the files that this session changed"),
)
