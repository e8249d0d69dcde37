"""The dialog for a call that needs the user's consent. All of what is asked can be read in it."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.approvals import Answer, Approval
from ...values.text import one_line
from ..presses import Key
from ..text import highlighting as code
from ..text.chrome import key_lines
from ..text.lines import Line, fill, fold, hang, shown, split_lines
from ..text.palette import Palette
from ..text.scroll import WHEEL_LINES, Piece, Scroll, blank, prose, text_pieces
from .approving import Approving, asker_of
from .base import Sheet
from .consent import Consent, Effect
from .entry import TextEntry

_EFFECTS: dict[str, Effect] = {
    "once": "answer",
    "deny": "answer",
    "session": "lasting answer",
    "always": "lasting answer",
    "edit_rule": "field",
    "explain": "reason",
}


class CallApproval(Consent):
    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette)
        self._flow = Approving(approval)
        self._language = "bash" if approval.tool == "Bash" else ""
        self._request = Scroll(self._pieces())

    async def prepare(self) -> None:
        await code.ready(self._language)

    def sheet(self, width: int, height: int) -> Sheet:
        flow, label = self._flow, self.keymap.label
        if self.entry:
            keys, hints = self.entry.lines(width), self.entry.hints
        else:
            options = ((label(f"approval.{name}"), words) for name, words in flow.options.items())
            keys = key_lines(options, width, self.palette)
            hints = [(label("app.cancel"), "interrupt the turn")]
        request = self._request.window(width, height - len(keys) - 1)
        more = "↓ there is more of it below" if self._request.below else ""
        body = [*request, [Segment(more, self.palette.warning)]]
        return Sheet(flow.question, body, hints, asker_of(flow.approval), self._request.more, keys)

    @property
    def words(self) -> str:
        is_rule = self._flow.entry and self._flow.entry.rule is not None
        return "" if is_rule else super().words

    def effect(self, key: str) -> Effect | None:
        action = self.keymap.action("approval", key) or ""
        if action in self._flow.options:
            return _EFFECTS[action]
        return "step" if action.startswith("scroll_") else None

    def ask_why(self, first: Key | None) -> TextEntry:
        self._go_on(self._flow.choose("explain"))
        assert self.entry
        return self.entry

    def choose(self, key: str) -> bool:
        action = self.keymap.action("approval", key)
        if action in ("scroll_up", "scroll_down"):
            self._request.move(WHEEL_LINES if action == "scroll_down" else -WHEEL_LINES)
        elif action:
            self._go_on(self._flow.choose(action))
        return bool(action)

    def entered(self, text: str | None) -> None:
        rules = list(self._flow.rules)
        self._go_on(self._flow.enter(text))
        if rules != self._flow.rules:
            self._request = Scroll(self._pieces())
            self._request.to_end()

    def wheel(self, rows: int, y: int) -> None:
        self._request.move(rows)

    def _go_on(self, answer: Answer | None) -> None:
        if answer:
            self.close(answer)
        elif wanted := self._flow.entry:
            self.entry = TextEntry(wanted.title, self.keymap, self.palette, wanted.initial)
            if wanted.problem:
                self.entry.question = Segment(one_line(wanted.problem), self.palette.error)

    def _pieces(self) -> Iterator[Piece]:
        """The reason comes first, so that no command is long enough to push it out of view."""
        flow, palette = self._flow, self.palette
        yield from (prose(*reason_of(flow.approval, palette)), blank)
        for piece in text_pieces(flow.approval.title, self._language, palette):
            yield partial(_set_off, piece, palette)
        if flow.rules:
            yield blank
            yield from (partial(_rule, rule, palette) for rule in flow.rules)


def reason_of(approval: Approval, palette: Palette) -> Line:
    parts = f"Asking because {one_line(approval.reason)}.".split("`")
    return list(map(Segment, parts, cycle((palette.muted, palette.text))))


def _set_off(piece: Piece, palette: Palette, width: int) -> list[Line]:
    bar = Segment("▎ ", palette.accent)
    return [fill([bar, *line], width, palette.panel) for line in piece(width - 2)]


def _rule(rule: str, palette: Palette, width: int) -> list[Line]:
    label = Segment("Rule to keep: ", palette.muted)
    lines = split_lines([Segment(shown(rule), palette.code)])
    return hang([row for line in lines for row in fold(line, width - len(label.text))], [label])
