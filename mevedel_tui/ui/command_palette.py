"""The palette: every command and every action of the app in one list. The draft is left alone."""

from ..commands.table import COMMANDS
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.actions import ACTIONS, Keymap
from ..values.draft import Draft
from ..values.submission import Submission

_ONLY_AS_KEYS = ("app.palette", "app.cancel", "app.page_up", "app.page_down")


async def find_and_run(controller: Controller) -> None:
    question = Question("Commands and actions", _options(controller.keymap))
    if not (key := await controller.front.choose(question)):
        return
    if command := COMMANDS.get(key):
        await command.run(controller, Submission(Draft()))
    else:
        await controller.front.perform(key.removeprefix("app."))


def _options(keymap: Keymap) -> tuple[Option, ...]:
    actions = (each for each in ACTIONS if each.scope == "app" and each.name not in _ONLY_AS_KEYS)
    return (
        *(Option(name, f"/{name}", command.summary) for name, command in COMMANDS.items()),
        *(Option(each.name, keymap.label(each.name) or each.name, each.help) for each in actions),
    )
