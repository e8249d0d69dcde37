"""A box that rises from the bottom of the screen, and pushes the transcript up out of its way.

It is one widget that draws ready lines, so no text in it can be taken for markup.
"""

from typing import TypeVar

from msgspec import Struct
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.screen import ModalScreen

from ..rendering.chrome import BOX_EDGES, Hint, boxed, hints_line
from ..rendering.lines import Line, cells
from ..rendering.palette import Palette
from ..values.actions import Keymap
from ..values.text import one_line
from .guard import GuardedScreen
from .main_screen import MainScreen
from .panel import Panel
from .stack import afresh

WHEEL_LINES = 3
_EDGE_ROWS = 2
_NARROWEST = 12  # cells; a narrower terminal cuts the box

T = TypeVar("T")


class Stage(Struct, frozen=True):
    keymap: Keymap
    palette: Palette
    beneath: MainScreen | None = None


class Frame(Struct, frozen=True):
    """What a dialog shows. The texts may come from outside."""

    title: str
    body: list[Line]
    hints: list[Hint]
    corner: str = ""  # opposite the title
    foot: str = ""  # opposite the hints


class Dialog(ModalScreen[T], inherit_bindings=False):
    AUTO_FOCUS = ""
    DEFAULT_CSS = "Dialog { background: transparent; overflow: hidden; Panel { dock: bottom; } }"

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.keymap, self.palette, self._beneath = stage.keymap, stage.palette, stage.beneath
        self.panel = Panel()
        self.typing = False  # the user is writing a draft, which must then stay in view

    @property
    def listening(self) -> bool:
        return self.is_active

    def frame(self, width: int, height: int) -> Frame:
        """The body has this much room."""
        raise NotImplementedError

    async def press(self, key: events.Key) -> bool:
        """False leaves the key to the app."""
        raise NotImplementedError

    async def paste(self, text: str) -> bool:
        """False leaves the text to the composer."""
        return False

    def wheel(self, direction: int, y: int) -> None:
        """`y` counts from the first line of the body."""

    def compose(self) -> ComposeResult:
        yield self.panel

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not self.is_active:
            self.app.post_message(afresh(event))  # typed right after the answer
        else:
            await super().on_event(event)

    async def on_key(self, event: events.Key) -> None:
        if await self.press(event):
            event.stop().prevent_default()
            self.draw()

    async def on_paste(self, event: events.Paste) -> None:
        if self.listening and await self.paste(event.text):
            event.stop()
            self.draw()

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self._wheel(-1, event)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        self._wheel(1, event)

    def on_resize(self) -> None:
        self.draw()

    def on_screen_resume(self) -> None:
        self.draw()

    def body_row(self, event: events.MouseEvent) -> int:
        return event.screen_y - self.panel.region.y - 1

    def draw(self) -> None:
        if not (self.panel.drawable and self in self.app.screen_stack):
            return
        width, height = max(self.app.size.width, _NARROWEST), self.app.size.height
        floor = self._beneath.floor(self.typing) if self._beneath else 0
        lines = self._boxed(
            self.frame(width - BOX_EDGES, max(1, height - floor - _EDGE_ROWS)), width
        )
        if self._beneath:
            self._beneath.make_room(floor + len(lines) + 1)
        self.panel.styles.offset = (0, -floor)
        self.panel.show(lines, self.palette.base)

    def _wheel(self, direction: int, event: events.MouseEvent) -> None:
        if self._beneath and event.screen_y < self.panel.region.y:
            transcript = self._beneath.transcript
            (transcript.on_mouse_scroll_down if direction > 0 else transcript.on_mouse_scroll_up)()
        else:
            self.wheel(direction, self.body_row(event))
            self.draw()

    def _boxed(self, frame: Frame, width: int) -> list[Line]:
        palette = self.palette
        title = [Segment(one_line(frame.title), palette.strong)]
        corner = [Segment(one_line(frame.corner), palette.muted)]
        foot = [Segment(one_line(frame.foot), palette.muted)]
        hints = self.footer(frame.hints, width - 2 * BOX_EDGES - cells(foot))
        return boxed(frame.body, (title, corner), (hints, foot), width, palette.accent)

    def footer(self, hints: list[Hint], width: int) -> Line:
        return hints_line(hints, width, self.palette)


class GuardedDialog(Dialog[T], GuardedScreen[T]):
    @property
    def listening(self) -> bool:
        return self.is_active and not self.guarded

    def guard_changed(self) -> None:
        self.call_next(self.draw)

    def footer(self, hints: list[Hint], width: int) -> Line:
        if not (self.guarded and self.typing):
            return super().footer(hints, width)
        where = "Your keys still go to the draft. " if self._beneath else ""
        return [Segment(f"{where}Pause to answer.", self.palette.warning)]
