"""Above the composer: the waiting messages, and what each mention of the draft would come to."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path

from ..mentions.grammar import spans
from ..values.bill import money
from ..values.errors import MevedelError
from ..values.events import Event, Replaced, StatusChanged, TurnEnded
from ..values.expansion import MentionReport, short_label
from ..values.status import WaitingMessage
from ..values.text import compact_number, counted, one_line
from .interface import Interface
from .status import Cell, Tone, fullness

_PAUSE = 0.08  # in typing, before the disk is consulted
_GLIMPSE = 400  # characters of a waiting message
_WAITING_TONES: dict[str, Tone] = {"held": "warning", "steering": "accent"}
_TONES: dict[str, Tone] = {
    "new": "text",
    "changed": "accent",
    "unchanged": "muted",
    "at send": "muted",
    "needs permission": "warning",
    "too large": "warning",
}


def waiting_row(waiting: WaitingMessage) -> tuple[Cell, Cell]:
    """What will become of a message, and its start."""
    state = Cell(waiting.state, _WAITING_TONES.get(waiting.state, "muted"))
    return state, Cell(one_line(waiting.message.draft.text[:_GLIMPSE]), "text")


def waiting_advice(interface: Interface) -> str:
    label = interface.keymap.label
    edit = f"{label('app.edit_queued')} edits"
    return edit if interface.status.running else f"{label('composer.send')} sends, {edit}"


class Tray:
    def __init__(self, interface: Interface, changed: Callable[[], None]) -> None:
        self.reports: tuple[MentionReport, ...] = ()
        self._tokens = 0
        self._dollars: float | None = None
        self._interface = interface
        self._changed = changed
        self._asked: object = None
        self._stale = False
        self._working = False
        interface.composer.watch(self._draft_changed)
        interface.watch(self._hear)

    def rows(self) -> list[tuple[Cell, Cell, Cell, Cell]]:
        """Each mention's label, state, tokens and note."""
        key = self._interface.keymap.label("app.grant")
        return [
            (
                Cell(one_line(short_label(report.label)), "text"),
                Cell(report.state, _TONES.get(report.state, "error")),
                Cell(f"~{compact_number(report.tokens)} tokens" if report.tokens else ""),
                Cell(one_line(f"{key} grants it" if report.grant else report.note)),
            )
            for report in self.reports
        ]

    def total(self) -> Cell:
        if not (self._tokens and (window := self._interface.status.model.window)):
            return Cell("")
        text = f"request ~{compact_number(self._tokens)} of {compact_number(window)} tokens"
        text += ", cost unknown" if self._dollars is None else f", ~{money(self._dollars)}"
        return Cell(text, fullness(self._tokens / window))

    def grant(self) -> str:
        """Give the same exact-file grants as a drop does, and say so. Only what is shown counts."""
        paths = {Path(report.grant) for report in self.reports if report.grant}
        for path in paths:
            self._interface.composer.grant(path)
        return f"Granted {counted(len(paths), 'file')}" if paths else "No mention needs a grant"

    def _hear(self, event: Event) -> None:
        if isinstance(event, TurnEnded | Replaced | StatusChanged):
            self._look_again()

    def _draft_changed(self) -> None:
        composer = self._interface.composer
        asked = composer.draft, composer.grants, bool(composer.menu)
        if asked != self._asked:
            self._asked = asked
            self._look_again()

    def _look_again(self) -> None:
        """Work out the rows anew.

        Rows also go only after the pause, since a send should not wait for that layout.
        """
        text = self._interface.composer.draft.text
        if not (self.reports or "@" in text or "$" in text):
            return
        self._stale = True
        if not self._working:
            self._working = True
            self._interface.spawn(self._keep_up())

    async def _keep_up(self) -> None:
        try:
            while self._stale:
                self._stale = False
                await asyncio.sleep(_PAUSE)
                if not self._stale and not self._interface.composer.menu:
                    await self._look()
        finally:
            self._working = False

    async def _look(self) -> None:
        from ..commands.dispatch import is_shell_line
        from ..session.preview import WeighMentions

        composer = self._interface.composer
        submission = self._interface.drafted()
        mentions = await asyncio.to_thread(spans, submission.draft)
        if not (mentions and self._interface.status.model.name) or is_shell_line(submission.draft):
            self._show((), 0)
            return
        try:
            costs = await self._interface.session.request(WeighMentions(submission))
        except MevedelError as error:
            self._show((MentionReport("file", "this draft", "invalid", note=str(error)),), 0)
            return
        if composer.draft.text:
            self._show(costs.reports, costs.tokens, costs.attached, costs.dollars)

    def _show(
        self,
        reports: tuple[MentionReport, ...],
        tokens: int,
        attached: Iterable[str] = (),
        dollars: float | None = None,
    ) -> None:
        self._interface.composer.confirm(frozenset(attached))
        if (reports, tokens, dollars) != (self.reports, self._tokens, self._dollars):
            self.reports, self._tokens, self._dollars = reports, tokens, dollars
            self._changed()
