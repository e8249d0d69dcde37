"""What the model may do: permission modes, Plan mode, rules and trust."""

import asyncio
from typing import cast

from ..conversation import prompts as wording
from ..permissions.settings_check import checked_settings
from ..session.controller import Controller
from ..session.front import Option, Question
from ..settings.loading import save_trust
from ..values.access import Mode
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.events import Event, TurnStarted
from ..values.submission import Submission
from .base import Choices, Command, fixed, one_of, show, text_of

MODES = {
    "ask": "review patches; ask before commands",
    "edits": "apply patches; ask before commands",
    "full-auto": "apply patches; run confined commands",
}


async def offer_plan(controller: Controller) -> None:
    """The question is withdrawn as soon as a message or a command has overtaken it."""
    options = (
        *(Option(mode, f"Start the work in {mode} mode", note) for mode, note in MODES.items()),
        Option("", "Keep planning", "/accept starts the work later"),
    )
    question = Question("Accept the plan?", options, unprompted=True)
    services, planned_in = controller.services, controller.conversation
    asking = asyncio.current_task()

    def withdraw(event: Event) -> None:
        answered = isinstance(event, TurnStarted) and event.conversation == planned_in.name
        if asking and (answered or not services.plan or controller.conversation is not planned_in):
            asking.cancel()

    if controller.runner.running:  # a queued message has answered already
        return
    controller.listeners.append(withdraw)
    try:
        async with services.asking:
            mode = await controller.front.choose(question)
    finally:
        controller.listeners.remove(withdraw)
    if mode:
        _start_work(controller, mode)
    elif mode is None:
        services.say("Plan mode is still on. /accept starts the work.")


def _start_work(controller: Controller, mode: str) -> None:
    controller.services.plan = False
    _set_mode(controller, mode)
    controller.send(Submission(Draft(wording.PLAN_ACCEPTED)))


def _set_mode(controller: Controller, mode: str) -> None:
    controller.services.permissions.mode = cast(Mode, mode)
    controller.services.changed()


async def _mode(controller: Controller, argument: Submission) -> None:
    if mode := await one_of(controller, argument, "Permission mode", MODES):
        _set_mode(controller, mode)


async def _plan(controller: Controller, argument: Submission) -> None:
    services = controller.services
    services.plan = bool(text_of(argument)) or not services.plan
    services.say(
        "Plan mode is on: nothing changes until you /accept a plan."
        if services.plan
        else "Plan mode is off."
    )
    if text_of(argument):
        controller.send(argument)
    elif services.log.entries:
        controller.keep_choices()
    services.changed()


async def _accept(controller: Controller, argument: Submission) -> None:
    if not controller.services.plan:
        raise MevedelError("There is no plan to accept, as Plan mode is off. /plan turns it on.")
    if not text_of(argument):
        _start_work(controller, controller.services.permissions.mode)
    elif mode := await one_of(controller, argument, "Permission mode", MODES):
        _start_work(controller, mode)


async def _permissions(controller: Controller, argument: Submission) -> None:
    permissions = controller.services.permissions
    verb, _, rule = text_of(argument).partition(" ")
    if verb == "forget":
        await asyncio.to_thread(permissions.forget, rule)
    elif verb:
        raise MevedelError("Use /permissions, or /permissions forget RULE.")
    show(controller, await asyncio.to_thread(permissions.describe))


async def _forgettable(controller: Controller) -> Choices:
    rules = await asyncio.to_thread(controller.services.permissions.remembered)
    return [(f"forget {rule}", "") for rule in rules]


async def _trust(controller: Controller, argument: Submission) -> None:
    services = controller.services
    files = (await asyncio.to_thread(checked_settings, services.places)).untrusted
    if not files:
        services.say("This workspace has no settings that wait for your trust.")
        return
    body = "\n\n".join(f"# {services.places.shown(file.path)}\n{file.text}" for file in files)
    options = (
        Option("", "Leave them unused", "their deny and ask rules hold all the same"),
        Option("trust", "Trust exactly this content", "it can run programs and change the model"),
    )
    if await controller.front.choose(Question("Trust these settings?", options, body)):
        await asyncio.to_thread(save_trust, services.places, files)
        controller.configure(await asyncio.to_thread(checked_settings, services.places))
        services.say("The workspace's settings are in use. Its keys and theme apply at next start.")


COMMANDS = (
    Command("mode", "[MODE]", "Set the permission mode", _mode, fixed(MODES)),
    Command("plan", "[MESSAGE]", "Turn Plan mode on or off", _plan),
    Command("accept", "[MODE]", "Accept the plan and start the work", _accept, fixed(MODES)),
    Command(
        "permissions",
        "[forget RULE]",
        "Show the rules and grants, or forget a rule",
        _permissions,
        _forgettable,
    ),
    Command("trust", "", "Review this workspace's settings, and trust them", _trust),
)
