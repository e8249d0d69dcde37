"""Many decisions make one: the strictest wins, and no reason for it is lost."""

from collections.abc import Iterable

from ..values.access import Boundary, Decision
from .rules import Rule

ALLOW = Decision("allow")
MAX_REASONS = 3

_STRICTNESS = ("allow", "review", "ask", "deny")


def strictest(decisions: Iterable[Decision]) -> Decision:
    held = [decision for decision in decisions if decision.verdict != "allow"]
    if not held:
        return ALLOW
    verdict = max((decision.verdict for decision in held), key=_STRICTNESS.index)
    reasons = list(dict.fromkeys(each.reason for each in held if each.verdict == verdict))
    if len(reasons) > MAX_REASONS:
        reasons[MAX_REASONS:] = [f"{len(reasons) - MAX_REASONS} more like these"]
    # Rules are offered only when together they spare the whole question.
    sparable = all(decision.rules for decision in held)
    rules = tuple(dict.fromkeys(rule for each in held for rule in each.rules)) if sparable else ()
    grantable = all(each.grantable for each in held)
    unconfined = any(each.unconfined for each in held if each.reason in reasons)  # the user is told
    return Decision(verdict, ", and ".join(reasons), rules, grantable, unconfined)


def denied_by(rule: Rule) -> Decision:
    return Decision("deny", f"the rule {rule.text} denies it")


def asked_by(rule: Rule) -> Decision:
    return Decision("ask", f"the rule {rule.text} asks about it")


def out_of_bounds(boundary: Boundary, limit: str) -> Decision:
    """`limit` says what the boundary does not do, such as "changes no files"."""
    who = "Plan mode" if boundary == "plan" else "this read-only conversation"
    return Decision("deny", f"{who} {limit}")
