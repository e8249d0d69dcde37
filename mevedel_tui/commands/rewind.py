"""Taking turns back, and seeing what they changed: /undo, /rewind and /diff."""

from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from ..conversation.change_reports import (
    diffs_of,
    listed,
    session_diff,
    shown_name,
    without_folders,
)
from ..conversation.inbox import Submission
from ..conversation.rewind import (
    Rewind,
    changes_in,
    plan_files,
    record_rewind,
    restore_files,
    rewind_to,
    undoing,
)
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.entries import Prompt
from ..values.errors import MevedelError
from ..values.events import Said
from ..values.text import counted, fenced, one_line
from .base import Command, ago, fixed, text_of

if TYPE_CHECKING:
    from ..storage.checkpoints.restoring import Restored, RestorePlan, RestoreStep

_PARTS = ("both", "conversation", "files")
_PREVIEWED_FILES = 200
_LISTED_FILES = 20
_USAGE = "Use /rewind, /rewind N (messages back) or /rewind undo, then any of: " + ", ".join(_PARTS)
_NOT_HELD = "What commands did in ignored folders, in git or outside the workspace is not undone."


async def _undo(controller: Controller, argument: Submission) -> None:
    if text_of(argument):
        raise MevedelError("/undo takes no argument. /rewind goes further back.")
    with controller.standstill():
        prompts = _prompts(controller)
        steering = [*takewhile(lambda each: each.steers, prompts[:-1])]
        prompt = prompts[len(steering)]
        if await _go_back(controller, rewind_to(prompt), "both"):
            for each in (*steering, prompt):
                controller.hand_back(Submission(each.draft))
            said = one_line(prompt.draft.text)[:60]
            controller.services.say(f"Took back “{said}”. /rewind undo reverses this.")


async def _rewind(controller: Controller, argument: Submission) -> None:
    where, _, part = " ".join(text_of(argument).split()).partition(" ")
    if part not in ("", *_PARTS) or not (where in ("", "undo") or where.isdecimal()):
        raise MevedelError(f"{_USAGE}.")
    with controller.standstill():
        if where == "undo":
            await _go_back(controller, undoing(controller.conversation), part)
            return
        prompt = await _chosen_prompt(controller, where)
        if prompt and await _go_back(controller, rewind_to(prompt), part):
            controller.hand_back(Submission(prompt.draft))


def _prompts(controller: Controller) -> list[Prompt]:
    """The newest first."""
    prompts = [e for e in reversed(controller.conversation.branch) if isinstance(e, Prompt)]
    if not prompts:
        raise MevedelError("There is no message to go back to. /rewind undo reverses a rewind.")
    return prompts


async def _chosen_prompt(controller: Controller, number: str) -> Prompt | None:
    prompts = _prompts(controller)
    if number:
        if len(number) > 9 or not 0 < int(number) <= len(prompts):
            raise MevedelError(f"This conversation has {counted(len(prompts), 'message')}.")
        return prompts[int(number) - 1]
    options = tuple(Option(str(e.id), e.draft.text[:200], ago(e.time)) for e in prompts)
    key = await controller.front.choose(Question("Rewind to before which message?", options))
    return next((prompt for prompt in prompts if str(prompt.id) == key), None)


async def _go_back(controller: Controller, rewind: Rewind, part: str | None) -> bool:
    """True if the conversation went back. With no `part`, the user is asked which."""
    plan = await plan_files(controller.conversation, rewind)
    part = part or await controller.front.choose(await _which_part(controller, rewind, plan))
    steps = await _agreed_steps(controller, plan) if part in ("both", "files") else ()
    if not part or steps is None:
        return False
    controller.require_idle()
    restored = await restore_files(controller.services, steps)
    record_rewind(controller.conversation, rewind, restored.changes, files_only=part == "files")
    controller.agents.recover()
    if part != "conversation":
        _tell_outcome(controller, plan, steps, restored)
    return part != "files"


async def _which_part(controller: Controller, rewind: Rewind, plan: "RestorePlan") -> Question:
    changes = [step.change for step in plan.steps]
    files = without_folders(changes)
    count = counted(len(files), "file") if files else counted(len(changes), "folder")
    options = (
        Option("both", "The conversation and the files", f"restores {count}"),
        Option("conversation", "Only the conversation", "files stay as they are"),
        Option("files", "Only the files", "the model still remembers changing them"),
    )
    lines = [_NOT_HELD, "/rewind undo reverses this.", *_troubles(controller, plan.obstacles)]
    if len(files) > _PREVIEWED_FILES:
        lines.append(f"The first {_PREVIEWED_FILES} files are shown.")
    diffs = await diffs_of(files[:_PREVIEWED_FILES], controller.services)
    offered = options if changes else options[1:2]
    title = "Undo the last rewind" if rewind.undoes else "Rewind"
    return Question(title, offered, "\n".join(lines), diffs, default=offered[0].key)


async def _agreed_steps(
    controller: Controller, plan: "RestorePlan"
) -> "Sequence[RestoreStep] | None":
    """None if the user backs out."""
    if not (conflicts := [step for step in plan.steps if step.conflict]):
        return plan.steps
    options = (Option("keep", "Leave those files alone"), Option("overwrite", "Overwrite them"))
    body = "\n".join(_names(controller, conflicts))
    choice = await controller.front.choose(
        Question("Edited outside since", options, body, default="keep")
    )
    if choice is None:
        return None
    return [step for step in plan.steps if choice == "overwrite" or not step.conflict]


def _tell_outcome(
    controller: Controller,
    plan: "RestorePlan",
    steps: "Sequence[RestoreStep]",
    restored: "Restored",
) -> None:
    services = controller.services
    if files := without_folders(restored.changes):
        names = [shown_name(change.path, services) for change in files]
        services.say(f"Restored {listed(names, _LISTED_FILES)}.")
    if len(steps) < len(plan.steps):
        kept = _names(controller, [step for step in plan.steps if step.conflict])
        services.warn(f"Edited outside since, and left alone: {listed(kept, _LISTED_FILES)}.")
    for line in _troubles(controller, plan.obstacles | restored.failures):
        services.warn(line)


def _names(controller: Controller, steps: "Sequence[RestoreStep]") -> list[str]:
    return [shown_name(step.change.path, controller.services) for step in steps]


def _troubles(controller: Controller, reasons: dict[str, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for path, reason in reasons.items():
        names.setdefault(reason.rstrip("."), []).append(shown_name(path, controller.services))
    return [f"Cannot restore {listed(each, _LISTED_FILES)}: {why}." for why, each in names.items()]


async def _diff(controller: Controller, argument: Submission) -> None:
    services = controller.services
    await controller.conversation.catch_up_with_files()
    if diff := await session_diff(changes_in(services.log.entries), services):
        services.emit(Said(fenced(diff, "diff"), markdown=True, plain=diff))
    else:
        services.say("This session has changed nothing.")


COMMANDS = (
    Command("undo", "", "Take back the last turn, with its changes to files", _undo),
    Command(
        "rewind",
        "[N|undo]",
        "Take the conversation, the files or both back to a message",
        _rewind,
        fixed({"undo": "reverse the last rewind"}),
    ),
    Command("diff", "", "Show all that this session changed", _diff),
)
