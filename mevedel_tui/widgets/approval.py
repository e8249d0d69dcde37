"""The dialog for a call that needs the user's consent. All of what is asked can be read in it."""

from rich.segment import Segment
from textual import events

from ..controller.approving import Approving, Entry
from ..rendering.approval import option_lines, request_pieces
from ..rendering.lines import Line, wrap
from ..rendering.scroll import Scroll
from ..values.approvals import Answer, Approval
from ..values.text import one_line
from .dialog import WHEEL_LINES, Frame, GuardedDialog, Stage
from .entry import entry_hints
from .line_field import LineField

_PROBLEM_ROWS = 3


class ApprovalDialog(GuardedDialog[Answer]):
    def __init__(self, approval: Approval, stage: Stage) -> None:
        super().__init__(stage)
        self._flow = Approving(approval)
        self._request = Scroll(request_pieces(self._flow, self.palette))
        self._field = LineField(self.keymap)

    def frame(self, width: int, height: int) -> Frame:
        flow, keymap = self._flow, self.keymap
        if flow.entry:
            controls, hints = self._entry_lines(flow.entry, width), entry_hints(keymap)
        else:
            controls = option_lines(flow, keymap, width, self.palette)
            hints = [(keymap.label("app.cancel"), "interrupt the turn")]
        request = self._request.window(width, height - len(controls) - 1)
        more = "↓ there is more of it below" * self._request.more_below
        body = [*request, [Segment(more, self.palette.warning)], *controls]
        return Frame(flow.question, body, hints, flow.asker, self._request.more)

    async def press(self, key: events.Key) -> bool:
        if self._flow.entry:
            return self._edit(key)
        action = self.keymap.action("approval", key.key)
        if action in ("scroll_up", "scroll_down"):
            self.wheel(1 if action == "scroll_down" else -1, 0)
        elif action:
            self._go_on(self._flow.choose(action))
        return bool(action)

    async def paste(self, text: str) -> bool:
        if self._flow.entry:
            self._field.paste(text)
        return bool(self._flow.entry)

    def wheel(self, direction: int, y: int) -> None:
        self._request.move(direction * WHEEL_LINES)

    def _edit(self, key: events.Key) -> bool:
        action = self.keymap.action("picker", key.key)
        if action not in ("choose", "cancel"):
            return self._field.press(key)
        rules = list(self._flow.rules)
        self._go_on(self._flow.enter(self._field.text if action == "choose" else None))
        if rules != self._flow.rules:
            self._request = Scroll(request_pieces(self._flow, self.palette))
            self._request.to_end()
        return True

    def _go_on(self, answer: Answer | None) -> None:
        if answer:
            self.dismiss(answer)
        elif entry := self._flow.entry:
            self._field = LineField(self.keymap, entry.initial)

    def _entry_lines(self, entry: Entry, width: int) -> list[Line]:
        palette = self.palette
        problem = wrap([Segment(one_line(entry.problem), palette.error)], width)[:_PROBLEM_ROWS]
        heading = problem if entry.problem else [[Segment(entry.title, palette.strong)]]
        return [*heading, self._field.line(width, palette)]
