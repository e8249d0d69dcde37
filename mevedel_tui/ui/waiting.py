"""The messages that have not reached the model yet, and what will become of each."""

from ..session.controller import Controller
from ..values.events import Event, TurnStarted
from ..values.submission import Submission
from ..values.text import one_line
from .status import Cell

_GLIMPSE = 400  # characters


class Waiting:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._opener: Submission | None = None  # the message that the running turn is for
        controller.watch(self._hear)

    @property
    def messages(self) -> list[Submission]:
        return self._controller.conversation.inbox.waiting

    def row(self, message: Submission) -> tuple[Cell, Cell]:
        return self._state(message), Cell(one_line(message.draft.text[:_GLIMPSE]), "text")

    def advice(self) -> str:
        label = self._controller.keymap.label
        edit = f"{label('app.edit_queued')} edits"
        return (
            edit if self._controller.runner.running else f"{label('composer.send')} sends, {edit}"
        )

    def _state(self, message: Submission) -> Cell:
        if not self._controller.runner.running:
            return Cell("held", "warning")
        if message == self._opener:
            return Cell("sending")
        return Cell("queued") if message.queued else Cell("steering", "accent")

    def _hear(self, event: Event) -> None:
        conversation = self._controller.conversation
        if isinstance(event, TurnStarted) and event.conversation == conversation.name:
            self._opener = conversation.inbox.next(turn_over=True)
