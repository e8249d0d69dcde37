"""The dialog for a call that needs the user's consent. All of what is asked can be read in it."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Literal

from rich.segment import Segment

from ...permissions.rules import RuleError, parse_rule
from ...values.actions import Keymap
from ...values.approvals import Answer, Approval
from ...values.entries import ROOT
from ...values.text import one_line, tool_label
from ..presses import Key
from ..text import highlighting
from ..text.chrome import key_lines
from ..text.lines import Line, fill, fold, hang, shown, split_lines
from ..text.palette import Palette
from ..text.scroll import WHEEL_LINES, Piece, Scroll, blank, prose, text_pieces
from .base import DialogContent
from .consent import Consent, KeyEffect
from .text_entry import TextEntry

_QUESTIONS = {"Bash": "Run this command?", "Read": "Read this?"}
_OPTIONS: dict[str, tuple[str, KeyEffect]] = {
    "once": ("allow once", "answer"),
    "session": ("for this session", "lasting answer"),
    "always": ("always (saved)", "lasting answer"),
    "edit_rule": ("edit rule", "field"),
    "deny": ("deny", "answer"),
    "explain": ("deny, say why", "reason"),
    "escalate": ("run once outside the sandbox", "lasting answer"),
}
_NEED_A_RULE = ("session", "always", "edit_rule")


class CallApproval(Consent):
    """The dialog that asks whether a tool call may run.

    A rule is kept only as the user last saw it, and only if it is well formed.
    """

    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette)
        self._approval = approval
        self._rules = list(approval.rules)
        self._edited: int | None = None  # the rule that is being typed
        lacking = [*_NEED_A_RULE * (not self._rules), *["escalate"] * (not approval.may_escalate)]
        self._offered = [name for name in _OPTIONS if name not in lacking]
        self._language = "bash" if approval.tool == "Bash" else ""
        self._request = Scroll(self._pieces())

    async def prepare(self) -> None:
        await highlighting.ready(self._language)

    def sheet(self, width: int, height: int) -> DialogContent:
        tool, label = self._approval.tool, self.keymap.label
        if self.entry:
            keys, hints = self.entry.lines(width), self.entry.hints
        else:
            options = ((label(f"approval.{name}"), _OPTIONS[name][0]) for name in self._offered)
            keys = key_lines(options, width, self.palette)
            hints = [(label("app.cancel"), "interrupt")]
        request = self._request.window(width, height - len(keys) - 1)
        more = f"↓ there is more of it below: {label('app.page_down')}" * bool(self._request.below)
        body = [*request, [Segment(more, self.palette.warning)]]
        host = self._approval.host
        question = (
            f"Connect to {host}?" if host else _QUESTIONS.get(tool, f"Allow {tool_label(tool)}?")
        )
        if self._approval.background:
            question = "Start this command as a background job?"
        return DialogContent(
            question, body, hints, asker_of(self._approval), self._request.more, keys
        )

    @property
    def words(self) -> str:
        return super().words if self._edited is None else ""

    def effect(self, key: str) -> KeyEffect | None:
        action = self.keymap.action("approval", key) or ""
        if action in self._offered:
            return _OPTIONS[action][1]
        return "step" if action.startswith("scroll_") else None

    def ask_why(self, first: Key | None) -> TextEntry:
        self.entry = TextEntry("Deny, and tell the model why", self.keymap, self.palette)
        return self.entry

    def choose(self, key: str) -> bool:
        match action := self.keymap.action("approval", key) or self.keymap.action("app", key):
            case "page_up" | "page_down":
                self._request.move(self._request.page_rows * (1 if action == "page_down" else -1))
            case "scroll_up" | "scroll_down":
                self._request.move(WHEEL_LINES if action == "scroll_down" else -WHEEL_LINES)
            case "once" | "deny":
                self.close(Answer(action == "once"))
            case "escalate" if action in self._offered:
                self.close(Answer(True, escalate=True))
            case "explain":
                self.ask_why(None)
            case "session" | "always" if self._rules:
                scope: Literal["session", "always"] = "session" if action == "session" else "always"
                self.close(Answer(True, scope, tuple(self._rules)))
            case "edit_rule" if self._rules:
                self._edit_rule(0, self._rules[0])
            case _:
                return False
        return True

    def entered(self, text: str | None) -> None:
        edited, self._edited = self._edited, None
        if text is not None and edited is None:
            self.close(Answer(False, why=text.strip()))
        elif text is not None and edited is not None:
            self._take_rule(edited, text)

    def wheel(self, rows: int, y: int) -> None:
        self._request.move(rows)

    def _edit_rule(self, index: int, text: str, problem: str = "") -> None:
        title = f"Rule {index + 1} of {len(self._rules)}" if len(self._rules) > 1 else "Rule"
        self.entry, self._edited = TextEntry(title, self.keymap, self.palette, text), index
        if problem:
            self.entry.question = Segment(one_line(problem), self.palette.error)

    def _take_rule(self, index: int, text: str) -> None:
        try:
            rule = parse_rule(text).text
        except RuleError as error:
            return self._edit_rule(index, text, str(error))
        if rule != self._rules[index]:
            self._rules[index] = rule
            self._request = Scroll(self._pieces())
            self._request.to_end()
        if index + 1 < len(self._rules):
            self._edit_rule(index + 1, self._rules[index + 1])

    def _pieces(self) -> Iterator[Piece]:
        """The reason comes first, so that no command is long enough to push it out of view."""
        approval, palette = self._approval, self.palette
        yield from (prose(*reason_of(approval, palette)), blank)
        for piece in text_pieces(approval.title, self._language, palette):
            yield partial(_set_off, piece, palette)
        if self._rules:
            yield blank
            yield from (partial(_rule, rule, palette) for rule in self._rules)


def asker_of(approval: Approval) -> str:
    """The agent that asks, in words. Empty for the main conversation."""
    name = approval.conversation
    return "" if name == ROOT else name.replace(f"{ROOT}/", "agent ").replace("/", " ")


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
