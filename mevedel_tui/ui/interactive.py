"""What the two interactive fronts do alike: their start, and what follows a turn."""

import asyncio

from ..commands.submitting import send_off
from ..conversation.rewind import changes_in
from ..conversation.runner import Runner
from ..session.controller import Controller
from ..session.front import Front
from ..storage.log import SessionLog
from ..values.entries import ROOT, AgentState
from ..values.events import Ending, Event, Logged, Returned
from ..values.submission import Submission
from .presses import Pasted, Press
from .warm_up import warm_up


def begin(controller: Controller, front: Front, first: Submission | None) -> None:
    controller.watch(lambda event: _return_refused(controller, event))
    controller.turn_ended.append(lambda runner, ending: _follow_up(controller, runner, ending))
    controller.start(front)
    controller.spawn(warm_up(controller))
    controller.spawn(_keep_waiting_messages(controller))
    if controller.untrusted:
        controller.services.warn(
            "This workspace has settings that are not in use. /trust shows them."
        )
    if first:
        send_off(controller, first)
    elif not controller.models.available:
        from ..commands.models import pick_model

        controller.spawn(pick_model(controller))


def give_back(controller: Controller, press: Press) -> None:
    """Put in the composer what was typed at a dialog, and was no answer to it."""
    if isinstance(press, Pasted):
        controller.spawn(controller.composer.paste(press.text))
    else:
        controller.composer.type(press.text)


def agent_states(log: SessionLog) -> list[Logged]:
    """The last news of each agent, for a transcript that is read afresh."""
    states = {entry.conversation: entry for entry in log.entries if isinstance(entry, AgentState)}
    return [Logged(state, conversation=name) for name, state in states.items()]


async def _keep_waiting_messages(controller: Controller) -> None:
    """When the client closes they join the draft, which the next start shows again."""
    try:
        await asyncio.Future()
    finally:
        for runner in controller.runners.values():
            while waiting := runner.conversation.inbox.waiting:
                controller.hand_back(waiting.pop())


def _return_refused(controller: Controller, event: Event) -> None:
    if isinstance(event, Returned) and event.conversation in controller.runners:
        for message in reversed(event.messages):
            controller.hand_back(message)


def _follow_up(controller: Controller, runner: Runner, ending: Ending) -> None:
    from ..commands.directives import settle_directive
    from ..commands.modes import offer_plan

    if runner.conversation.name != ROOT:
        controller.spawn(settle_directive(controller, runner.conversation, ending))
    elif ending == "done" and controller.services.plan and _wrote_plan(runner):
        controller.spawn(offer_plan(controller))


def _wrote_plan(runner: Runner) -> bool:
    changes = changes_in(runner.conversation.last_turn)
    return any(change.path.startswith("work://plans/") for change in changes)
