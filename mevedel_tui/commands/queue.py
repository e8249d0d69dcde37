"""Turns that have yet to happen: a retry, and the queue."""

from ..conversation.context import Context
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.entries import Reply, Segment
from ..values.errors import MevedelError
from ..values.submission import Submission
from .base import Command


async def _retry(controller: Controller, argument: Submission) -> None:
    controller.services.log.save()  # which may be all that had failed
    context = controller.conversation.context
    if not context.entries or _is_settled(context):
        raise MevedelError("There is nothing to retry. /rewind goes back to an earlier message.")
    controller.runner.retry()


def _is_settled(context: Context) -> bool:
    last = context.entries[-1]
    if isinstance(last, Segment):
        return not last.summary  # a compaction in the middle of a turn leaves only the summary
    if not isinstance(last, Reply):
        return False
    return last.stop == "done" and bool(last.message.text.strip()) and not last.message.calls


async def _queue(controller: Controller, argument: Submission) -> None:
    inbox = controller.conversation.inbox
    if not (waiting := list(inbox.waiting)):
        raise MevedelError("No message is waiting.")
    options = tuple(
        Option(str(at), each.draft.text[:200], "queued" if each.queued else "steers")
        for at, each in enumerate(waiting)
    )
    if (key := await controller.front.choose(Question("Waiting messages", options))) is None:
        return
    actions = (Option("edit", "Edit it"), Option("remove", "Remove it"))
    chosen = waiting[int(key)]
    if action := await controller.front.choose(
        Question("This message", actions, chosen.draft.text)
    ):
        if not inbox.remove(chosen):
            raise MevedelError("That message has gone to the model already.")
        if action == "edit":
            controller.hand_back(chosen)
        controller.services.changed()


COMMANDS = (
    Command("retry", "", "Ask again after a failure or an interrupt", _retry),
    Command("queue", "", "Edit or remove a waiting message", _queue),
)
