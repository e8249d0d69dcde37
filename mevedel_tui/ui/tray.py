"""Above the composer: the waiting messages, and what each mention of the draft would come to."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.segment import Segment

from ..mentions.grammar import spans
from ..values.bill import money
from ..values.errors import MevedelError
from ..values.events import Event, Replaced, StatusChanged, TurnEnded
from ..values.expansion import MentionReport, short_label
from ..values.status import WaitingMessage
from ..values.text import compact_number, counted, one_line
from .interface import Interface
from .status import Cell, Tone, fullness
from .text.chrome import GAP, cell_segment, padded, ruled, spread
from .text.lines import Line, cells, clip, clip_start
from .text.palette import Palette

_MentionRow = tuple[Cell, Cell, Cell, Cell]  # its label, state, tokens and note

MAX_WAITING_ROWS = 3
_WAITING_CHARACTERS = 400
_PAUSE = 0.08  # in typing, before the disk is consulted
_MARKS = {"text": "+", "accent": "~", "muted": "=", "warning": "!", "error": "✗"}
_WAITING_TONES: dict[str, Tone] = {"held": "warning", "steering": "accent"}
_TONES: dict[str, Tone] = {
    "new": "text",
    "changed": "accent",
    "unchanged": "muted",
    "at send": "muted",
    "needs permission": "warning",
    "too large": "warning",
}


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

    def lines(self, width: int, height: int, palette: Palette) -> list[Line]:
        rows = self._rows()
        return tray_lines(rows, self._total(), width, height, palette) if rows else []

    def _rows(self) -> list[_MentionRow]:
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

    def _total(self) -> Cell:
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


def waiting_lines(
    waiting: Sequence[WaitingMessage], interface: Interface, width: int, palette: Palette
) -> list[Line]:
    """Draw the newest of the messages that wait, with the keys that act on the last."""
    label = interface.keymap.label
    lines = [_waiting_line(each, palette) for each in waiting[-MAX_WAITING_ROWS:]]
    earlier = f"{len(waiting) - len(lines):,} earlier · " * (len(waiting) > len(lines))
    sends = f"{label('composer.send')} sends, " * (not interface.status.running)
    advice = [Segment(f"{earlier}{sends}{label('app.edit_queued')} edits", palette.muted)]
    last = (spread(line, advice, width) for line in lines[-1:])
    return [*(clip(line, width) for line in lines[:-1]), *last]


def _waiting_line(waiting: WaitingMessage, palette: Palette) -> Line:
    state = Cell(waiting.state, _WAITING_TONES.get(waiting.state, "muted"))
    return [
        Segment("↳ ", palette.muted),
        *padded([cell_segment(state, palette)], len("steering") + GAP),
        Segment(one_line(waiting.message.draft.text[:_WAITING_CHARACTERS]), palette.text),
    ]


def tray_lines(
    rows: Sequence[_MentionRow],
    total: Cell,
    width: int,
    height: int,
    palette: Palette,
) -> list[Line]:
    """The total, then a row for each mention. If not all fit, those that need a look come first."""
    shown = rows
    if len(rows) >= height:
        shown = sorted(rows, key=lambda row: _precedence(row[1]))[: height - 1]
    widths = [max((cell_len(row[at].text) for row in shown), default=0) for at in range(3)]
    widths[0] = min(widths[0], width // 2)
    lines: list[Line] = []
    spare = height - 1 - len(shown)
    for row in shown:
        line, (_, state, _, note) = _mention(row, widths, palette), row
        if spare and state.tone in ("warning", "error") and note.text and cells(line) > width:
            spare -= 1  # its note says what to do, so that gets a line of its own
            lines.append(clip(line[:-1], width))
            line = [Segment(f"  {note.text}", palette.muted)]
        lines.append(clip(line, width))
    hidden = len(rows) - len(shown)
    title = Segment(
        f"{len(shown)} of {len(rows):,} mentions" if hidden else "Mentions", palette.muted
    )
    return [ruled([title], [cell_segment(total, palette)], width, palette), *lines]


def _precedence(state: Cell) -> tuple[bool, bool]:
    """What a send would fetch leads even the problems, since sending is the user's grant for it."""
    return state.text != "at send", state.tone not in ("warning", "error")


def _mention(row: _MentionRow, widths: list[int], palette: Palette) -> Line:
    label, state, tokens, note = row
    ink = palette.text if state.tone == "error" else palette.mention
    gap = " " * GAP if note.text and widths[2] else ""
    return [
        cell_segment(Cell(f"{_MARKS[state.tone]} ", state.tone), palette),
        *padded(clip_start([Segment(label.text, ink)], widths[0]), widths[0] + GAP),
        *padded([cell_segment(state, palette)], widths[1] + GAP),
        Segment(tokens.text.rjust(widths[2]), palette.muted),
        Segment(gap + note.text, palette.muted),
    ]
