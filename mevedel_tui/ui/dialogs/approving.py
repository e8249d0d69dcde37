"""An approval that has no diff, from the question to the answer. Every front draws this state.

A rule is kept only as the user last saw it, and only if it is well formed.
"""

from msgspec import Struct

from ...permissions.rules import RuleError, parse_rule
from ...values.approvals import Answer, Approval
from ...values.entries import ROOT

_QUESTIONS = {"Bash": "Run this command?", "Read": "Read this?"}
_OPTIONS = {
    "once": "allow once",
    "session": "this session",
    "always": "always",
    "edit_rule": "edit rule",
    "deny": "deny",
    "explain": "deny, say why",
}
_WHY = "Deny, and tell the model why"
_NEED_A_RULE = ("session", "always", "edit_rule")


class Entry(Struct, frozen=True):
    """A line of text that is wanted before the approval goes on."""

    title: str
    initial: str = ""
    problem: str = ""  # with what was entered before
    rule: int | None = None  # which one is edited; None for the reason of a denial


def asker_of(approval: Approval) -> str:
    """Empty for the main conversation."""
    name = approval.conversation
    return "" if name == ROOT else name.replace(f"{ROOT}/", "agent ").replace("/", " ")


class Approving:
    """While `entry` is set, a front calls `enter`. Otherwise it calls `choose`."""

    def __init__(self, approval: Approval) -> None:
        self.approval = approval
        self.rules = list(approval.rules)
        self.entry: Entry | None = None

    @property
    def question(self) -> str:
        return _QUESTIONS.get(self.approval.tool, f"Allow {self.approval.tool}?")

    @property
    def options(self) -> dict[str, str]:
        """The `approval` actions on offer, each with its words."""
        return {n: words for n, words in _OPTIONS.items() if self.rules or n not in _NEED_A_RULE}

    def choose(self, action: str) -> Answer | None:
        if action not in self.options:
            return None
        if action in ("edit_rule", "explain"):
            self.entry = self._rule(0) if action == "edit_rule" else Entry(_WHY)
            return None
        if action in ("session", "always"):
            return Answer(True, "session" if action == "session" else "always", tuple(self.rules))
        return Answer(action == "once")

    def enter(self, text: str | None) -> Answer | None:
        """None goes back to the options."""
        entry, self.entry = self.entry, None
        if entry is None or text is None:
            return None
        if entry.rule is None:
            return Answer(False, why=text.strip())
        try:
            self.rules[entry.rule] = parse_rule(text).text
        except RuleError as error:
            self.entry = Entry(entry.title, text, str(error), entry.rule)
        else:
            self.entry = self._rule(entry.rule + 1)
        return None

    def _rule(self, index: int) -> Entry | None:
        if index == (count := len(self.rules)):
            return None
        title = f"Rule {index + 1} of {count}" if count > 1 else "Rule"
        return Entry(title, self.rules[index], rule=index)
