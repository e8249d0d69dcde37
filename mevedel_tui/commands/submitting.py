"""What Enter does. The draft leaves the composer at once, and comes back if it is refused."""

from ..session.controller import Controller
from ..values.draft import Draft
from ..values.submission import Submission


def submit(controller: Controller, queued: bool = False) -> None:
    if controller.composer.draft.text.strip():
        draft, grants = controller.composer.take()
        send_off(controller, Submission(draft, frozenset(map(str, grants)), queued))
    elif controller.conversation.inbox.waiting:
        controller.runner.resume()


def send_off(controller: Controller, submission: Submission) -> None:
    from .dispatch import dispatch

    controller.spawn(dispatch(controller, submission))


def take_back_last(controller: Controller) -> None:
    if waiting := controller.conversation.inbox.waiting:
        controller.hand_back(waiting.pop())
        controller.services.changed()


def is_shell_line(draft: Draft) -> bool:
    return draft.text.startswith("!") and not starts_with_paste(draft)


def starts_with_paste(draft: Draft) -> bool:
    return bool(draft.pastes) and draft.pastes[0].start == 0
