"""The context tray: what each mention of the draft would come to, kept up as the user types."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path

from ..commands.submitting import is_shell_line
from ..mentions.grammar import spans
from ..session.controller import Controller
from ..values.errors import MevedelError
from ..values.events import Changed, Event, Replaced, TurnEnded
from ..values.expansion import MentionReport
from ..values.submission import Submission
from ..values.text import compact_number, counted, one_line
from .status import Cell, Tone, fullness

_PAUSE = 0.08  # in typing, before the disk is consulted
_TONES: dict[str, Tone] = {
    "new": "text",
    "changed": "accent",
    "unchanged": "muted",
    "at send": "muted",
    "needs permission": "warning",
    "too large": "warning",
}


class Tray:
    def __init__(self, controller: Controller, changed: Callable[[], None]) -> None:
        self.reports: tuple[MentionReport, ...] = ()
        self._tokens = 0
        self._controller = controller
        self._changed = changed
        self._asked: object = None
        self._stale = False
        self._working = False
        controller.composer.watch(self._draft_changed)
        controller.watch(self._hear)

    def rows(self) -> list[tuple[Cell, Cell, Cell, Cell]]:
        """Each mention's label, state, tokens and note."""
        key = self._controller.keymap.label("app.grant")
        return [
            (
                Cell(one_line(report.label), "text"),
                Cell(report.state, _TONES.get(report.state, "error")),
                Cell(f"~{compact_number(report.tokens)} tokens" if report.tokens else ""),
                Cell(one_line(f"{key} grants it" if report.grant else report.note)),
            )
            for report in self.reports
        ]

    def total(self) -> Cell:
        if not (self._tokens and (model := self._controller.services.model)):
            return Cell("")
        text = f"request ~{compact_number(self._tokens)} of {compact_number(model.window)} tokens"
        return Cell(text, fullness(self._tokens / model.window))

    def grant(self) -> str:
        """Give the same exact-file grants as a drop does, and say so. Only what is shown counts."""
        paths = {Path(report.grant) for report in self.reports if report.grant}
        for path in paths:
            self._controller.composer.grant(path)
        return f"Granted {counted(len(paths), 'file')}" if paths else "No mention needs a grant"

    def _hear(self, event: Event) -> None:
        if isinstance(event, TurnEnded | Replaced | Changed):
            self._look_again()

    def _draft_changed(self) -> None:
        composer = self._controller.composer
        asked = composer.draft, composer.grants, bool(composer.menu)
        if asked != self._asked:
            self._asked = asked
            self._look_again()

    def _look_again(self) -> None:
        """Rows also go only after the pause, since a send should not wait for that layout."""
        text = self._controller.composer.draft.text
        if not (self.reports or "@" in text or "$" in text):
            return
        self._stale = True
        if not self._working:
            self._working = True
            self._controller.spawn(self._keep_up())

    async def _keep_up(self) -> None:
        try:
            while self._stale:
                self._stale = False
                await asyncio.sleep(_PAUSE)
                if not self._stale and not self._controller.composer.menu:
                    await self._look()
        finally:
            self._working = False

    async def _look(self) -> None:
        from ..session.preview import peek

        composer = self._controller.composer
        submission = Submission(composer.draft, frozenset(map(str, composer.grants)))
        mentions = await asyncio.to_thread(spans, submission.draft)
        if not (mentions and self._controller.services.model) or is_shell_line(submission.draft):
            self._show((), 0)
            return
        try:
            gathered = await peek(self._controller.conversation, submission)
        except MevedelError as error:
            self._show((MentionReport("file", "this draft", "invalid", note=str(error)),), 0)
            return
        if composer.draft.text:
            self._show(gathered.expansion.reports, gathered.tokens, gathered.expansion.attached)

    def _show(
        self, reports: tuple[MentionReport, ...], tokens: int, attached: Iterable[str] = ()
    ) -> None:
        self._controller.composer.confirm(frozenset(attached))
        if (reports, tokens) != (self.reports, self._tokens):
            self.reports, self._tokens = reports, tokens
            self._changed()
