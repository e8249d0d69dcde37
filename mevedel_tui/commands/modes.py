"""What the model may do: permission modes, Plan mode, rules and trust."""

import asyncio
from typing import cast

from ..permissions.settings_check import checked_settings
from ..session.models import ReloadSettings
from ..session.requests import AcceptPlan, Send, SetPermissionMode, SetPlanMode
from ..session.session import Session
from ..settings.loading import save_trust
from ..target.definitions import ReadSettings
from ..target.permissions import DescribePermissions, ForgetRule, ListRememberedRules
from ..target.plans import ReadPlans
from ..values.access import Mode
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.events import Settled
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front, Suggestions, fixed, one_of, text_of
from .worktrees import fork_into_worktree, worktree_option

MODES = {
    "ask": "review patches; ask before commands",
    "edits": "apply patches; ask before commands",
    "full-auto": "apply patches; run confined commands",
}


async def offer_plan(session: Session, front: Front, turn: Settled) -> None:
    """Show the plans that a turn wrote, and ask whether to carry them out."""
    if not (plans := await session.target.call(ReadPlans(turn.changed))):
        return
    options = (
        *(Option(mode, f"Start the work in {mode} mode", note) for mode, note in MODES.items()),
        Option("", "Keep planning", "/accept starts the work later"),
        Option("worktree", "Work in a new git worktree", "your files stay as they are"),
    )
    body = "\n\n".join(plan.text for plan in plans)
    question = Question("Accept the plan?", options, body, plans=plans, unprompted=True)
    mode = await front.choose(question)
    if mode == "worktree":
        # Not as part of the offer, which ends when another session is shown.
        await asyncio.shield(_start_work(session, front, None, ""))
    elif mode:
        await session.request(AcceptPlan(cast(Mode, mode)))
    elif mode is None:
        session.say("Plan mode is still on. /accept starts the work.")


async def _mode(session: Session, front: Front, argument: Submission) -> None:
    if mode := await one_of(front, argument, "Permission mode", MODES, session.status.mode):
        await session.request(SetPermissionMode(cast(Mode, mode)))


async def _plan(session: Session, front: Front, argument: Submission) -> None:
    on = bool(text_of(argument)) or not session.status.plan
    session.say(
        "Plan mode is on: nothing changes until you /accept a plan." if on else "Plan mode is off."
    )
    await session.request(SetPlanMode(on))
    if text_of(argument):
        await session.request(Send(argument))


async def _accept(session: Session, front: Front, argument: Submission) -> None:
    if not session.status.plan:
        raise MevedelError("There is no plan to accept, as Plan mode is off. /plan turns it on.")
    mode, worktree = worktree_option(text_of(argument))
    await _start_work(session, front, mode or session.status.mode, worktree)


async def _start_work(session: Session, front: Front, mode: str | None, tree: str | None) -> None:
    """The user is asked for a mode that is None, and for a worktree's name that is empty."""
    if not (mode := await one_of(front, Submission(Draft(mode or "")), "Permission mode", MODES)):
        return
    if worker := session if tree is None else await fork_into_worktree(session, front, tree):
        await worker.request(AcceptPlan(cast(Mode, mode)))


async def _permissions(session: Session, front: Front, argument: Submission) -> None:
    verb, _, rule = text_of(argument).partition(" ")
    if verb == "forget":
        await session.target.call(ForgetRule(rule))
    elif verb:
        raise MevedelError("Use /permissions, or /permissions forget RULE.")
    session.show(await session.target.call(DescribePermissions()))


async def _forgettable(session: Session) -> Suggestions:
    return [(f"forget {rule}", "") for rule in await session.target.call(ListRememberedRules())]


async def _trust(session: Session, front: Front, argument: Submission) -> None:
    found = await session.target.call(ReadSettings())
    files = (await asyncio.to_thread(checked_settings, session.places, found=found)).untrusted
    if not files:
        session.say("This workspace has no settings that wait for your trust.")
        return
    body = "\n\n".join(
        f"# {session.places.shown(file.path)}{', as mevedel would use it' * file.imported}\n"
        + file.text
        for file in files
    )
    options = (
        Option("", "Leave them unused", "their deny and ask rules hold all the same"),
        Option("trust", "Trust exactly this content", "it can run programs and change the model"),
    )
    if await front.choose(Question("Trust these settings?", options, body)):
        await asyncio.to_thread(save_trust, session.places, files)
        await session.request(ReloadSettings())
        session.say("The workspace's settings are in use. Its keys and theme apply at next start.")


COMMANDS = (
    Command("mode", "[MODE]", "Set the permission mode", _mode, fixed(MODES)),
    Command("plan", "[MESSAGE]", "Turn Plan mode on or off", _plan),
    Command(
        "accept",
        "[MODE] [--worktree NAME]",
        "Accept the plan and start the work",
        _accept,
        fixed(MODES),
    ),
    Command(
        "permissions",
        "[forget RULE]",
        "Show the rules and grants, or forget a rule",
        _permissions,
        _forgettable,
    ),
    Command("trust", "", "Review this workspace's settings, and trust them", _trust),
)
